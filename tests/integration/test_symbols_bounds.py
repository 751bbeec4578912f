"""Stripped code has a row for each function, by the bounds in its unwind tables."""

import re
import shutil

import pytest

from harness import require_perf, require_tools
from harness.profile import FAST, FAST_LOCALLY
from symbol_tools import file_offsets, function_named, symbolize


def unnamed(lab, capture):
    """Each label's self and total samples."""
    return {row["function"]: (row["self"], row["total"]) for row in lab.report(capture)
            if re.fullmatch(r"app\+0x\w+", row["function"])}


@pytest.mark.parametrize("alone", [False, True], ids=["gharial", "gatord"])
def test_rows_are_functions_with_or_without_the_file(lab, alone):
    require_perf()
    full = lab.workload("split")
    app = lab.folder / "app"
    lab.run("strip", "-o", app, full)
    capture = (lab.record_locally(*FAST_LOCALLY, "-A", app, 0.2) if alone
               else lab.record(*FAST, "--", app, 0.2))
    rows = unnamed(lab, capture)

    named = [row for row in lab.report(capture, "functions", "--image", full)
             if row["function"] in ("sixty", "thirty", "ten", "run_round", "main")]
    assert len(named) == 5
    for row in named:
        assert rows[f"app+{row['address']}"] == (row["self"], row["total"])
    assert lab.health(capture)["unresolved_samples"] >= sum(row["self"] for row in named)

    app.unlink()
    shutil.rmtree(lab.env["XDG_CACHE_HOME"], ignore_errors=True)
    assert unnamed(lab, capture) == rows


@pytest.mark.parametrize("target", ["aarch64-linux-gnu", "armv7a-linux-gnueabihf",
                                    "thumbv7a-linux-gnueabihf"])
def test_bounds_come_from_the_tables_of_arm(lab, target):
    require_tools("clang", "ld.lld", "llvm-strip")
    source = """
    extern int far(int *);
    int first(void) { int room[4]; return far(room) + 1; }
    int second(void) { int room[40]; return far(room) + 2; }
    """
    full = lab.compile(source, f"--target={target}", "-fuse-ld=lld", "-shared", "-nostdlib",
                       "-fPIC", "-fomit-frame-pointer", "-funwind-tables", "-fvisibility=hidden",
                       compiler="clang")
    stripped = lab.new_path("stripped")
    lab.run("llvm-strip", "-o", stripped, full)
    for name in "first", "second":
        function = function_named(lab, full, name)
        start = function.address & ~1
        answer = symbolize(lab, stripped, range(start, start + function.size))
        assert set(answer.starts) == set(file_offsets(lab, full, [start]))
