"""Files as counters: their syntax, the rules of trust, and files and regexes that misbehave."""

import os
import signal
from pathlib import Path

import pytest

from harness import require_namespaces, require_root, wait_until
from harness.polled import (asking_for, counter_rows, findings, problems, readings,
                            wait_for_level)

PID_MAX = "/proc/sys/kernel/pid_max"


def put(path, text):
    draft = path.with_suffix(".new")
    draft.write_text(text)
    draft.rename(path)
    return path


def readers(lab):
    return [pid for pid in lab.running()
            if Path(f"/proc/{pid}/comm").read_text() == "gatord-reader\n"]


def events_file(lab, *events):
    rows = "".join(f'<event title="Files" name="{number}" {event}/>'
                   for number, event in enumerate(events))
    return put(lab.new_path("events", ".xml"),
               f'<events><category name="Files">{rows}</category></events>')


def test_numbers_are_read_in_every_form(lab):
    cases = [("42\n", "", 42), ("  -7", "", -7), ("0x10\r\n", "", 16),
             ("0.52 0.58 1/9\n", "", 0.52), ("45500\n", ",unit:°C,scale:0.001", 45.5),
             ("a: 1\nb: 22 kB\n", "=^b: ([0-9]{1,3})", 22),
             ("x=3.25", "=x=([0-9.]+)", 3.25), ("up\n", "=^up$", 1), ("down\n", "=^up$", 0),
             ("-" * 9000 + "\nfar 5\n", "=far (.)", 5)]
    expected = {f"{put(lab.new_path('a,b:c'), text)}{rest}": value for text, rest, value in cases}
    rows = counter_rows(lab, lab.record(*asking_for("none", *expected), "--", "true"))
    assert {name: rows[name]["max"] for name in expected} == pytest.approx(expected)


def test_a_running_total_is_exact_across_a_wrap_and_a_reset(lab):
    path = put(lab.new_path("total"), str(2**32 - 10))
    total, level = "work", "level"
    recording = lab.start_record(*asking_for("none", f"{path},name:{total},delta",
                                             f"{path},name:{level}"), "--", "sleep", "infinity")
    wait_until(lambda: readings(recording.capture, total), "a first span")
    put(path, "90")
    wait_until(lambda: sum(readings(recording.capture, total)) == 100, "the wrap")
    put(path, "3")
    wait_for_level(recording, level, 3)
    count = len(readings(recording.capture, total))
    wait_until(lambda: len(readings(recording.capture, total)) > count, "a span after the reset")
    put(path, "8")
    wait_until(lambda: sum(readings(recording.capture, total)) == 105, "more growth")
    row = counter_rows(lab, recording.stop())[total]
    assert (row["sum"], row["title"]) == (105, "work")


def test_a_name_is_what_reports_warnings_and_formulas_use(lab):
    path = put(lab.new_path("text"), "a b 21")
    events = events_file(lab, 'counter="twice" formula="2 * $half"')
    capture = lab.record("--events-xml", events, *asking_for(
        "none", "twice", f"{path},name:half=a * b ([0-9]+)", "/sys/no/such,name:gone"),
        "--", "sleep", 0.2)
    assert {name: row["max"] for name, row in counter_rows(lab, capture).items()
            if name != "cpu-online"} == {"half": 21, "twice": 42, "gone": None}
    assert findings(lab, capture)["no-counter:gone"]["message"].startswith("gone is not counted")


@pytest.mark.parametrize("first", [f"{PID_MAX},name:memory-free,delta", "memory-free"])
def test_a_name_that_is_taken_is_an_error(lab, first):
    result = lab.gharial("record", *asking_for(first, f"{PID_MAX},name:memory-free"), "--", "true",
                         status=1)
    assert "two counters are named 'memory-free'" in result.stderr


def test_a_brief_command_is_counted_whole(lab):
    path = put(lab.new_path("total"), "1000")
    capture = lab.record("--counter", f"{path},delta", "--", "sh", "-c",
                         f"echo 1234 >new && mv new {path}")
    assert counter_rows(lab, capture)[f"{path},delta"]["sum"] == 234


