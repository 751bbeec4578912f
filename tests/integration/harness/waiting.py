"""What a capture of tests/workloads/waiter.c must show, here and on the emulated boards."""

import json

from pytest import approx

from .paths import WORKLOAD_SOURCES
from .reader import read_header

SOURCE = WORKLOAD_SOURCES / "waiter.c"
HOLD_NS = 20_000_000
STATES = ("running_ns", "runnable_ns", "sleeping_ns", "io_ns", "waiting_ns", "unknown_ns")


def line_of(comment):
    lines = SOURCE.read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


def accounts(output):
    """The kernel's own account of each thread, by name, from what the program printed."""
    rows = (json.loads(line) for line in output.split("\n") if line.startswith("{"))
    return {row["name"]: row for row in rows}


def by_name(rows):
    return {row["name"]: row for row in rows}


def waits_at(rows, comment):
    return [row for row in rows if row["line"] == line_of(comment)
            and row["file"].endswith("/waiter.c")]


def total(rows, column):
    return sum(row[column] for row in rows)


def assert_lock_and_holder(rows, told, turns):
    """Under load, the contender may come too late for a few turns."""
    lock = waits_at(rows, "the contended lock")[0]
    assert (lock["name"], lock["function"], lock["state"]) == ("contender", "take_lock", "sleeping")
    assert (lock["woken_by"], lock["waker"]) == ("thread", "holder")
    assert (lock["tid"], lock["waker_tid"]) == (told["contender"]["tid"], told["holder"]["tid"])
    assert "contender;take_lock;" in lock["stack"]
    assert turns / 2 <= lock["count"] <= turns and lock["total_ns"] > turns * HOLD_NS / 4

    naps = waits_at(rows, "the nap")
    assert (naps[0]["name"], naps[0]["woken_by"], naps[0]["waker"]) == ("holder", "interrupt", None)
    assert total(naps, "count") == approx(turns, abs=1)
    assert total(naps, "total_ns") >= 0.9 * total(naps, "count") * HOLD_NS


def assert_adds_up(lab, capture, account):
    def states(**edges):
        zero_ns = int(read_header(capture)["start_ns"])
        flags = [f"--{flag.strip('_')}={time_ns - zero_ns}ns" for flag, time_ns in edges.items()]
        (row,) = lab.report(capture, "states", "--tid", account["tid"], *flags)
        return row

    whole = states()
    assert sum(whole[state] or 0 for state in STATES) == whole["lifetime_ns"], whole
    assert whole["unknown_ns"] < 0.01 * whole["lifetime_ns"], whole

    # Before it starts its own clock and after it stops it, a thread may wait for a core or a page.
    clocked = states(from_=account["start_ns"], to=account["end_ns"])
    assert clocked["lifetime_ns"] == account["end_ns"] - account["start_ns"], clocked
    delay_ns = sum((whole[state] or 0) - (clocked[state] or 0)
                   for state in ("runnable_ns", "io_ns", "waiting_ns"))
    assert whole["lifetime_ns"] - delay_ns == approx(clocked["lifetime_ns"], rel=0.01), whole

    # Its CPU clock leaves out what a hypervisor and interrupts take.
    told = states(to=account["end_ns"])
    assert 0.9 * account["cpu_ns"] - 2e6 <= told["running_ns"] + told["unknown_ns"], (told, account)
    assert told["running_ns"] <= 1.1 * account["cpu_ns"] + 0.01 * told["lifetime_ns"], told
    assert told["switches"] == approx(account["switches"], abs=4), (told, account)
