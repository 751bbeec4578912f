"""The counters that are polled from /proc and /sys, against known amounts of work."""

import os
import signal
import sys
from pathlib import Path

import pytest
from pytest import approx

from harness import require_namespaces, require_root, require_tools, wait_until
from harness.network import Machine, make_network
from harness.polled import (asking_for, counter_rows, findings, problems, readings,
                            wait_for_more)
from harness.reader import Capture

PAGE_SIZE = os.sysconf("SC_PAGESIZE")
USUAL = ["cpu-user", "cpu-system", "interrupts", "context-switches", "page-faults", "memory-used",
         "memory-free", "memory-cached", "disk-read", "disk-written", "network-received",
         "network-sent", "network-loopback"]
SEND_TO_SELF = """
import socket
with socket.socket(type=socket.SOCK_DGRAM) as both:
    both.bind(("127.0.0.1", 0))
    for _ in range(500):
        both.sendto(bytes(20000), both.getsockname())
        both.recv(20000)
"""
SEND_ACROSS = """
import socket, sys
with socket.socket(type=socket.SOCK_DGRAM) as out:
    for _ in range(100):
        out.sendto(bytes(1000), (sys.argv[1], 9))
"""


def test_the_usual_set_needs_neither_perf_nor_root(lab):
    require_root()
    capture = lab.record("--", "true", user="nobody", wrapper=[lab.workload("without_perf")])
    assert Capture(capture).properties["backend"] == "none"
    rows = counter_rows(lab, capture)
    assert [name for name in USUAL if rows[name]["mean"] is None] == []
    total = int(Path("/proc/meminfo").read_text().split()[1]) * 1024
    assert 0 < rows["memory-used"]["mean"] < total


def test_activity_holds_the_time_that_a_core_was_kept_busy(lab):
    core = min(os.sched_getaffinity(0))
    capture = lab.record(*asking_for("none", "cpu-user", "cpu-system", "cpu-idle"), "--",
                         "taskset", "-c", core, lab.workload("busy"), 0.5)
    rows = counter_rows(lab, capture, "--cpu", core)
    assert rows["cpu-user"]["sum"] > 0.25e9
    assert all(rows[name]["max"] <= 100.001 for name in ("cpu-user", "cpu-system", "cpu-idle"))


def test_totals_lie_within_what_the_kernel_counted_around_the_capture(lab):
    def kernel_counts():
        lines = (line.split() for line in Path("/proc/stat").read_text().splitlines())
        return {words[0]: int(words[1]) for words in lines}

    names = {"intr": "ARMv8_Cortex_A53_irq", "softirq": "Linux_irq_softirq", "ctxt": "Other_switch"}
    script = "cat /proc/stat >first; sleep 0.2; cat /proc/stat >last"
    before = kernel_counts()
    capture = lab.record(*asking_for("none", *names.values()), "--", "sh", "-c", script,
                         wrapper=[lab.workload("without_perf")])
    after = kernel_counts()
    first, last = ({line.split()[0]: int(line.split()[1]) for line in (lab.folder / name).open()}
                   for name in ("first", "last"))
    rows = counter_rows(lab, capture)
    for key, name in names.items():
        assert last[key] - first[key] <= rows[name]["sum"] <= after[key] - before[key], name


def test_loopback_traffic_is_counted_apart(lab):
    require_namespaces()
    require_tools("ip", "nsenter")
    machine = Machine(lab, 1)
    machine.ip("link set lo up")
    capture = lab.record(*asking_for("network-sent-lo", "Linux_net_tx"), "--", sys.executable, "-c",
                         SEND_TO_SELF, wrapper=machine.wrapper)
    rows = counter_rows(lab, capture)
    assert rows["network-loopback"]["sum"] == approx(500 * 20000, rel=0.02)
    assert rows["network-sent-lo"]["sum"] == rows["network-loopback"]["sum"]
    assert rows["Linux_net_tx"]["sum"] == rows["network-received"]["sum"] == 0


