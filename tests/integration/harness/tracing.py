"""What the tests of tracepoint counters share, here and on the emulated boards."""

from pathlib import Path
from xml.sax.saxutils import quoteattr

from .needs import require, require_namespaces, require_perf

PWRITE = "syscalls:sys_enter_pwrite64"


def require_tracepoints():
    require_namespaces()
    require_perf()
    require("tracefs" in Path("/proc/filesystems").read_text(), "needs tracefs")


def asking_for(*names):
    """The flags of a capture with these counters and nothing else."""
    return ["--rate", "none", "--stacks", "none",
            *(word for name in ("none", *names) for word in ("--counter", name))]


def write_events(lab, **events):
    """An events file. Each argument is a counter's name, and a dict of its attributes."""
    lines = (" ".join(f"{key}={quoteattr(value)}" for key, value in
                      ({"counter": name, "title": "Test", "name": name} | attributes).items())
             for name, attributes in events.items())
    path = lab.new_path("events", ".xml")
    path.write_text('<events><category name="Tests">'
                    + "".join(f"<event {line}/>" for line in lines) + "</category></events>")
    return path


def totals(lab, capture):
    """The row of the `counters` view that has each counter's total."""
    return {row["counter"]: row for row in lab.report(capture, "counters")
            if row["cpu"] is None and not row["cluster"]}


def sums(lab, capture):
    return {name: row["sum"] for name, row in totals(lab, capture).items()}


def bytes_written(threads, count):
    """By tests/workloads/sized_writes.c."""
    return threads * count * (count + 1) // 2
