"""gharial record: its file, its output, its signals and its exit status."""

import os
import re
import shutil
import signal

import pytest

from harness import GHARIAL, WORKLOAD_SOURCES, is_running, require_perf
from harness.terminal import Terminal


@pytest.fixture(params=["board", "local"])
def target(request):
    return request.getfixturevalue("daemon").target if request.param == "board" else []


def test_captures_are_numbered_and_their_path_printed(lab, target):
    record = ["record", *target, "--", "true"]
    assert lab.gharial(*record).stdout == "capture-001.gcap\n"
    (lab.folder / "capture-041.gcap").write_text("mine")
    assert lab.gharial(*record).stdout == "capture-042.gcap\n"
    assert lab.health(lab.folder / "capture-042.gcap")["command_status"] == 0


def test_existing_file_needs_force(lab):
    capture = lab.new_path("capture")
    capture.write_bytes(b"precious" * 100_000)
    refused = lab.gharial("record", "-o", capture, "--", "touch", "ran", status=1)
    assert "--force" in refused.stderr
    assert capture.read_bytes() == b"precious" * 100_000 and not (lab.folder / "ran").exists()
    lab.record("--force", "--", "true", capture=capture)
    assert b"precious" not in capture.read_bytes()
    assert not lab.health(capture)["capture_cut"]


def test_output_and_status_of_the_command_are_relayed(lab, target):
    script = "seq 300000; echo oops >&2; exit 7"
    recording = lab.start_record(*target, "--", "sh", "-c", script)
    assert lab.health(recording.wait(4))["command_status"] == 7
    assert recording.process.stdout == "".join(f"{n}\n" for n in range(1, 300001))
    assert "oops\n" in recording.process.stderr
    assert "status 7" in recording.process.stderr


def test_closed_output_does_not_end_the_capture(lab, daemon):
    reader, writer = os.pipe()
    os.close(reader)
    capture = lab.record(*daemon.target, "--", "seq", 100000, stdout=writer)
    os.close(writer)
    assert lab.health(capture)["command_status"] == 0


def test_settings_reach_the_board(lab, target):
    folder = lab.new_path("elsewhere")
    folder.mkdir()
    recording = lab.start_record(
        *target, "--cwd", folder, "--env", "WORD=two words", "--label", "build=nightly", "--rate",
        "low", "--stacks", "none", "--", "sh", "-c", 'echo "$PWD,$WORD,$0"', "--rate")
    info = lab.gharial("report", recording.wait(), "--view", "info").stdout
    assert recording.process.stdout == f"{folder},two words,--rate\n"
    assert "build=nightly" in info and "101" in info


def test_quiet_prints_only_recording_and_warnings(lab, target):
    with Terminal() as terminal:
        lab.gharial("record", *target, "--quiet", "-o", "x.gcap", "--", "sleep", 0.5,
                    **terminal.options)
        lines = terminal.text.splitlines()
    assert [line for line in lines if not line.startswith("gharial: warning: ")] == ["Recording"]


def test_findings_are_warnings(lab):
    recording = lab.start_record("--", "true", wrapper=[lab.workload("without_perf")])
    recording.wait()
    assert re.search(r"^gharial: warning: .*perf_event_open.*; ", recording.process.stderr, re.M)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_the_capture_and_its_command(lab, target, number):
    recording = lab.start_record(*target, "--", "sh", "-c", "echo pid $$; exec sleep 1000")
    pid = int(recording.process.wait_for_line(r"pid (\d+)")[1])
    recording.process.stop(number)
    assert not lab.health(recording.capture)["capture_cut"]
    assert not is_running(pid)


def test_duration_ends_the_capture_but_no_attached_process(lab, target):
    sleeper = lab.start("sleep", 1000)
    capture = lab.record(*target, "--pid", sleeper.pid, "--duration", 0.2)
    assert not lab.health(capture)["capture_cut"]
    assert sleeper.status is None


def test_ctrl_c_at_a_terminal_is_a_clean_end(lab, target):
    with Terminal() as terminal:
        record = lab.start(GHARIAL, "record", *target, "-o", "x.gcap", "--", "sleep", 1000,
                           **terminal.options)
        terminal.wait_for("Recording")
        terminal.type("\x03")
        record.wait()
    assert not lab.health("x.gcap")["capture_cut"]


def test_status_line_is_live_and_leaves_no_trace(lab, daemon):
    require_perf()
    script = ('"$0" 1000 & until [ -e go ]; do sleep 0.1; done; '
              "echo first; printf sec; sleep 0.6; echo ond; wait")
    status = r"\r[\d.]+ s, \d{3,} samples, [\d.]+ KiB \(Ctrl-C to stop\)"
    with Terminal() as terminal:
        record = lab.start(GHARIAL, "record", *daemon.target, "--cwd", lab.folder, "--", "sh", "-c",
                           script, lab.workload("split"), **terminal.options)
        terminal.wait_for(status, times=2)
        (lab.folder / "go").touch()
        terminal.wait_for(f"(?s)ond\r\n.*{status}")
        record.stop()
        lines = [line for line in terminal.lines if not line.startswith("gharial: ")]
    assert lines == ["Recording", "first", "second", "capture-001.gcap", ""]


def test_lines_survive_a_rebuild_and_names_survive_without_the_cache(lab, target):
    require_perf()
    program = lab.compile(WORKLOAD_SOURCES / "split.c", name="app")
    capture = lab.record(*target, "--", program, 1)
    lab.compile("int main(void) { return 0; }", name="app")
    hottest = lab.report(capture, "lines")[0]
    assert hottest["function"] == "sixty" and hottest["line"] > 0
    shutil.rmtree(lab.home / ".cache")
    assert lab.report(capture)[0]["function"] == "sixty"


def test_image_option_names_the_functions_of_a_stripped_program(lab, daemon):
    require_perf()
    program = lab.compile(WORKLOAD_SOURCES / "split.c")
    lab.run("strip", program, "-o", "stripped")
    capture = lab.record(*daemon.target, "--image", program, "--", lab.folder / "stripped", 1)
    program.unlink()
    assert lab.report(capture)[0]["function"] == "sixty"


def test_unusable_cache_is_one_warning(lab, daemon):
    require_perf()
    recording = lab.start_record(*daemon.target, "--", lab.workload("split"), 0.3,
                                 env={"XDG_CACHE_HOME": "/dev/null"})
    assert lab.health(recording.wait())["samples"] > 0
    assert recording.process.stderr.count("XDG_CACHE_HOME") == 1


@pytest.mark.parametrize("args, message", [
    (["./app"], "put -- before it"),
    (["pi", "app"], "put -- before a command"),
    (["pi:http"], "from 1 to 65535"),
    (["--"], "needs a command"),
    (["--rate", "fast"], "--rate wants"),
    (["--dur", "1"], "did you mean --duration"),
    (["--env", "A=b", "--pid", "1"], "need a command"),
    (["--key-file", "key", "--pid", "1"], "needs a TARGET"),
])
def test_bad_usage_gets_one_line(lab, args, message):
    (line,) = lab.gharial("record", "--stacks", "none", *args, status=2).stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("command", ["record", "pair"])
def test_help_has_an_example(lab, command):
    assert f"Example:\n  gharial {command} " in lab.gharial(command, "--help").stdout
