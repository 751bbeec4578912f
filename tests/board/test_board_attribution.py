"""A workload with known shares is reported as it is, from every kind of board."""

import pytest

from boards.models import CORTEX_A7, CORTEX_A53, CORTEX_A76, RASPI3B
from harness import WORKLOAD_SOURCES
from harness.profile import FAST, RATE_HZ, from_main
from harness.split import CALLERS, assert_split

SECONDS = 0.3
LEAST_SAMPLES = 0.8 * SECONDS * RATE_HZ


def record_split(lab, board, abi, daemon_abi):
    """The host has no copy at the program's path, so the board has to send it."""
    program = board.compile(WORKLOAD_SOURCES / "split.c", abi=abi, name="split")
    on_board = board.install(program)
    program.unlink()
    daemon = board.start_daemon(abi=daemon_abi)
    return lab.record(*daemon.target, *FAST, "--", on_board, SECONDS)


def info(lab, capture):
    return {row["key"]: row["value"] for row in lab.report(capture, "info")}


def assert_no_loss(lab, capture):
    health = lab.health(capture)
    assert (health["lost_samples"], health["capture_cut"]) == (0, False)


@pytest.mark.parametrize("model, abi, daemon_abi, machine", [
    pytest.param(CORTEX_A53, "arm64", "arm64", "aarch64", id="arm64"),
    pytest.param(CORTEX_A53, "armhf", "arm64", "aarch64", id="armhf-by-arm64-gatord"),
    pytest.param(CORTEX_A53, "armhf", "armhf", "aarch64", id="armhf-by-armhf-gatord"),
    pytest.param(CORTEX_A7, "armhf", "armhf", "armv7l", id="32-bit-kernel",
                 marks=pytest.mark.all_boards)])
def test_shares_callers_and_hot_lines(lab, boot, model, abi, daemon_abi, machine):
    capture = record_split(lab, boot(model), abi, daemon_abi)

    assert info(lab, capture)["machine"] == machine
    assert_split(lab, capture, "split", LEAST_SAMPLES)
    assert_no_loss(lab, capture)


def test_a_32_bit_gatord_takes_the_stacks_of_a_64_bit_program(lab, board):
    capture = record_split(lab, board, "arm64", "armhf")

    assert_split(lab, capture, "split", LEAST_SAMPLES)


@pytest.mark.all_boards
def test_pages_of_16_kib(lab, boot):
    capture = record_split(lab, boot(CORTEX_A76), "arm64", "arm64")

    assert int(info(lab, capture)["page_size"]) == 16384
    assert_split(lab, capture, "split", LEAST_SAMPLES)
    assert_no_loss(lab, capture)


@pytest.mark.all_boards
def test_rings_shrink_by_pages_of_16_kib_under_a_low_memory_lock_limit(lab, boot):
    board = boot(CORTEX_A76)
    program = board.compile(WORKLOAD_SOURCES / "split.c", name="split")
    paranoid = "/proc/sys/kernel/perf_event_paranoid"
    board.run("sh", "-c", f"""
        before=$(cat {paranoid}) && trap "echo $before >{paranoid}" EXIT && echo 2 >{paranoid}
        ulimit -l 64 && su -s /bin/sh nobody -c "gatord -o /tmp/low.gcap -A {program} {SECONDS}" &&
        mv /tmp/low.gcap .""")
    capture = lab.folder / "low.gcap"

    ring_bytes = int(info(lab, capture)["ring_bytes"])
    assert 0 < ring_bytes <= 512 << 10 and ring_bytes % 16384 == 0
    assert {"small-rings", "small-stack-copies"} <= {
        finding["code"] for finding in lab.health(capture)["findings"]}
    folded = lab.folded(capture)
    assert from_main(max(folded, key=folded.get)) == CALLERS["sixty"]


@pytest.mark.all_boards
def test_the_slow_usb_network_of_a_raspberry_pi_3_loses_nothing(lab, boot):
    """It carries 0.1 MB/s, and the program and its libraries travel beside the samples."""
    board, seconds = boot(RASPI3B), 1
    program = board.install(board.compile(WORKLOAD_SOURCES / "split.c", name="split"))
    recording = lab.start_record(*board.start_daemon().target, *FAST, "--", program, seconds)
    recording.process.wait(timeout=900)

    assert "Raspberry Pi 3" in info(lab, recording.capture)["model"]
    assert_split(lab, recording.capture, "split", 0.8 * seconds * RATE_HZ)
    assert_no_loss(lab, recording.capture)