def test_an_interface_that_goes_away_keeps_its_bytes_and_then_is_not_counted(lab):
    host, board = make_network(lab)
    sleeper = lab.start("sleep", "infinity")
    recording = lab.start_record(*asking_for("network-received-eth0"), "--pid", sleeper.pid,
                                 wrapper=board.wrapper)
    lab.run(sys.executable, "-c", SEND_ACROSS, board.ipv4, wrapper=host.wrapper)
    wait_until(lambda: sum(readings(recording.capture, "network-received")) >= 100000, "the bytes")
    board.ip("link delete eth0")
    wait_for_more(recording, "interrupts", 7)
    capture = recording.stop()
    rows = counter_rows(lab, capture)
    assert rows["network-received"]["sum"] == approx(100 * 1042, rel=0.05)
    assert rows["network-received-eth0"]["sum"] == rows["network-received"]["sum"]
    ends = {row["counter"]: row["time_ns"] + row["span_ns"] for row in lab.report(capture, "series")
            if row["value"] is not None}
    assert ends["network-received-eth0"] < ends["network-received"]
    assert rows["network-received-eth0"]["covered"] < 1


@pytest.mark.parametrize("has_perf", [True, False])
def test_the_memory_of_a_child_agrees_with_its_status(lab, has_perf):
    pages = (64 << 20) // PAGE_SIZE
    script = f"{lab.workload('page_toucher')} {pages} --wait & echo pid $!; wait"
    recording = lab.start_record("--", "sh", "-c", script,
                                 wrapper=[] if has_perf else [lab.workload("without_perf")])
    pid = int(recording.process.wait_for_line(r"pid (\d+)")[1])
    wait_until(lambda: max(readings(recording.capture, "process-memory"), default=0) >= 63 << 20,
               "the child's memory")
    wait_until(lambda: "State:\tS" in Path(f"/proc/{pid}/status").read_text(), "the child to rest")
    status = Path(f"/proc/{pid}/status").read_text()
    os.kill(pid, signal.SIGUSR1)
    row, = (row for row in lab.report(recording.wait(), "counters")
            if row["counter"] == "process-memory" and row["process"] == "page_toucher")
    assert row["pid"] == pid
    assert row["max"] == approx(int(status.split("VmRSS:")[1].split()[0]) * 1024, rel=0.03)


def test_an_idle_process_is_in_a_whole_board_capture_only_on_request(lab):
    require_root()
    idle = lab.start(lab.workload("page_toucher"), 10, "--wait")
    idle.wait_for_line("ready")
    wait_until(lambda: "State:\tS" in Path(f"/proc/{idle.pid}/status").read_text(), "it to rest")
    for options, is_there in ([], False), (["--counter", "process-memory"], True):
        capture = lab.record("--stacks", "none", "--duration", 0.2, *options)
        pids = {row["pid"] for row in lab.report(capture, "counters")}
        assert (idle.pid in pids) == is_there or "many-processes" in findings(lab, capture)


@pytest.mark.parametrize("path, name", [
    ("/proc/stat", "cpu-user"), ("/proc/meminfo", "memory-free"), ("/proc/vmstat", "minor-faults")])
def test_an_empty_file_in_proc_costs_only_its_own_counters(lab, path, name):
    require_namespaces()
    hide = ["unshare", "--mount", "sh", "-c", f'mount --bind /dev/null {path} && exec "$@"', "sh",
            lab.workload("without_perf")]
    capture = lab.record("--counter", name, "--", "true", wrapper=hide)
    assert path in problems(capture)[name]
    assert f"no-counter:{name}" in findings(lab, capture)
    assert counter_rows(lab, capture)["network-sent"]["sum"] is not None


def test_another_board_has_the_counters_of_a_pi_only_as_missing(lab):
    capture = lab.record("--counter", "pi-throttled", "--", "true")
    assert [name for name in problems(capture) if name.startswith("pi-")] == ["pi-throttled"]
    assert "no Raspberry Pi" in findings(lab, capture)["no-counter:pi-throttled"]["message"]
