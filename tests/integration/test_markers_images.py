"""Images, from a program to the capture. workloads/narrator.c has the steps."""

import signal

import pytest

from harness import require_tools, wait_until
from harness.annotating import narrator_image, attach, images_in, raw_blocks, resume
from harness.reader import FULL_RING, read_block

MIB = 1 << 20


@pytest.fixture
def narrator(lab):
    return lab.workload("narrator")


def steps_for(sizes):
    return [word for size in sizes for word in ("image", size)]


def image_bytes_in(capture):
    return sum(len(block) for _, block in raw_blocks(capture, "visuals"))


def test_an_image_arrives_whole_or_is_counted(lab, narrator):
    sizes = [1, 16384, 16385, 70000, 16 * MIB]
    capture = lab.record_locally("-r", 0, "-A", narrator, *steps_for([*sizes, 16 * MIB + 1]))
    assert [row["text"] for row in lab.report(capture, "log")] == [str(size) for size in sizes]
    assert images_in(capture) == [narrator_image(size) for size in sizes]
    assert lab.health(capture)["lost_annotations"] == 1


def test_the_largest_images_keep_coming_while_the_daemon_takes_them(lab, narrator):
    count = 5  # more than may wait at once
    program = lab.start(narrator, "wait", *["image", 16 * MIB, "wait"] * count)
    recording = attach(lab, program)
    for nth in range(1, count + 1):
        resume(program, nth)
        wait_until(lambda: image_bytes_in(recording.capture) >= nth * 16 * MIB, "the image")
    capture = recording.stop()
    assert [row["image_whole"] for row in lab.report(capture, "log")] == [True] * count
    assert lab.health(capture)["lost_annotations"] == 0


def test_a_stopped_daemon_pins_only_so_many_images(lab, narrator):
    program = lab.start(narrator, "wait", *steps_for([16 * MIB] * 7), "image", 10, "wait")
    recording = attach(lab, program)
    recording.process.send_signal(signal.SIGSTOP)
    resume(program)
    recording.process.send_signal(signal.SIGCONT)
    capture = recording.stop()
    sizes = [row["image_size"] for row in lab.report(capture, "log")]
    assert sizes[-1] == 10 and len(sizes) + lab.health(capture)["lost_annotations"] == 8
    assert sum(loss.count for loss in read_block(capture, "losses") if loss.cause == FULL_RING) == 3


def test_a_limit_on_file_sizes_costs_larger_images_and_raises_no_signal(lab, narrator):
    require_tools("prlimit")
    capture = lab.record_locally("-r", 0, "-A", "prlimit", f"--fsize={MIB}", narrator,
                                 *steps_for([MIB + 1, MIB]))
    assert images_in(capture) == [narrator_image(MIB)]
    assert lab.health(capture)["lost_annotations"] == 1
