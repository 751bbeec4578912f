"""Tracepoints on Arm, where gatord's words may be shorter than the kernel's."""

import pytest

from boards.models import CORTEX_A7, CORTEX_A53
from harness import WORKLOAD_SOURCES, wait_until
from harness.reader import Capture
from harness.tracing import PWRITE, asking_for, bytes_written, sums, totals, write_events

THREADS, COUNT = 2, 300
CALLS, BYTES = THREADS * COUNT, bytes_written(THREADS, COUNT)
SIZES = f"{PWRITE}:count"


@pytest.mark.parametrize("model, long_size", [
    pytest.param(CORTEX_A53, 8, id="armhf-on-arm64"),
    pytest.param(CORTEX_A7, 4, id="armhf", marks=pytest.mark.all_boards)])
def test_a_32_bit_gatord_reads_the_kernels_records(lab, boot, model, long_size):
    board = boot(model)
    program = board.compile(WORKLOAD_SOURCES / "sized_writes.c")
    events = write_events(lab, ftrace_text={"enable": PWRITE.replace(":", "/"),
                                            "regex": "count: (0x[0-9a-f]+)"})
    capture = lab.record(*board.start_daemon(abi="armhf").target, "--events-xml", events,
                         *asking_for(PWRITE, SIZES, "ftrace_text"), "--", program, THREADS, COUNT)
    assert sums(lab, capture) == {PWRITE: CALLS, SIZES: BYTES, "ftrace_text": BYTES}
    assert Capture(capture).epochs[0].trace_rules[0].long_size == long_size


@pytest.mark.all_boards
def test_a_core_that_comes_back_is_counted_again(lab, board):
    def switch_core(state):
        board.run("sh", "-c", f"echo {state} >/sys/devices/system/cpu/cpu2/online")

    def is_counted():
        """Whether the latest amounts include one of core 2."""
        epochs = Capture(recording.capture).epochs
        amounts = [value for epoch in epochs for value in epoch.values
                   if value.span and value.core]
        return any(value.core == 3 and value.time == amounts[-1].time for value in amounts)

    program = board.compile(WORKLOAD_SOURCES / "sized_writes.c")
    own = write_events(lab, ftrace_sizes={"tracepoint": PWRITE.replace(":", "/"), "arg": "count"})
    daemon = board.start_daemon("-E", own)
    recording = lab.start_record(*daemon.target,
                                 *asking_for(PWRITE, "ftrace_sizes", "ftrace_power_cpu_idle"))
    board.run("taskset", 4, program, THREADS, COUNT)
    wait_until(is_counted, "a round with the core", interval=0.05)
    try:
        switch_core(0)
        wait_until(lambda: not is_counted(), "a round without the core", interval=0.05)
    finally:
        switch_core(1)
    wait_until(is_counted, "a round with the core again", interval=0.05)
    board.run("taskset", 4, program, THREADS, COUNT)

    rows = totals(lab, recording.stop())
    assert (rows[PWRITE]["sum"], rows["ftrace_sizes"]["sum"]) == (2 * CALLS, 2 * BYTES)
    assert rows["ftrace_power_cpu_idle"]["max"] > 0
