"""gatord --mark."""

import shlex
import signal

import pytest

from harness import GATORD
from harness.legacy import LIGHT, texts


def test_a_launched_script_marks(lab):
    longest = "x" * 32768
    words = ["größe \"quoted\"\n", "", "-A", longest]
    script = "; ".join(shlex.join([str(GATORD), "--mark", each]) for each in words)
    log = lab.report(lab.record(*LIGHT, "--", "sh", "-ec", script), "log")
    assert [(row["kind"], row["text"]) for row in log] == [("marker", each) for each in words]


def test_every_running_capture_is_marked_once(lab, daemon):
    sleeper = lab.start("sleep", "infinity")
    recordings = [lab.start_record(*daemon.target, *LIGHT, "--pid", sleeper.pid),
                  lab.start_record(*LIGHT, "--", "sleep", "infinity")]
    lab.record_locally(*LIGHT, "-A", GATORD, "--mark", "from a launch")
    marker = lab.gatord("--mark", "from outside")
    assert marker.stdout + marker.stderr == ""
    for recording in recordings:
        log = lab.report(recording.stop(), "log")
        assert [row["text"] for row in log] == ["from a launch", "from outside"]
        assert log[1]["pid"] == marker.pid


def test_it_does_not_wait_for_a_stopped_capture(lab):
    recording = lab.start_local_record(*LIGHT, "-A", "sleep", "infinity")
    recording.process.send_signal(signal.SIGSTOP)
    lab.gatord("--mark", "meanwhile")
    recording.process.send_signal(signal.SIGCONT)
    assert texts(lab, recording.stop()) == ["meanwhile"]


def test_no_capture_is_no_error(lab):
    lab.start_local_record(*LIGHT, "-A", "sleep", "infinity").process.kill()  # Its socket stays.
    marker = lab.gatord("--mark", "unheard", env={"GHARIAL_ANNOTATE": "0" * 16 + ":/nonexistent"})
    assert marker.stdout + marker.stderr == ""


@pytest.mark.parametrize("args, message", [
    (["x" * 32769], "at most 32768 bytes"), (["two", "words"], "put it in quotes"),
    (["a", "--mark", "b"], "give it once"), (["a", "-i", "1"], "--pid has no use with --mark"),
    (["a", "--show-key"], "do not go together"), ([], "--mark")])
def test_bad_usage(lab, args, message):
    assert message in lab.gatord("--mark", *args, status=2).stderr
