"""What the library remembers for later captures. workloads/narrator.c has the steps."""

import errno
import os
import re
import struct
from pathlib import Path

import pytest

from harness import wait_until
from harness.annotating import attach, await_pause, names_in_use, resume
from harness.reader import read_block

TRACK_LABEL = 4


@pytest.fixture
def narrator(lab):
    return lab.workload("narrator")


def own_counters(capture):
    return {row.label: row for row in read_block(capture, "counters") if row.title == "Test"}


def extra_tracks(capture):
    return {row.number - 100: int(row.name.split()[1]) for row in read_block(capture, "labels")
            if row.kind == TRACK_LABEL and row.number >= 100}


def anonymous_kib(program):
    status = Path(f"/proc/{program.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1])


def open_files(program):
    return [os.readlink(path) for path in Path(f"/proc/{program.pid}/fd").iterdir()]


def ring_is_empty(program):
    """By the head and the tail of annotate/gharial_abi.h."""
    maps = Path(f"/proc/{program.pid}/maps").read_text()
    with open(f"/proc/{program.pid}/mem", "rb", buffering=0) as memory:
        memory.seek(int(re.search(r"^(\w+)-.*gharial-ring", maps, re.M)[1], 16))
        head, tail = struct.unpack("I252xI", memory.read(260))
    return head == tail


def test_each_later_capture_gets_the_latest_definitions(lab, narrator):
    program = lab.start(narrator, "define", "old", "define", "new", "wait", "use", "a", "wait",
                        "use", "b", "wait", "use", "c", "wait")
    first = attach(lab, program)
    resume(program, 1)
    first.stop()
    doomed = attach(lab, program)
    resume(program, 2)
    doomed.process.kill()
    last = attach(lab, program)
    resume(program, 3)
    last.stop()
    for capture, text in (first.capture, "a"), (last.capture, "c"):
        assert names_in_use(lab, capture) == {text: {"new"}}
        assert [(row["label"], row["max"]) for row in lab.report(capture, "counters")
                if row["title"] == "Test"] == [("new", 0.25)]
        assert lab.health(capture)["lost_annotations"] == 0


def test_a_forked_child_keeps_them_with_the_forking_threads_names(lab, narrator):
    program = lab.start(narrator, "define", "main", "threads", 1,
                        "define,forker,wait,fork,use+child", "wait")
    recording = attach(lab, program)
    resume(program)
    capture = recording.stop()
    assert names_in_use(lab, capture) == {"child": {"forker"}}
    (counter,) = [row for row in lab.report(capture, "counters") if row["title"] == "Test"]
    assert counter["label"] == "forker" and counter["pid"] != program.pid


def test_a_thread_does_not_get_the_names_of_the_one_whose_ring_it_takes(lab, narrator):
    capture = lab.record_locally("-r", 0, "-A", narrator, "threads", 20, "define,named,use,a",
                                 "threads", 20, "use,b")
    log = lab.report(capture, "log")
    assert [(row["text"], row["channel_name"]) for row in log] == [
        *[("a", "named")] * 20, *[("b", None)] * 20]


def test_redefining_and_thread_churn_take_no_more_memory(lab, narrator):
    program = lab.start(narrator, "redefine", 1000, "threads", 100, "define,x", "wait",
                        "redefine", 200000, "threads", 1000, "define,x", "wait",
                        "define", "last", "wait", "use", "a", "wait")
    await_pause(program)
    before_kib = anonymous_kib(program)
    resume(program, 1)
    assert anonymous_kib(program) - before_kib < 1024
    resume(program, 2)
    recording = attach(lab, program)
    resume(program, 3)
    capture = recording.stop()
    assert names_in_use(lab, capture) == {"a": {"last"}}
    assert lab.health(capture)["lost_annotations"] == 0


def test_definitions_stay_whole_while_threads_redefine_start_and_fork(lab, narrator):
    capture = lab.record_locally("-r", 0, "-A", narrator, "redefine", 1, "meddled",
                                 "threads", 30, "fork,use+child,use,thread")
    names = {row.name for row in read_block(capture, "labels")}
    assert len(names) > 1
    assert all(name == chr(ord("a") + len(name) % 26) * len(name) for name in names)
    children = {row["pid"] for row in lab.report(capture, "log") if row["text"] == "child"}
    defined = {row["pid"] for row in lab.report(capture, "counters") if row["title"] == "Test"}
    assert len(children) == 30 and children <= defined


def test_definitions_beyond_half_a_ring_follow_as_it_empties(lab, narrator):
    rounds = 6
    program = lab.start("prlimit", "--fsize=70000", narrator, "tracks", 1000, "wait",
                        *["scope", "tick", "wait"] * rounds)
    recording = attach(lab, program)
    for nth in range(1, rounds + 1):
        resume(program, nth)
        wait_until(lambda: ring_is_empty(program), "the daemon to read the ring")
    capture = recording.stop()
    assert extra_tracks(capture) == {i: i for i in range(1000)}
    assert len(lab.report(capture, "log")) == 3 * rounds
    assert lab.health(capture)["lost_annotations"] == 0


def test_definitions_that_found_no_room_show_as_a_loss(lab, narrator):
    program = lab.start(narrator, "define", "kept", "tracks", 9000, "wait", "use", "a", "wait")
    recording = attach(lab, program)
    resume(program)
    capture = recording.stop()
    assert names_in_use(lab, capture) == {"a": {"kept"}}
    assert lab.health(capture)["lost_annotations"] > 0


def test_a_large_counter_is_replayed_and_too_large_a_one_is_counted(lab, narrator):
    program = lab.start(narrator, "states", 60, "wait", "states", 20000, "scope", "a", "wait")
    recording = attach(lab, program)
    resume(program)
    capture = recording.stop()
    counter = own_counters(capture)["Activity"]
    assert re.findall(r"state(\d+)", counter.states) == [str(i) for i in range(60)]
    assert counter.description == "described"
    assert lab.health(capture)["lost_annotations"] == 1


def test_a_feeder_keeps_a_few_images_open_and_learns_of_captures(lab, narrator):
    firmware = lab.workload("split")
    loads = [word for since in range(50) for word in ("firmware", firmware, since)]
    program = lab.start(narrator, *loads, "sample", 0, "wait", "sample", 0, "wait",
                        "sample", 0, "wait")
    recording = attach(lab, program)
    assert open_files(program).count(str(firmware)) == 4
    resume(program, 1)
    recording.stop()
    resume(program, 2)
    assert re.findall(r"capturing (\d)", program.stdout) == ["0", "1", "0"]


def test_a_firmware_that_cannot_be_used_gives_its_reason(lab, narrator):
    os.mkfifo(lab.folder / "fifo")
    program = lab.run(narrator, "firmware", "absent", 0, "firmware", ".", 0, "firmware", "fifo", 0)
    assert program.stdout.split()[1::2] == [str(errno.ENOENT), str(errno.EISDIR), str(errno.EINVAL)]
