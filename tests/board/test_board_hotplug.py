"""Cores that are offline at the start, go offline, and come back."""

import pytest

from harness import WORKLOAD_SOURCES, wait_until
from harness.profile import self_samples
from harness.reader import LOST_SAMPLES, Capture

HOTPLUG_LOSS = 7
CORE = 2
COUNTING = ("--stacks", "fp", "--counter", "instructions")


@pytest.fixture
def switch(board):
    def switch(*states):
        board.run("sh", "-c", "; ".join(
            f"echo {state} >/sys/devices/system/cpu/cpu{CORE}/online" for state in states))

    yield switch
    switch(1)


def wait_for_finding(recording, words):
    wait_until(lambda: any(words in finding.message for epoch in Capture(recording.capture).epochs
                           for finding in epoch.findings), f"the finding '{words}'", interval=0.05)


def work_there(board):
    return ("taskset", 1 << CORE, board.compile(WORKLOAD_SOURCES / "fixed_work.c"), 20)


def assert_work_was_seen(lab, capture):
    assert self_samples(lab, capture, "--cpu", CORE)["larger"] >= 10
    row, = lab.report(capture, "counters", "--counter", "instructions", "--cpu", CORE)
    assert row["sum"] >= 40e6


@pytest.mark.parametrize("without", ["", pytest.param("uevents", marks=pytest.mark.all_boards)])
def test_a_core_is_watched_again_on_its_return_and_the_gap_shows(lab, board, switch, without):
    daemon = board.start_daemon(wrapper=("env", f"GHARIAL_WITHOUT={without}"))
    recording = lab.start_record(*daemon.target, *COUNTING)
    switch(0)
    wait_for_finding(recording, " s on")
    switch(1)
    wait_for_finding(recording, " s to ")
    board.run(*work_there(board))
    capture = recording.stop()

    assert_work_was_seen(lab, capture)
    assert f"core-offline:{CORE}" in {each["code"] for each in lab.health(capture)["findings"]}
    online = lab.report(capture, "series", "--counter", "cpu-online", "--cpu", CORE)
    changes = [now for before, now in zip(online, online[1:]) if now["value"] != before["value"]]
    assert [row["value"] for row in changes] == [0, 1]
    counts = lab.report(capture, "series", "--counter", "instructions")
    assert {row["cpu"] for row in counts if row["value"] is None} == {CORE}


@pytest.mark.all_boards
@pytest.mark.parametrize("without", ["", "uevents"])
def test_even_a_brief_absence_does_not_end_the_watch(lab, board, switch, without):
    daemon = board.start_daemon(wrapper=("env", f"GHARIAL_WITHOUT={without}"))
    recording = lab.start_record(*daemon.target, *COUNTING)
    switch(0, 1)
    wait_until(lambda: any((loss.subject, loss.cause) == (LOST_SAMPLES, HOTPLUG_LOSS)
                           for epoch in Capture(recording.capture).epochs for loss in epoch.losses),
               "the gap's record", interval=0.05)
    board.run(*work_there(board))
    assert_work_was_seen(lab, recording.stop())


@pytest.mark.all_boards
def test_a_command_is_followed_to_a_core_that_was_offline_at_the_start(lab, board, switch):
    switch(0)
    work = " ".join(map(str, work_there(board)))
    capture = lab.record(*board.start_daemon("--run-as", "root").target, *COUNTING, "--", "sh",
                         "-c", f"echo 1 >/sys/devices/system/cpu/cpu{CORE}/online; {work}")
    assert_work_was_seen(lab, capture)