def test_a_failure_in_mid_capture_is_a_gap_and_a_finding(lab):
    path = put(lab.new_path("level"), "1")
    recording = lab.start_record("--counter", path, "--", "sleep", "infinity")
    wait_for_level(recording, str(path), 1)
    path.unlink()
    wait_for_level(recording, str(path), None)
    put(path, "2")
    wait_for_level(recording, str(path), 2)
    assert any(str(path) in finding["message"] and "No such file" in finding["message"]
               for finding in findings(lab, recording.stop()).values())


def test_events_xml_has_gators_meaning(lab):
    path = put(lab.new_path("text"), "a 5\n" + "-" * 5000 + "b 6\n")
    regexes = {"group": ("a ([0-9])", 5), "match": ("a 5", 1), "none": ("c ([0-9])", 0),
               "far": ("b ([0-9])", 0)}
    events = events_file(lab, *(f'counter="filesystem_{name}" path="{path}" regex="{regex}"'
                                for name, (regex, _) in regexes.items()))
    capture = lab.record("--events-xml", events, "--counter", "filesystem_*", "--", "true")
    rows = counter_rows(lab, capture)
    for name, (_, value) in regexes.items():
        assert rows[f"filesystem_{name}"]["max"] == value, name


@pytest.mark.parametrize("rest, cause", [
    ("=(", "is malformed"), ("=", "a regex must follow"), (",scale:x", "wants a number"),
    (",name=x", "write name:VALUE"), (",name:a*", "wants up to")])
def test_a_malformed_request_is_an_error(lab, rest, cause):
    result = lab.gharial("record", "--counter", PID_MAX + rest, "--", "true", status=1)
    assert cause in result.stderr


def test_counters_that_are_missing_for_one_cause_share_a_warning(lab):
    names = [f"/sys/no/such,name:{name}" for name in "ab"] + ["/sys/nor/this,name:c"]
    stderr = lab.gharial("record", *asking_for(*names), "--", "true").stderr
    assert "warning: a, b are not counted: cannot read /sys/no/such: " in stderr
    assert "warning: c is not counted: cannot read /sys/nor/this: " in stderr


def test_what_cannot_be_read_says_why(lab):
    os.mkfifo(lab.folder / "fifo")
    causes = {"/sys/no/such": "No such file", "/proc/version": "no number",
              f"{lab.folder}/fifo": "not a regular file", "/dev/zero": "not a regular file"}
    missing = problems(lab.record(*asking_for(*causes), "--", "true"))
    for name, cause in causes.items():
        assert cause in missing[name]


def test_costly_regexes_spare_the_rest_and_leave_nothing_behind(lab):
    text = put(lab.new_path("text"), "a" * 60000)
    costly = [f"{text}=((((a{{999}}){{999}}){{999}}){{999}})", rf"{text}=(a*)*(a*)*\1\2b",
              f"{text}={'(' * 30000}a{')' * 30000}"]
    capture = lab.record(*asking_for(PID_MAX, *costly), "--", "sleep", 0.2)
    rows = counter_rows(lab, capture)
    assert rows[PID_MAX]["max"] == int(Path(PID_MAX).read_text())
    assert [rows[name]["max"] for name in costly] == [None] * 3
    assert any("too " in finding["message"] for finding in findings(lab, capture).values())
    wait_until(lambda: not lab.running(), "every process to end")


def test_a_reader_that_hangs_holds_up_nothing(lab):
    paths = [put(lab.new_path("level"), "1") for _ in range(2)]
    recording = lab.start_record(*asking_for("none", *paths), "--", "sleep", "infinity")
    for path in paths:
        wait_for_level(recording, str(path), 1)
    os.kill(readers(lab)[0], signal.SIGSTOP)
    for path in paths:
        put(path, "2")
    wait_until(lambda: {readings(recording.capture, str(path))[-1] for path in paths} == {None, 2},
               "a gap in one, and the other's new level")
    assert any("takes too long" in finding["message"]
               for finding in findings(lab, recording.stop()).values())
    wait_until(lambda: not lab.running(), "every process to end")


