"""What gatord makes of the bytes that Arm's library sends, and of bytes that it never would."""

import pytest

from harness import ROOT, wait_until
from harness.legacy import LIGHT, Island, legacy_findings, tell, texts

SAMPLES = ROOT / "tests/integration/arm_annotate"


@pytest.fixture
def island(lab):
    return Island(lab)


def essence(lab, capture):
    """All that the views say, but for who spoke and when."""
    def rows(view, *varying):
        return [{key: cell for key, cell in row.items() if key not in varying}
                for row in lab.report(capture, view)]

    who = ("pid", "tid", "process")
    jobs = lab.report(capture, "jobs")
    return {
        "log": rows("log", "time_ns", "duration_ns", "name", *who),
        "jobs": rows("jobs", "start_ns", "end_ns", *who),
        "starts": [job["start_ns"] - jobs[0]["start_ns"] for job in jobs],
        "counters": {row["counter"]: row["sum"] if "Pushed" in row["counter"] else row["max"]
                     for row in lab.report(capture, "counters") if "Queue" in row["counter"]},
        "lost": lab.health(capture)["lost_annotations"],
    }


def test_recordings_of_arms_library_match_our_own(lab, island):
    program = lab.compile(SAMPLES / "every_macro.c", annotate=True)
    ours = essence(lab, lab.record_locally(*LIGHT, "-A", program))
    assert (len(ours["log"]) >= 9, ours["starts"], ours["lost"]) == (True, [0, 1000, 3000], 0)
    assert ours["counters"] == {"Queue/Pushed": 3_000_000_000, "Queue/Fill": 0.25}

    # Each byte waits until the one before it has been read.
    trickle = """
        import fcntl, termios
        for byte in recording:
            data.send(bytes([byte]))
            while any(fcntl.ioctl(data, termios.TIOCOUTQ, bytes(4))):
                time.sleep(0.0002)"""
    for version, sending in ((4, "data.sendall(recording)"), (5, "data.sendall(recording)"),
                             (4, trickle), (5, trickle)):
        capture, _ = island.record(f"""
        recording = open("{SAMPLES}/every_macro.v{version}.bin", "rb").read()
        data = connect()
        {sending}""")
        assert essence(lab, capture) == ours, (version, sending)


def test_versions(lab, island):
    capture, _ = island.record("""
        for version in (3, 4, 5):
            speak(counter(version, "Version", version), value(version, -2), marker(f"v{version}"),
                  version=version)
        speak(marker("from the future"), version=6)""")
    assert sorted(texts(lab, capture)) == ["v3", "v4", "v5"]
    levels = {row["counter"]: row["max"] for row in lab.report(capture, "counters")}
    assert [levels[f"Version/{version}"] for version in (3, 4, 5)] == [2**32 - 2, 2**32 - 2, -2]
    assert lab.health(capture)["lost_annotations"] == 1
    (finding,) = legacy_findings(lab, capture)
    assert "version 6" in finding["message"]


def test_activities(lab, island):
    capture, _ = island.record("""
        data = speak(activity(1, 2, os.getpid()), counter(1, "Engine", "State", ["warm", "hot"]))
        time.sleep(0.01)
        data.sendall(activity(1, 0, -1))""")
    busy, idle = (row for row in lab.report(capture, "series") if row["counter"] == "Engine/State")
    assert (busy["state"], busy["tid"]) == ("hot", busy["pid"])
    assert (idle["state"], idle["tid"]) == ("idle", None)
    assert lab.health(capture)["lost_annotations"] == 0


def test_sizes_and_unknown_types(lab, island):
    capture, _ = island.record("""
        speak(visual("largest", b"GIF89a".ljust(16 << 20)), message(0x7f, bytes(100_000)),
              visual("a byte more", bytes((16 << 20) + 1)), visual("far more", bytes(17 << 20)),
              marker("x" * 32768), marker("y" * 32769), text(0, "z" * 100_000), message(0, b""),
              marker("still heard"))""")
    image, longest, last = lab.report(capture, "log")
    assert (image["text"], image["image_size"]) == ("largest", 16 << 20)
    assert (longest["text"], last["text"]) == ("x" * 32768, "still heard")
    assert lab.health(capture)["lost_annotations"] == 4


