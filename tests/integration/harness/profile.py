"""Making workloads do their work, and asking what a capture says about it."""

import signal
from collections import Counter

from .paths import WORKLOAD_SOURCES
from .process import wait_until
from .reader import Capture

RATE_HZ = 10007  # enough samples in a fraction of a second
FAST = ("--rate", RATE_HZ)
FAST_LOCALLY = ("-r", RATE_HZ)  # the same for gatord -o
FRAME_POINTERS = ("--stacks", "fp")


def start_waiting(lab, program, seconds, **options):
    """Starts a workload that is fully loaded but has yet to work."""
    process = lab.start(program, seconds, "--wait", **options)
    process.wait_for_line("ready")
    return process


def run_to_end(process):
    process.stop(signal.SIGUSR1)


def wait_for_samples(recording, seconds, **process):
    """Until the file has that much CPU time of a process, which is given as name= or pid=."""
    def enough():
        owners = (epoch.process_of(sample) for epoch, sample in Capture(recording.capture).samples)
        return seconds * RATE_HZ <= sum(
            all(getattr(owner, key) == value for key, value in process.items()) for owner in owners)

    wait_until(enough, f"samples of {process}", interval=0.05)


def compile_busy(lab, function, name=None):
    """busy.c with its function renamed. All such programs use the same addresses."""
    return lab.compile(WORKLOAD_SOURCES / "busy.c", f"-Dbusy={function}", "-no-pie",
                       name=name or function)


def self_samples(lab, capture, *filters):
    """By function."""
    counts = Counter()
    for row in lab.report(capture, "functions", *filters):
        counts[row["function"]] += row["self"]
    return +counts


def stacks_ending_in(folded, function):
    return {stack: count for stack, count in folded.items() if stack[-1] == function}


def from_main(stack):
    """Whatever is outside main() belongs to a C library, which may lack frame pointers."""
    return stack[stack.index("main"):] if "main" in stack else stack


def assert_hot(counts, function, seconds):
    """The function is the hottest, with at least half of the samples that its CPU time is due."""
    assert counts.most_common(1)[0][0] == function, counts
    assert counts[function] >= seconds * RATE_HZ / 2, counts
