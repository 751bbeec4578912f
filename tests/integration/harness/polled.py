"""Following the polled counters of a capture while it is being written."""

from .process import wait_until
from .reader import Capture

ALL_MISSED = 1000000


def readings(capture, name, core=None):
    """A counter's values so far, in its unit. None stands for the start of a gap."""
    found = []
    for epoch in Capture(capture).epochs:
        for row in epoch.values:
            counter = epoch.counters[row.counter]
            if counter.name == name and (core is None or row.core == core + 1):
                value = ((row.value >> 1) ^ -(row.value & 1)) * float(counter.multiplier or 1)
                found.append(None if row.missed == ALL_MISSED else round(value, 6))
    return found


def wait_for_level(recording, name, level, core=None):
    wait_until(lambda: readings(recording.capture, name, core)[-1:] == [level],
               f"{name} to be {level}")


def wait_for_more(recording, name, count):
    wanted = len(readings(recording.capture, name)) + count
    wait_until(lambda: len(readings(recording.capture, name)) >= wanted, f"more values of {name}")


def counter_rows(lab, capture, *args):
    """The rows of the view `counters` by name."""
    return {row["counter"]: row for row in reversed(lab.report(capture, "counters", *args))}


def problems(capture):
    """Why each counter that is not counted is missing."""
    counters = Capture(capture).epochs[0].counters.values()
    return {counter.name: counter.problem for counter in counters if counter.problem}


def findings(lab, capture):
    return {finding["code"]: finding for finding in lab.health(capture)["findings"]}


def asking_for(*names):
    return [word for name in names for word in ("--counter", name)]
