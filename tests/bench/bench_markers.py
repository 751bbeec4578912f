"""What a marker costs its program, beside a call of clock_gettime() in the same process."""

import re
import statistics

from harness.annotating import count_annotations
from measure import Metric, summarize, take_turns, verdict

RATE = 1_000_000
BURST = 20_000
IDLE_BURST = 2_000_000
THREADS = 4


def figures_in(output):
    return {name: float(value) for name, value in re.findall(r"^(\w+) ([\d.]+)$", output, re.M)}


def record(lab, without, *steps):
    """Streams to `gharial record` over TLS on loopback, with no samples beside the markers."""
    daemon = lab.start_daemon("--allow-command", env={"GHARIAL_WITHOUT": without})
    recording = lab.start_record(*daemon.target, "--rate", "none", "--",
                                 lab.workload("marker_cost"), *steps)
    capture = recording.wait()
    figures = figures_in(daemon.process.stdout + recording.process.stdout)
    return {**figures, "capture": capture,
            "lost": figures["sent"] - count_annotations(capture)}


def measure(lab, seconds, without):
    bursts = max(int(20 * seconds), 10)
    idle = figures_in(lab.run(lab.workload("marker_cost"), "bursts", 1, bursts, IDLE_BURST).stdout)
    one = record(lab, without, "bursts", 1, bursts, BURST)
    many = record(lab, without, "bursts", THREADS, bursts, BURST)
    paced = record(lab, without, "pace", RATE, int(1000 * seconds))
    images = record(lab, without, "images", max(int(seconds), 1))
    whole = sum(row["image_whole"] for row in lab.report(images["capture"], "log"))
    calls, calls_of_many = (run["marker"] / run["clock"] for run in (one, many))
    return {"idle": idle["marker"], "marker": one["marker"], "clock": one["clock"], "calls": calls,
            "first_lap": one["first_lap"] / one["clock"], "growth": calls_of_many / calls,
            "lost_in_bursts": one["lost"] + many["lost"], "lost": paced["lost"],
            "lost_images": images["sent"] - whole,
            "shortfall": max(100 - 100 * paced["sent"] / paced["elapsed"] * 1e9 / RATE, 0)}


def metrics(calls_goal):
    return [
        Metric("idle", "A marker with no capture, ns", goal=2),
        Metric("marker", "A marker in a capture, ns"),
        Metric("clock", "clock_gettime(), ns"),
        Metric("calls", "A marker in a capture, in calls of clock_gettime()", goal=calls_goal),
        Metric("first_lap", "The same while the ring gets its pages"),
        Metric("growth", f"Cost with {THREADS} threads over that with one", goal=1.15),
        Metric("lost_in_bursts", "Markers lost while timing", goal=0),
        Metric("shortfall", f"Shortfall from {RATE:,} a second, %", goal=1),
        Metric("lost", "Markers lost at that rate", goal=0),
        Metric("lost_images", "Images lost, of one of 16 MiB a second", goal=0),
    ]


def run(options):
    results = take_turns({
        "counter": lambda lab: measure(lab, options.seconds, None),
        "clock": lambda lab: measure(lab, options.seconds, "counter-time")}, options.runs)
    for name, title, calls_goal in (("counter", "the CPU's counter, if gatord trusts it", 1),
                                    ("clock", "the clock", 1.5)):
        rows = [(metric.title, summarize(values), verdict(metric, statistics.median(values), None))
                for metric in metrics(calls_goal)
                for values in [[each[metric.key] for each in results[name]]]]
        print(f"\nMarkers timed by {title}: medians of {options.runs} runs\n")
        print("| | Gharial | Goal |\n|---|---|---|")
        print("\n".join(f"| {' | '.join(row)} |" for row in rows))
