"""What whole stacks cost the board, from a program that has no frame pointers."""

from harness import WORKLOAD_SOURCES
from measure import Metric, print_comparison, take_turns
from recorders import RATE_HZ, Gatord, Perf, measure

METRICS = [
    Metric("cpu_us", "Recorder's CPU per sample, µs", ratio_goal=1 / 3),
    Metric("bytes", "Bytes per sample", goal=6),
    Metric("lost", "Lost samples, %", goal=0),
    Metric("dropped", "Dropped by the kernel, %"),
]


def build(lab):
    return lab.compile(WORKLOAD_SOURCES / "call_paths.c", "-fomit-frame-pointer")


def run(options):
    def contender(*recorder):
        return lambda lab: measure(lab, build(lab), options.seconds, *recorder)

    contenders = {"gatord": contender(Gatord, "--stacks", "auto"),
                  "perf record --call-graph dwarf -z": contender(Perf, "--call-graph=dwarf", "-z")}
    print_comparison(f"Unwinding at {RATE_HZ} Hz: medians of {options.runs} runs of "
                     f"{options.seconds:g} s", take_turns(contenders, options.runs), METRICS)
