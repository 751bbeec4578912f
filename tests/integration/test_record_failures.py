"""When a recording goes wrong: one line with the cause and the remedy, and nothing lost."""

import contextlib
import os
import signal
import socket
import time

import pytest

from harness import GHARIAL, TIMEOUT_S, require_namespaces, require_perf, wait_until
from harness.process import children


def start_busy_recording(lab, *target):
    """Returns once the file holds samples, and the cache holds the program."""
    require_perf()
    program = lab.workload("split")
    recording = lab.start_record(*target, "--", program, 1000)
    wait_until(lambda: lab.health(recording.capture)["samples"] > 300, "samples")

    def is_cached():
        return any(path.is_file() and path.stat().st_size == program.stat().st_size
                   for path in (lab.home / ".cache").rglob("*"))

    wait_until(is_cached, "the program to be fetched")
    return recording


@pytest.mark.parametrize("answer, cause", [
    (b"HTTP/1.1 400 Bad Request\r\n\r\n", "another protocol"),
    (b"SSH-2.0-OpenSSH_9.2\r\n", "another protocol"),
    (b"\x15\x03\x03\x00\x02\x02\x28", "another protocol"),  # TLS, without our cipher suite
    (b"", "closed"),
    (None, "no answer in 10 s"),
])
def test_peer_that_is_not_gatord(lab, answer, cause):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(TIMEOUT_S)
        record = lab.start(GHARIAL, "record", f"127.0.0.1:{server.getsockname()[1]}", "--", "true")
        with server.accept()[0] as peer:
            if answer is not None:
                peer.sendall(answer)
                with contextlib.suppress(OSError):  # gharial may have hung up already.
                    peer.shutdown(socket.SHUT_WR)
            (line,) = record.wait(1).stderr.splitlines()
    assert "does not answer as gatord does" in line and cause in line and "check the port" in line
    assert not list(lab.folder.glob("*.gcap"))


@pytest.mark.parametrize("remote", [True, False])
def test_capture_that_never_starts_touches_no_file(lab, daemon, remote):
    missing = [*(daemon.target if remote else []), "--", "no-such-program"]
    old = lab.folder / "old.gcap"
    old.write_text("precious")
    for output in ([], ["-o", "new.gcap"], ["-o", old, "--force"]):
        failed = lab.gharial("record", *output, *missing, status=1)
        (line,) = failed.stderr.splitlines()
        assert "no-such-program" in line and not failed.stdout
    assert list(lab.folder.glob("*.gcap")) == [old] and old.read_text() == "precious"


@pytest.mark.parametrize("output", ["missing/x.gcap", ".", "missing/", ""])
def test_bad_output_path_is_found_before_the_command_runs(lab, output):
    failed = lab.gharial("record", "-o", output, "--force", "--", "touch", "ran", status=1)
    (line,) = failed.stderr.splitlines()
    assert "cannot write" in line and "-o" in line
    assert not (lab.folder / "ran").exists()


def test_dash_is_not_taken_for_a_file(lab):
    (line,) = lab.gharial("record", "-o", "-", "--", "true", status=2).stderr.splitlines()
    assert "wants a file's name" in line
    assert not (lab.folder / "-").exists()


def test_disk_that_fills_keeps_the_capture_so_far(lab, daemon):
    require_perf()
    require_namespaces()
    disk = lab.new_path("disk")
    disk.mkdir()
    script = ('mount -t tmpfs -o size=16k none "$0" && "$@"; status=$?; cp "$0"/x.gcap .; '
              "exit $status")
    failed = lab.gharial("record", *daemon.target, "-o", disk / "x.gcap", "--rate", "high", "--",
                         lab.workload("split"), 1000, status=1,
                         wrapper=["unshare", "--mount", "sh", "-c", script, disk])
    assert "No space left on device; make room" in failed.stderr.splitlines()[-1]
    health = lab.health("x.gcap")
    assert health["capture_cut"] and health["samples"] > 0
    wait_until(lambda: lab.running() == [daemon.process.pid], "the command to end")


def test_disk_without_room_for_one_frame_is_left_clean(lab, daemon):
    reader, writer = os.pipe()  # The limit would apply to a log file too.
    lab.gharial("record", *daemon.target, "--", "true", status=1, stderr=writer,
                wrapper=["prlimit", "--fsize=20"])
    os.close(writer)
    with open(reader) as errors:
        (line,) = errors.read().splitlines()
    assert "cannot write capture-001.gcap" in line
    assert not list(lab.folder.glob("*.gcap"))


@pytest.mark.parametrize("remote", [True, False])
def test_killed_host_leaves_a_capture_and_frees_the_board(lab, daemon, remote):
    target = daemon.target if remote else []
    recording = start_busy_recording(lab, *target)
    recording.process.kill()
    assert lab.health(recording.capture)["capture_cut"]
    assert lab.report(recording.capture)[0]["function"] == "sixty"
    wait_until(lambda: lab.running() == [daemon.process.pid], "the command to end")
    lab.record(*target, "--", "true")


def test_killed_board_leaves_a_capture_with_its_names(lab, daemon):
    recording = start_busy_recording(lab, *daemon.target)
    daemon.process.kill()
    capture = recording.wait(1)
    line = recording.process.stderr.splitlines()[-1]
    assert f"lost gatord on {daemon.address}" in line and f"{capture} is kept" in line
    wait_until(lambda: not lab.running(), "the worker and the command to end")

    lab.workload("split").unlink()
    elsewhere = {"XDG_CACHE_HOME": lab.new_path("cache")}
    assert lab.health(capture)["capture_cut"]
    assert lab.report(capture, env=elsewhere)[0]["function"] == "sixty"


def test_second_interrupt_gives_up_on_a_frozen_board(lab, daemon):
    recording = start_busy_recording(lab, *daemon.target)
    (worker,) = children(daemon.process.pid)
    os.kill(worker, signal.SIGSTOP)
    recording.process.send_signal(signal.SIGINT)
    recording.process.wait_for_line("gharial: stopping")
    time.sleep(0.5)  # Signals that come together count as one.
    recording.process.stop(status=1)
    os.kill(worker, signal.SIGCONT)
    assert "gave up waiting" in recording.process.stderr
    assert lab.health(recording.capture)["capture_cut"]
