"""gharial-gdb-feeder, against QEMU's Cortex-M3 and against gdb_server.py."""

import signal
import socket
import statistics

import pytest

from coprocessor_tools import HOT_LINE, Firmware, self_samples
from gdb_server import GdbServer
from harness import require_tools, wait_until
from harness.paths import BUILD
from harness.reader import Capture

FEEDER = BUILD / "bin/gharial-gdb-feeder"
PC = 0x1234


def start_feeder(lab, *args):
    feeder = lab.start(FEEDER, "--name", "m3", *args)
    feeder.wait_for_line(".*: ready: .* halts the core m3 for each sample")
    return feeder


def record_halts(lab, feeder, server, count):
    recording = lab.start_local_record("-r", 0, "-i", feeder.pid)
    wait_until(lambda: len(server.halts) > count, "samples")
    return recording.stop()


def qemu_status(monitor):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(str(monitor))
        link.sendall(b"info status\n")
        return next(line for line in link.makefile() if "VM status:" in line).split()[-1]


def test_the_hot_function_and_line_of_a_cortex_m(lab, daemon):
    require_tools("qemu-system-arm")
    firmware, stub, monitor = Firmware(lab), lab.folder / "gdb", lab.folder / "monitor"
    lab.start("qemu-system-arm", "-M", "mps2-an385", "-accel", "tcg", "-display", "none",
              "-nodefaults", "-nic", "user,restrict=on", "-kernel", firmware.path,
              "-gdb", f"unix:{stub},server=on,wait=off",
              "-monitor", f"unix:{monitor},server=on,wait=off")
    wait_until(lambda: stub.exists() and monitor.exists(), "QEMU's sockets")
    assert qemu_status(monitor) == "running"
    feeder = start_feeder(lab, "--image", firmware.path, "--rate", 1000, stub)
    firmware.path.unlink()

    recording = lab.start_record(*daemon.target, "--rate", "none", "--pid", feeder.pid)
    wait_until(lambda: lab.health(recording.capture)["samples"] >= 300, "samples", interval=0.2)
    feeder.stop(signal.SIGTERM)
    capture = recording.wait()
    assert qemu_status(monitor) == "running"

    samples = self_samples(lab, capture, "--process", "m3")
    # It is 75%, but a starved QEMU gives runs of samples at one place.
    assert samples["hot"] / sum(samples.values()) > 0.5
    assert {"hot", "from_ram"} <= set(samples) <= {"hot", "from_ram", "cold", "reset"}
    line = lab.report(capture, "lines")[0]
    assert line["file"].endswith("cortex_m.c") and line["line"] == HOT_LINE
    health = lab.health(capture)
    assert not health["findings"] and f"took {health['samples']} samples" in feeder.stderr


@pytest.mark.parametrize("manners, flags", [
    ({}, []),
    ({"features": "qXfer:features:read+", "noisy": True, "replies": {b"p": b""}}, []),
    ({"features": "", "replies": {b"p": b""}}, ["--pc-register", 15]),
], ids=["openocd", "noisy-without-p", "undescribed"])
def test_it_samples_only_while_a_capture_runs(lab, manners, flags):
    firmware = Firmware(lab)
    server = GdbServer(firmware.address["cold"] + 0x4000, **manners)
    feeder = start_feeder(lab, "--image", firmware.path, "--bias", "0x4000", "--rate", 1000,
                          *flags, server.address)
    lab.gatord("--version")  # Time passes.
    assert not server.halts
    capture = record_halts(lab, feeder, server, 20)
    feeder.wait_for_line(".*: took")
    halts = len(server.halts)
    samples = self_samples(lab, capture)
    assert list(samples) == ["cold"] and 20 <= samples["cold"] <= halts
    feeder.stop()
    server.wait()
    assert len(server.halts) == halts and server.running
    assert server.has_acks == bool(manners)


def test_samples_of_a_slow_probe_weigh_the_time_between_them(lab):
    server = GdbServer(PC, delay=0.005)
    feeder = start_feeder(lab, "--rate", 1000, server.address)
    capture = record_halts(lab, feeder, server, 20)
    feeder.wait_for_line(r".*: the probe managed \d+ of 1000 samples a second")
    samples = [sample for _, sample in Capture(capture).samples]
    gaps = [(after.weight, after.time - before.time) for before, after in zip(samples, samples[1:])]
    assert len(gaps) >= 19
    assert all(abs(weight - min(gap, 10**9)) <= 1_001_000 for weight, gap in gaps)