def test_readers_die_with_gatord(lab):
    sleeper = lab.start("sleep", "infinity")
    recording = lab.start_local_record("-C", PID_MAX, "-i", sleeper.pid)
    assert readers(lab)
    for reader in readers(lab):
        os.kill(reader, signal.SIGSTOP)
    recording.process.send_signal(signal.SIGKILL)
    wait_until(lambda: lab.running() == [sleeper.pid], "the reader's end")


def record_remotely(lab, daemon, *args, **options):
    return lab.gharial("record", *daemon.target, "-o", lab.new_path("capture", ".gcap"), "--pid",
                       os.getpid(), "--rate", "none", "--duration", 0.01, *args, **options)


def test_a_remote_host_reads_public_files(lab, daemon):
    names = [PID_MAX, "/sys/class/net/lo/mtu", "/sys/kernel/../class/net/lo/ifindex"]
    capture = lab.record(*daemon.target, *asking_for(*names, "/sys/no/such"), "--pid", os.getpid(),
                         "--duration", 0.1)
    rows = counter_rows(lab, capture)
    assert [rows[name]["max"] for name in names] == [int(Path(name).read_text()) for name in names]
    assert "No such file" in problems(capture)["/sys/no/such"]


def test_a_remote_host_reads_nothing_else(lab, daemon):
    own = put(lab.new_path("number"), "1")
    (lab.folder / "link").symlink_to(PID_MAX)
    pid = daemon.process.pid
    for path, reason in {
        own: "not under /sys or /proc",
        lab.folder / "link": "not under /sys or /proc",
        f"/proc/..{own}": "leads off",
        "/sys/../no/such": "leads off",
        f"/proc/self/root{own}": "belongs to a process",
        f"/proc/{pid}/oom_score": "belongs to a process",
        f"/proc/sys/../{pid}/oom_score": "belongs to a process",
        "/proc/thread-self/oom_score": "belongs to a process",
        "/proc/net/dev": "belongs to a process",
        "/proc/mounts": "belongs to a process",
        "/proc/sys/kernel/cad_pid": "not everyone may read",
        "/proc/tty/driver/serial": "not everyone may search",
        "/sys/class/net/lo": "not a regular file",
    }.items():
        stderr = record_remotely(lab, daemon, "--counter", path, status=1).stderr
        assert f"a remote host may not read {path}" in stderr and reason in stderr


def test_other_file_systems_under_sys_are_not_public(lab):
    require_namespaces()
    script = 'mount -t tmpfs none /sys/fs && echo 1 >/sys/fs/number && exec "$@"'
    daemon = lab.start_daemon(wrapper=["unshare", "--mount", "sh", "-c", script, "sh"])
    assert "leads off" in record_remotely(lab, daemon, "--counter", "/sys/fs/number",
                                          status=1).stderr


def test_a_remote_hosts_file_is_read_without_privilege(lab, daemon):
    require_root()
    recording = lab.start_record(*daemon.target, *asking_for("none", PID_MAX), "--pid",
                                 os.getpid(), "--rate", "none")
    reader, = readers(lab)
    status = Path(f"/proc/{reader}/status").read_text()
    recording.stop()
    assert "Uid:\t65534\t65534\t65534" in status and "CapPrm:\t0000000000000000" in status


def test_only_the_daemons_own_events_file_may_name_more(lab, daemon):
    events = events_file(lab, f'counter="filesystem_own" path="{put(lab.new_path("own"), "7")}"')
    sent = record_remotely(lab, daemon, "--events-xml", events, "--counter", "filesystem_own",
                           status=1)
    assert "a remote host may not read" in sent.stderr
    capture = lab.record(*lab.start_daemon("-E", events).target, "--counter", "filesystem_own",
                         "--pid", os.getpid(), "--duration", 0.1)
    assert counter_rows(lab, capture)["filesystem_own"]["max"] == 7
