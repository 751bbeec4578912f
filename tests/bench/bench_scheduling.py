"""What a storm of context switches costs to record, wake-ups included."""

import os
import re
import signal
import time
from pathlib import Path

from harness.perf import find_perf
from harness.reader import CAPTURE_CHANNEL, LOST_SCHEDULING, read_block, read_frames
from measure import CpuMeter, Metric, print_comparison, take_turns

RATE = 100_000
WARM_UP_S = 0.5
# perf needs tracefs in sight, so it gets a mount namespace of its own.
WITH_TRACEFS = ["unshare", "--mount", "sh", "-c",
                'mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing; '
                'exec "$@"', "sh"]

METRICS = [
    Metric("rate", "Thousands of switches a second"),
    Metric("shortfall", f"Shortfall from {RATE:,} a second, %", goal=1),
    Metric("lost", "Lost records", goal=0),
    Metric("missing", "Switches missing from the recording, %"),
    Metric("bytes", "Bytes per switch", goal=8),
    Metric("cpu_us", "Recorder's CPU per switch, µs"),
    Metric("workload_us", "Workload's CPU per switch, µs"),
]


def switches_of(pid):
    """By the kernel's own count."""
    statuses = "".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/status"))
    return sum(map(int, re.findall(r"ctxt_switches:\s*(\d+)", statuses)))


class Gatord:
    """Streams to `gharial record` over TLS on loopback. The host's work is not the board's."""

    def __init__(self, lab, pid):
        self._lab = lab
        daemon = lab.start_daemon()
        self.pid = daemon.process.pid
        self._recording = lab.start_record(*daemon.target, "--rate", "none", "--pid", pid)

    def finish(self):
        """The size in bytes, the workload's switches that it holds, and the lost records."""
        path = self._recording.stop()
        size = sum(len(frame.stored) for frame in read_frames(path.read_bytes())
                   if frame.type >> 8 == CAPTURE_CHANNEL)
        states = self._lab.report(path, "states")
        assert all(row["latency_p50_ns"] for row in states if row["switches"] > 9), "no wake-ups"
        lost = sum(max(loss.count, 1) for loss in read_block(path, "losses")
                   if loss.subject == LOST_SCHEDULING)
        return size, sum(row["switches"] for row in states), lost


class PerfSched:
    def __init__(self, lab, pid):
        self._lab = lab
        control = lab.folder / "control"
        os.mkfifo(control)
        self._process = lab.start(find_perf(), "sched", "record", "--no-buildid", "--delay=-1",
                                  f"--control=fifo:{control}", wrapper=WITH_TRACEFS)
        self.pid = self._process.pid
        self._process.wait_for_line("Events disabled")
        control.write_text("enable\n")
        self._process.wait_for_line("Events enabled")

    def finish(self):
        self._process.stop(status=None)  # perf ends by raising the signal again
        count = ('"$0" script --show-lost-events --fields comm,event | awk \''
                 '/^ *(player|waiter) .*sched_switch/ { kept++ } '
                 '/PERF_RECORD_LOST lost/ { lost += $NF } END { print kept + 0, lost + 0 }\'')
        kept, lost = map(int, self._lab.run("sh", "-c", count, find_perf()).stdout.split())
        return (self._lab.folder / "perf.data").stat().st_size, kept, lost


def measure(lab, seconds, recorder_type):
    workload = lab.start(lab.workload("waiter"), "storm", 10000, RATE, "--wait")
    workload.wait_for_line("ready")
    recorder = recorder_type(lab, workload.pid)
    before = switches_of(workload.pid)
    workload.send_signal(signal.SIGUSR1)
    time.sleep(WARM_UP_S)

    work, recorder_cpu = CpuMeter(workload.pid), CpuMeter(recorder.pid)
    first, start_s = switches_of(workload.pid), time.monotonic()
    time.sleep(seconds)
    steady, elapsed_s = switches_of(workload.pid) - first, time.monotonic() - start_s
    work_ns, recorder_ns = work.read_ns(), recorder_cpu.read_ns()
    workload.send_signal(signal.SIGSTOP)
    time.sleep(0.1)
    made = switches_of(workload.pid) - before

    size, kept, lost = recorder.finish()
    return {"rate": steady / elapsed_s / 1000, "lost": lost, "bytes": size / kept,
            "shortfall": max(100 - 100 * steady / elapsed_s / RATE, 0),
            "missing": max(100 - 100 * kept / made, 0),
            "cpu_us": recorder_ns / 1000 / steady, "workload_us": work_ns / 1000 / steady}


def run(options):
    contenders = {"gatord": lambda lab: measure(lab, options.seconds, Gatord),
                  "perf sched record": lambda lab: measure(lab, options.seconds, PerfSched)}
    print_comparison(f"Scheduling: medians of {options.runs} runs of {options.seconds:g} s",
                     take_turns(contenders, options.runs), METRICS)