def test_the_period_has_jitter(lab):
    server = GdbServer(PC)
    capture = record_halts(lab, start_feeder(lab, "--rate", 100, server.address), server, 40)
    phases = [sample.time % 10**7 for _, sample in Capture(capture).samples]
    # Without jitter, most would lie together. The second turn is for a cluster around 0.
    for turn in (0, 5 * 10**6):
        low, _, high = statistics.quantiles((phase + turn) % 10**7 for phase in phases)
        assert high - low > 10**6


@pytest.mark.parametrize("number, status", [(signal.SIGINT, 0), (signal.SIGHUP, 0),
                                            (signal.SIGUSR1, -signal.SIGUSR1)])
def test_a_signal_during_a_halt_leaves_the_core_running(lab, number, status):
    server = GdbServer(PC, delay=0.02)
    feeder = start_feeder(lab, server.address)
    server.on_halt = lambda: feeder.send_signal(number)
    lab.start_local_record("-r", 0, "-i", feeder.pid)
    feeder.wait(status)
    server.wait()
    assert server.halts and server.running


@pytest.mark.parametrize("reply, message", [
    (b"T05thread:1;", "stopped at 0x1234 for a breakpoint (signal 5), and is left halted"),
    (b"S0b", "stopped at 0x1234 for a fault (signal 11), and is left halted"),
    (b"W00", "program has ended"),
])
@pytest.mark.parametrize("in_sample", [False, True])
def test_a_core_that_stops_of_itself_is_left_so(lab, reply, message, in_sample):
    server = GdbServer(PC, replies={b"\3": reply})
    feeder = start_feeder(lab, server.address)
    wait_until(lambda: server.running, "the core to run")
    if in_sample:
        lab.start_local_record("-r", 0, "-i", feeder.pid)
    else:
        server.stop_core(reply)
    assert message in feeder.wait(1).stderr
    server.wait()
    assert not server.running


def test_a_core_that_was_found_at_a_trap_is_resumed_aloud(lab):
    feeder = start_feeder(lab, GdbServer(PC, replies={b"?": b"S05"}).address)
    assert "halted at 0x1234, by a breakpoint or only by this connection" in feeder.stderr


@pytest.mark.parametrize("manners, message", [
    ({"raw": {b"q": b""}}, "did not answer qSupported within 1 s"),
    ({"raw": {b"q": b"Open On-Chip Debugger\r\n" * 400}}, "is garbled; check that it is the port"),
    ({"raw": {b"p": b"$34120000#00"}}, "is garbled"),
    ({"raw": {b"p": b"$" + b"0" * 70000 + b"#00"}}, "is garbled"),
    ({"replies": {b"p": b"E0e"}}, "answered the request for the program counter with 'E0e'"),
    ({"replies": {b"p": b"\x1b[2Jxxxx"}}, "with '?[2Jxxxx'"),
    ({"replies": {b"p": b"", b"g": b"0000"}}, "with '0000'"),
    ({"features": ""}, "describes no register named pc; give the program counter's number"),
])
def test_a_bad_server_is_named_and_its_core_resumed(lab, manners, message):
    server = GdbServer(PC, **manners)
    timeout = ["--timeout", 1] if "within" in message else []
    assert message in lab.run(FEEDER, *timeout, server.address, status=1).stderr
    server.wait()
    assert server.running


def test_bad_arguments(lab):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        for args, status, message in [
            ([port], 1, f"cannot connect to {port}: Connection refused; start OpenOCD"),
            (["./none"], 1, "cannot connect to ./none: No such file"),
            (["localhost:65536"], 1, "is no address"),
            (["--image", "none.elf", port], 1, "cannot use the image none.elf: No such file"),
            (["--image", __file__, port], 1, "no little-endian ELF file"),
            (["--rate", 0, port], 2, "--rate takes 1 to 100000, not '0'"),
            (["--bias", "1k", port], 2, "--bias takes a number of bytes, not '1k'"),
            ([port, "--name"], 2, "a value must follow '--name'"),
            (["--fast", port], 2, "there is no option '--fast'"),
        ]:
            assert message in lab.run(FEEDER, *args, status=status).stderr


def test_help_and_version(lab):
    assert "It halts the core for each sample" in lab.run(FEEDER, "--help").stdout
    assert lab.run(FEEDER, "--version").stdout.split()[1] in lab.gatord("--version").stdout
