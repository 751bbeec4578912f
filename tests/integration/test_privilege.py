"""With fewer rights, a capture keeps what still works and says what would bring back the rest."""

from pathlib import Path

import pytest

from harness import require, require_perf, require_root
from harness.profile import FAST, assert_hot, from_main, self_samples, stacks_ending_in
from harness.reader import KERNEL_IMAGE, Capture


@pytest.fixture
def paranoid_2():
    require_perf()
    require_root()
    level = Path("/proc/sys/kernel/perf_event_paranoid").read_text()
    require(int(level) == 2, "needs kernel.perf_event_paranoid to be 2")


def advice(health):
    assert all(finding["remedy"] for finding in health["findings"])
    return " ".join(f"{finding['message']} {finding['remedy']}" for finding in health["findings"])


def test_without_root_a_user_gets_their_own_stacks_but_not_the_kernel(lab, paranoid_2):
    daemon = lab.start_daemon("--allow-command", user="nobody")
    capture = lab.record(*daemon.target, *FAST, "--", lab.workload("busy"), 0.2, user="nobody")

    assert_hot(self_samples(lab, capture), "busy", 0.2)
    stacks = stacks_ending_in(lab.folded(capture), "busy")
    assert from_main(max(stacks, key=stacks.get)) == ("main", "busy")
    read = Capture(capture)
    assert read.properties["kernel_samples"] == "no"
    assert all(epoch.images[location.image].kind != KERNEL_IMAGE
               for epoch in read.epochs for location in epoch.locations.values())
    assert "perf_event_paranoid" in advice(lab.health(capture))


def test_without_root_a_system_wide_capture_names_the_remedy(lab, paranoid_2):
    recording = lab.start_record("--stacks", "none", "--duration", 0.1, user="nobody")
    capture = recording.wait()

    assert "perf_event_paranoid" in recording.process.stderr
    assert "perf_event_paranoid" in advice(lab.health(capture))


@pytest.mark.parametrize("where", ["daemon", "file"])
def test_with_perf_blocked_markers_are_still_recorded(lab, where):
    blocked, command = [lab.workload("without_perf")], [lab.workload("heartbeat"), 0.2]
    if where == "daemon":
        daemon = lab.start_daemon("--allow-command", wrapper=blocked)
        recording = lab.start_record(*daemon.target, "--", *command)
    else:
        recording = lab.start_local_record("-A", *command, wrapper=blocked)
    capture = recording.wait()

    beats = int(recording.process.wait_for_line(r"(\d+) beats")[1])
    assert [row["text"] for row in lab.report(capture, "log")] == ["beat"] * beats
    health = lab.health(capture)
    assert health["samples"] == 0
    assert "seccomp" in advice(health) and "seccomp" in recording.process.stderr
    assert Capture(capture).properties["backend"] == "none"