def test_times_outside_the_capture_keep_their_order(lab, island):
    capture, _ = island.record("""
        speak(marker("a", 1000), marker("b", 2000), marker("c"), marker("d", 2**62),
              marker("e", -1), marker("f"))""")
    log = lab.report(capture, "log")
    times = [row["time_ns"] for row in log]
    assert [row["text"] for row in log] == list("abcdef")
    assert times[:2] == [0, 1] and times == sorted(set(times)) and times[-1] < 600e9


def test_the_kernel_says_who_speaks(lab, island):
    capture, process = island.record("""
        def honest():
            say(os.getpid(), threading.get_native_id())
            speak(marker("honest"))
        in_thread(honest)
        speak(marker("false pid"), pid=1, tid=1)
        speak(text(7, "false tid"), tid=os.getppid())
        speak(text(7, "no such tid"), tid=2**31)
        speak(text(7, "main"))""")
    pid, tid = map(int, process.stdout.split())
    log = {row["text"]: row for row in lab.report(capture, "log")}
    assert {words: (row["pid"], row["tid"]) for words, row in log.items()} == {
        "honest": (pid, tid), "false pid": (pid, pid), "false tid": (pid, pid),
        "no such tid": (pid, pid), "main": (pid, pid)}
    channels = {log[words]["channel"] for words in ("false tid", "no such tid", "main")}
    assert len(channels) == 3 and log["main"]["channel"] == 7


def test_a_program_in_a_pid_namespace(lab, island):
    program = island.program("""
        def work():
            say(os.readlink("/proc/thread-self"), os.getpid())
            data = speak(marker("inside"))
            data.shutdown(socket.SHUT_WR)
            data.recv(1)  # Its ids can be translated only while it lives.
        in_thread(work)""")
    recording = island.start_record("--", "unshare", "--pid", "--fork", *program)
    (row,) = lab.report(recording.wait(), "log")
    assert recording.process.stdout == f"{row['pid']}/task/{row['tid']} 1\n"


def test_a_bad_stream_costs_only_its_connection(lab, island):
    capture, _ = island.record("""
        honest = speak(marker("before"))
        for bad in (message(6, b"\\x80" * 11), message(5, packed(now()) + b"no end"),
                    message(12, packed(1, 1, 1, now(), 5) + bytes(4) + packed(-1, 2**31 - 1))):
            # More follows than the socket holds, so this fails or hangs unless it is all read.
            speak(marker("fine"), bad, marker("unheard") * 20_000).close()
        connect().sendall(b"GET / HTTP/1.1\\r\\nHost: board\\r\\n")
        speak(marker("cut off")[:-1]).close()
        speak().close()
        connect().close()
        honest.sendall(marker("after"))""")
    assert texts(lab, capture) == ["before", "fine", "fine", "fine", "after"]
    assert lab.health(capture)["lost_annotations"] == 5


def test_strangers_are_read_and_left_out(lab, island):
    followed = island.start("input(); speak(marker('followed')); say('sent'); input()")
    recording = island.start_record("--pid", followed.pid)
    island.start("speak(marker('stranger') * 200_000, message(6, b''), bytes(1 << 20))").wait()
    tell(followed, "")
    followed.wait_for_line("sent")
    capture = recording.stop()
    assert texts(lab, capture) == ["followed"]
    assert lab.health(capture)["lost_annotations"] == 0


def test_floods_cost_only_the_flooder(lab, island):
    honest = island.start("""
        input()
        library = Library()
        for number in range(2000):
            library.send(marker(str(number)))
        speak(visual("image", bytes(1 << 20)))
        say("sent")
        input()""")
    flooder = island.start("""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
        input()
        loud = speak()
        held = [connect(PARENT) for _ in range(1500)]
        for _ in range(1500):
            try:
                held.append(speak(struct.pack("<BI", 5, 16 << 20)))
            except OSError:
                pass
        say("flooding")
        while True:
            loud.sendall(message(0x7f, b"") * 10_000)""", user=65534)
    recording = lab.start_local_record(*LIGHT, "-i", f"{honest.pid},{flooder.pid}",
                                       **island.options)
    tell(flooder, "")
    flooder.wait_for_line("flooding")
    tell(honest, "")
    honest.wait_for_line("sent")
    wait_until(lambda: "image" in texts(lab, recording.capture), "the image", interval=0.1)
    held = lab.run("ls", "-l", f"/proc/{recording.process.pid}/fd", status=None).stdout
    assert 256 < held.count("socket:") < 2100
    capture = recording.stop()
    assert texts(lab, capture) == [*map(str, range(2000)), "image"]
    assert honest.stdout.count("parent") == 1
    assert lab.health(capture)["lost_annotations"] >= 100
