"""What a capture of workloads/split.c must show."""

import os

import pytest

from .paths import WORKLOAD_SOURCES
from .profile import from_main, self_samples, stacks_ending_in

SHARES = {"sixty": 60, "thirty": 30, "ten": 10}
CALLERS = {
    "sixty": ("main", "run_round", "outer", "sixty"),
    "thirty": ("main", "run_round", "outer", "inner", "thirty"),
    "ten": ("main", "run_round", "ten"),
}


def hot_line_of(function):
    lines = (WORKLOAD_SOURCES / "split.c").read_text().splitlines()
    return 1 + next(i for i, line in enumerate(lines) if line.endswith(f"hot line of {function}"))


def assert_split(lab, capture, name, least_samples):
    """The process of that name has the right shares, callers and lines."""
    counts = self_samples(lab, capture, "--process", name)
    total = sum(counts.values())
    assert total >= least_samples
    assert {each: 100 * counts[each] / total for each in SHARES} == pytest.approx(SHARES, abs=3)

    folded = lab.folded(capture, "--process", name)
    lines = lab.report(capture, "lines", "--process", name)
    for function in SHARES:
        # Frame pointers miss the caller during a function's first and last instructions.
        right = sum(count for stack, count in stacks_ending_in(folded, function).items()
                    if stack[0] == name and from_main(stack) == CALLERS[function])
        assert right >= 0.99 * counts[function]

        hot = max((row for row in lines if row["function"] == function), key=lambda r: r["self"])
        assert (os.path.basename(hot["file"]), hot["line"]) == ("split.c", hot_line_of(function))
        assert hot["self"] >= 0.95 * counts[function]
