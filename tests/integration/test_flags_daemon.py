"""Arm's flags on a daemon, where they are the board's defaults, and the settings that they need."""

import os
import socket
import sys

import pytest

from harness import GATORD, GHARIAL, TIMEOUT_S, require_namespaces, require_perf, wire
from harness.reader import Capture
from test_link_protocol import BOARD_HELLO, END, EPOCH, HOST_HELLO, Host, start

RELAY = """
import select, socket, sys
near, _ = socket.socket(fileno=int(sys.argv[1])).accept()
far = socket.socket(socket.AF_UNIX)
far.connect("\\0streamline-data")
while data := (ready := select.select([near, far], [], [])[0][0]).recv(65536):
    (far if ready is near else near).sendall(data)
"""


def facts(capture, *keys):
    return [Capture(capture).properties.get(key) for key in keys]


def test_board_fills_in_what_the_host_leaves_open(lab):
    daemon = lab.start_daemon("-a", "-r", "low", "-t", 0.2, "-u", "no", "-Y", "yes", "-w", "/usr")
    keys = "rate", "duration", "stacks", "off_cpu"
    recording = lab.start_record(*daemon.target, "--", "sh", "-c", "pwd; sleep 600")
    assert facts(recording.wait(), *keys) == ["101", "0.2", "none", "yes"]

    recording = lab.start_record(*daemon.target, "--rate", "normal", "--duration", 0, "--stacks",
                                 "auto", "--", "pwd")
    assert facts(recording.wait(), *keys) == ["1009", None, "auto", "yes"]
    assert recording.process.stdout == "/usr\n"

    (lab.folder / "s.xml").write_text('<session version="1" sample_rate="normal" '
                                      'buffer_mode="streaming" call_stack_unwinding="yes"/>')
    capture = lab.record(*daemon.target, "--session-xml", "s.xml", "--", "true")
    assert facts(capture, *keys) == ["1009", None, "auto", "no"]


def test_board_runs_its_own_command_for_each_host_but_none_of_theirs(lab):
    (lab.folder / "app").write_text("#!/bin/sh\necho as $(id -u) in $PWD\n")
    (lab.folder / "app").chmod(0o755)
    daemon = lab.start_daemon("-A", "./app")
    for _ in range(2):
        recording = lab.start_record(*daemon.target, "--stacks", "none")
        assert facts(recording.wait(), "command", "system_wide") == ["./app", "no"]
    line = f"as {os.geteuid() or 65534} in {lab.folder}\n"
    assert daemon.process.stdout.endswith(f"Gator ready\n{line}{line}")

    refusal = lab.gharial("record", *daemon.target, "--", "true", status=1)
    assert "does not run commands" in refusal.stderr
    capture = lab.record(*daemon.target, "--pid", daemon.process.pid, "--duration", 0.1)
    assert facts(capture, "command", "pid") == [None, str(daemon.process.pid)]


@pytest.mark.parametrize("setting", [("env", "LD_PRELOAD=/tmp/x.so"), ("cwd", "/tmp")])
def test_host_has_no_say_in_how_the_boards_command_runs(lab, setting):
    daemon = lab.start_daemon("-A", "touch", "ran")
    ours, theirs = socket.socketpair()
    with ours, theirs, ours.makefile("rb") as stream:
        ours.settimeout(TIMEOUT_S)
        lab.start("openssl", "s_client", "-quiet", "-connect", daemon.address, "-tls1_2", "-psk",
                  daemon.key, stdin=theirs, stdout=theirs)
        ours.sendall(HOST_HELLO + start(extra=[setting]))
        frames = wire.read_frames(stream)
        assert ("capability", "command") not in wire.parse_properties(next(frames)[1])
        kind, payload = next(frames)
    assert kind == wire.ERROR and b"a host may not set" in payload
    assert not (lab.folder / "ran").exists()


def test_boards_pids_and_name_are_followed(lab):
    sleeper = lab.start("sleep", 600)
    daemon = lab.start_daemon("-i", sleeper.pid, "-Q", "no-such-program", "-t", 0.1)
    assert facts(lab.record(*daemon.target, "--stacks", "none"), "pid", "process",
                 "system_wide") == [str(sleeper.pid), "no-such-program", "no"]


