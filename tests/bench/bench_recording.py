"""What recording costs the board: CPU time and bytes per sample, with frame-pointer stacks."""

import functools
import os
import re
import signal
import time

from harness.perf import find_perf
from harness.profile import start_waiting
from harness.reader import Capture
from measure import CpuMeter, Metric, print_comparison, take_turns

RATE_HZ = 10000
WARM_UP_S = 1

METRICS = [
    Metric("cpu_us", "Recorder's CPU per sample, µs", ratio_goal=0.5),
    Metric("bytes", "Bytes per sample", goal=6),
    Metric("lost", "Lost samples, %"),
]


class Gatord:
    """Streams to `gharial record` over TLS on loopback. The host's work is not the board's."""

    def __init__(self, lab, pid):
        self._lab = lab
        daemon = lab.start_daemon()
        self.pid = daemon.process.pid
        self._recording = lab.start_record(*daemon.target, "--rate", RATE_HZ, "--stacks", "fp",
                                           "--pid", pid)

    def finish(self):
        """Returns the samples kept, the samples lost, and the size in bytes."""
        capture = self._recording.stop()
        health = self._lab.health(capture)
        return health["samples"], health["lost_samples"], Capture(capture).size_without_addenda


class Perf:
    def __init__(self, lab, pid):
        self._lab = lab
        control = lab.folder / "control"
        os.mkfifo(control)
        self._process = lab.start(
            find_perf(), "record", "-g", "-z", "-e", "cpu-clock", "-F", RATE_HZ, "-p", pid,
            "--no-buildid-cache", "--delay=-1", f"--control=fifo:{control}")
        self.pid = self._process.pid
        self._process.wait_for_line("Events disabled")
        control.write_text("enable\n")
        self._process.wait_for_line("Events enabled")

    def finish(self):
        self._process.stop(status=None)  # perf ends by raising the signal again
        report = self._lab.run(find_perf(), "report", "--stdio", "--no-children", "-g", "none",
                               "--fields", "sample,comm").stdout
        kept = sum(map(int, re.findall(r"^ +(\d+) ", report, re.M)))
        lost = int(re.search(r"Total Lost Samples: (\d+)", report)[1])
        return kept, lost, (self._lab.folder / "perf.data").stat().st_size


def measure(recorder_type, seconds, lab):
    """CPU time counts only in the steady state, since starting and stopping would flatter us."""
    workload = start_waiting(lab, lab.workload("call_paths"), 1e6)
    recorder = recorder_type(lab, workload.pid)
    all_work = CpuMeter(workload.pid)
    workload.send_signal(signal.SIGUSR1)
    time.sleep(WARM_UP_S)

    steady_work, recorder_cpu = CpuMeter(workload.pid), CpuMeter(recorder.pid)
    time.sleep(seconds)
    steady_work_ns, recorder_ns = steady_work.read_ns(), recorder_cpu.read_ns()
    workload.send_signal(signal.SIGSTOP)
    all_work_ns = all_work.read_ns()

    kept, lost, size = recorder.finish()
    steady_samples = kept * steady_work_ns / all_work_ns  # samples follow the workload's CPU time
    return {"cpu_us": recorder_ns / 1000 / steady_samples, "bytes": size / kept,
            "lost": 100 * lost / (kept + lost)}


def run(options):
    contenders = {"gatord": functools.partial(measure, Gatord, options.seconds),
                  "perf record -g -z": functools.partial(measure, Perf, options.seconds)}
    print_comparison(f"Recording at {RATE_HZ} Hz: medians of {options.runs} runs of "
                     f"{options.seconds:g} s", take_turns(contenders, options.runs), METRICS)
