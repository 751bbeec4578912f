"""A workload with known shares is reported as it is, however the capture finds it."""

import os
from collections import Counter

import pytest

from harness import require_perf, require_root
from harness.profile import (FAST, FAST_LOCALLY, FRAME_POINTERS, RATE_HZ, from_main, run_to_end,
                             start_waiting)
from harness.split import assert_split

SECONDS = 1


def launched(lab, daemon, program):
    return lab.record(*daemon.target, *FAST, "--", program, SECONDS)


def launched_with_frame_pointers(lab, daemon, program):
    return lab.record(*daemon.target, *FAST, *FRAME_POINTERS, "--", program, SECONDS)


def launched_without_a_target(lab, daemon, program):
    return lab.record(*FAST, "--", program, SECONDS)


def launched_without_a_host(lab, daemon, program):
    return lab.record_locally(*FAST_LOCALLY, "-A", program, SECONDS)


def attached(lab, daemon, program):
    workload = start_waiting(lab, program, SECONDS)
    recording = lab.start_record(*daemon.target, *FAST, "--pid", workload.pid)
    run_to_end(workload)
    return recording.wait()


def found_by_name(lab, daemon, program):
    workload = start_waiting(lab, program, SECONDS)
    recording = lab.start_record(*daemon.target, *FAST, *FRAME_POINTERS, "--process", program.name)
    run_to_end(workload)
    return recording.stop()


def system_wide(lab, daemon, program):
    require_root()
    recording = lab.start_record(*daemon.target, *FAST, *FRAME_POINTERS)
    lab.run(program, SECONDS)
    return recording.stop()


def system_wide_and_already_running(lab, daemon, program):
    require_root()
    workload = start_waiting(lab, program, SECONDS)
    recording = lab.start_record(*daemon.target, *FAST, *FRAME_POINTERS)
    run_to_end(workload)
    return recording.stop()


@pytest.mark.parametrize("record", [
    launched, launched_with_frame_pointers, launched_without_a_target, launched_without_a_host,
    attached, found_by_name, system_wide, system_wide_and_already_running])
def test_shares_callers_and_hot_lines(lab, daemon, record):
    require_perf()
    name = f"split-{os.getpid()}"  # unlike any other on the machine
    capture = record(lab, daemon, lab.workload("split", name))

    assert_split(lab, capture, name, least_samples=6000)


def test_totals_and_weights_add_up_to_the_cpu_time(lab):
    require_perf()
    capture = lab.record(*FAST, "--", lab.workload("split"), 0.5)

    rows = {row["function"]: row for row in lab.report(capture, "functions")}
    assert rows["outer"]["total"] / rows["run_round"]["total"] == pytest.approx(0.9, abs=0.03)
    assert rows["inner"]["total"] / rows["run_round"]["total"] == pytest.approx(0.3, abs=0.03)
    assert rows["sixty"]["self_weight"] == pytest.approx(
        rows["sixty"]["self"] * 1e9 / RATE_HZ, rel=0.001)
    assert rows["run_round"]["total_weight"] == pytest.approx(0.5e9, rel=0.3)


def test_stacks_none_takes_no_callers(lab):
    require_perf()
    folded = lab.folded(lab.record(*FAST, "--stacks", "none", "--", lab.workload("split"), 0.1))

    assert {len(stack) for stack in folded} == {2}
    assert Counter(folded).most_common(1)[0][0] == ("split", "sixty")


@pytest.mark.parametrize("stacks", ["auto", "fp"])
def test_kernel_frames_lie_inside_the_user_frames_that_called_them(lab, stacks):
    require_perf()
    require_root()
    capture = lab.record(*FAST, "--stacks", stacks, "--", lab.workload("zero_reader"), 0.3)

    folded = lab.folded(capture)
    in_read = {stack: count for stack, count in folded.items() if "vfs_read" in stack}
    assert sum(in_read.values()) >= 0.8 * sum(folded.values())
    called_by_fetch = sum(count for stack, count in in_read.items()
                          if from_main(stack)[:2] == ("main", "fetch")
                          and stack.index("fetch") < stack.index("vfs_read"))
    assert called_by_fetch >= 0.95 * sum(in_read.values())
    assert "kernel" in lab.report(capture, "functions")[0]["image"]
