"""Markers on Arm, where a program and gatord may differ in the size of their words."""

import pytest

from boards.models import CORTEX_A7, CORTEX_A53, CORTEX_A76
from harness import BUILD, WORKLOAD_SOURCES

THREADS, COUNT = 4, 200


@pytest.mark.parametrize("model, abi, daemon_abi", [
    *(pytest.param(CORTEX_A53, abi, daemon_abi, id=f"{abi}-by-{daemon_abi}-gatord")
      for abi in CORTEX_A53.abis for daemon_abi in CORTEX_A53.abis),
    pytest.param(CORTEX_A7, "armhf", "armhf", id="32-bit-kernel", marks=pytest.mark.all_boards),
    pytest.param(CORTEX_A76, "arm64", "arm64", id="16-kib-pages", marks=pytest.mark.all_boards)])
def test_markers_arrive_whole_and_in_order(lab, boot, model, abi, daemon_abi):
    board = boot(model)
    program = board.compile(WORKLOAD_SOURCES / "markers.c", "-D_GNU_SOURCE", "-I",
                            BUILD / abi / "include", "-L", BUILD / abi / "lib",
                            "-l:libstreamline_annotate.a", abi=abi)
    daemon = board.start_daemon(abi=daemon_abi, pinned=False)
    capture = lab.record(*daemon.target, "--", program, "mark", "first", "threads", THREADS, COUNT,
                         "mark", "last", "end", "_exit")

    first, *numbered, last = lab.report(capture, "log")
    assert (first["text"], last["text"]) == ("first", "last")
    by_thread = {}
    for row in numbered:
        by_thread.setdefault(row["tid"], []).append(int(row["text"].split()[1]))
    assert list(by_thread.values()) == [list(range(COUNT))] * THREADS
    assert lab.health(capture)["lost_annotations"] == 0