def test_scope_is_a_default_too(lab):
    daemon = lab.start_daemon("-a", "-S", "yes", "--stacks", "none", "-r", "none")
    assert facts(lab.record(*daemon.target, "--", "true"), "system_wide") == ["yes"]

    daemon = lab.start_daemon("-a", "-I", "no", "-r", "none")
    host = [*daemon.target, "--stacks", "none", "--duration", 0.1]
    assert "nothing to follow" in lab.gharial("record", *host, status=1).stderr
    assert facts(lab.record(*host, "--", "true"), "system_wide", "inherit") == ["no", "no"]
    assert facts(lab.record(*host, "--system-wide"), "system_wide", "inherit") == ["yes", None]


def test_boards_files_are_read_once_and_count_for_each_host(lab):
    events, chosen, level = (lab.folder / name for name in ("e.xml", "c.xml", "level"))
    level.write_text("42\n")
    events.write_text(f'<events><category name="Mine"><event counter="filesystem_mine" '
                      f'path="{level}" title="A" name="B" class="absolute"/></category></events>')
    chosen.write_text('<configurations revision="3"><configuration counter="filesystem_mine"/>'
                      '</configurations>')
    daemon = lab.start_daemon("-a", "-E", events, "-c", chosen)
    events.unlink()
    chosen.unlink()

    def levels(*flags):
        capture = lab.record(*daemon.target, *flags, "--", "sleep", 0.3)
        return [row["max"] for row in lab.report(capture, "counters")
                if row["counter"] == "filesystem_mine"]

    assert levels() == [42]
    assert levels("--counter", "none") == []
    assert not chosen.exists()


def test_log_tells_of_hosts_but_a_capture_only_of_its_own(lab):
    daemon = lab.start_daemon("-adL")
    capture = lab.record(*daemon.target, "--env", "TOKEN=hunter2", "--", "true")
    kept = lab.gharial("report", capture, "--view", "info", "--format", "csv").stdout
    assert "127.0.0.1 connects" in daemon.process.stderr and "connects" not in kept
    assert "reason = exited" in kept
    assert not any(secret in daemon.process.stderr + kept for secret in ("hunter2", daemon.key))


def test_uds_serves_through_a_tunnel_and_opens_no_port(lab):
    require_namespaces()
    key_file = lab.new_path("key")
    gatord = lab.start(GATORD, "-p", "uds", "-a", "--key-file", key_file, wrapper=["unshare", "-n"])
    gatord.wait_for_line("Gator ready")
    for table in ("tcp", "tcp6"):
        assert len(open(f"/proc/{gatord.pid}/net/{table}").readlines()) == 1
    with socket.create_server(("127.0.0.1", 0)) as near:
        lab.start("nsenter", f"--net=/proc/{gatord.pid}/ns/net", sys.executable, "-c", RELAY,
                  near.fileno(), pass_fds=[near.fileno()])
        capture = lab.record(f"127.0.0.1:{near.getsockname()[1]}", "--key-file", key_file,
                             "--", "true")
    assert Capture(capture).end["reason"] == "exited"


def test_size_limit_ends_a_capture_cleanly(lab):
    require_perf()
    host = Host(lab)
    host.send(HOST_HELLO, start(lab.workload("split"), 600, extra=[("!size_limit", 5000)]))
    path = lab.new_path("capture", ".gcap")
    with path.open("wb") as out:
        kind = None
        while kind != wire.END:
            header = host.stream.read(wire.HEADER.size + 4)
            _, kind, _, size, _, _ = wire.HEADER.unpack_from(header)
            frame = header + host.stream.read(size)
            out.write(frame if kind != wire.HELLO else b"")
    host.close()
    assert Capture(path).end["reason"] == "size_limit" and path.stat().st_size >= 5000
    health = lab.health(path)
    assert not health["capture_cut"]
    assert "size-limit" in {finding["code"] for finding in health["findings"]}


def test_start_requires_what_an_older_board_would_ignore(lab):
    stand_in = lab.folder / "gatord"
    stand_in.write_text(f"""#!{sys.executable}
import socket, sys
link = socket.socket(fileno=int(sys.argv[2]))
link.sendall({BOARD_HELLO + EPOCH + END!r})
open("heard", "wb").write(link.makefile("rb").read())
""")
    stand_in.chmod(0o755)
    lab.run(lab.reachable(GHARIAL), "record", "--off-cpu", "--counter", "none,ipc", "--event",
            "cycles", "--no-scheduling", "--pid", 1)
    with open(lab.folder / "heard", "rb") as heard:
        asked = wire.parse_properties(dict(wire.read_frames(heard))[wire.START])
    assert dict(asked) == {"pid": "1", "!counter": "ipc", "!event": "cycles", "!off_cpu": "yes",
                           "default_counters": "no", "scheduling": "no"}
