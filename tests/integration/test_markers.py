"""Markers, from a program's threads to the report's log. workloads/markers.c has the steps."""

import os
import re
import signal
from collections import defaultdict
from pathlib import Path

import pytest

from harness import is_running, require, require_namespaces, require_perf, wait_until
from harness.annotating import (assert_timed_within_calls, attach, await_pause, count_annotations,
                                raw_blocks, resume)
from harness.reader import Capture, read_block

LOST_ANNOTATIONS = 2  # a subject of losses


def texts(log):
    return [row["text"] for row in log]


def numbers_by_author(log):
    """From the markers that read "WHO NUMBER"."""
    numbers = defaultdict(list)
    for row in log:
        who, _, number = row["text"].partition(" ")
        if number:
            numbers[who].append(int(number))
    return numbers


def counts_by_author(output):
    return {who: int(count) for who, count in re.findall(r"^done (\S+) (\d+)$", output, re.M)}


def assert_complete(log, output):
    """All the numbered markers that the program says it set are there, in order."""
    expected = {who: list(range(count)) for who, count in counts_by_author(output).items() if count}
    assert expected and numbers_by_author(log) == expected


def rings_of(pid):
    return Path(f"/proc/{pid}/maps").read_text().count("memfd:gharial-ring")


@pytest.fixture
def markers(lab):
    return lab.workload("markers")


@pytest.fixture
def launch(lab):
    """Records a command, and gives its log and its output. Nothing may be lost."""
    def launch(*command, status=0, **options):
        recording = lab.start_local_record("-A", *command, **options)
        capture = recording.wait(status)
        assert lab.health(capture)["lost_annotations"] == 0
        return lab.report(capture, "log"), recording.process.stdout
    return launch


# Complete, in order and on time


def test_markers_from_several_threads_arrive_complete_and_in_order(lab, daemon, markers):
    recording = lab.start_record(*daemon.target, "--", markers, "threads", 4, 20000)
    capture = recording.wait()
    log = lab.report(capture, "log")

    assert_complete(log, recording.process.stdout)
    assert len(log) == 80000
    assert all(row["kind"] == "marker" and row["text"].split()[0] == str(row["tid"]) for row in log)
    assert len({row["pid"] for row in log}) == 1
    assert lab.health(capture)["lost_annotations"] == 0


def test_of_four_million_markers_each_is_received_once_or_counted_as_lost(lab, markers):
    capture = lab.record_locally("-r", 0, "-A", markers, "threads", 4, 1_000_000)
    received = count_annotations(capture)
    distinct_texts = sum(rows for rows, _ in raw_blocks(capture, "strings"))
    assert distinct_texts == received > 0
    assert received + sum(loss.count for loss in read_block(capture, "losses")
                          if loss.subject == LOST_ANNOTATIONS) == 4_000_000


def test_markers_are_on_the_clock_of_the_samples(lab, markers):
    require_perf()
    capture = lab.record_locally("-r", 5000, "-A", markers, "phases", 0.2)

    def phases_between(start, end):
        span = ["--from", f"marker:{start}", "--to", f"marker:{end}"]
        rows = lab.report(capture, "functions", *span)
        return {row["function"] for row in rows if row["self"] and "_phase" in row["function"]}

    assert phases_between("first", "second") == {"first_phase"}
    assert phases_between("second", "third") == {"second_phase"}


@pytest.mark.parametrize("without", [None, "counter-time"], ids=["counter", "clock"])
def test_a_marker_has_the_time_of_its_call(launch, markers, without):
    log, output = launch(markers, "times", 200, env={"GHARIAL_WITHOUT": without})
    assert_timed_within_calls(log, output, 200)


def test_a_commands_markers_need_no_perf(lab, launch, markers):
    log, output = launch("sh", "-c", f"{markers} mark a; exec {markers} mark b threads 2 10",
                         wrapper=[lab.workload("without_perf")])
    assert texts(log)[:2] == ["a", "b"] and log[0]["pid"] != log[1]["pid"]
    assert {row["name"] for row in log} == {"markers"}
    assert_complete(log, output)


def test_an_attached_programs_brief_children_need_no_perf(lab, markers):
    program = lab.start(markers, "wait", "forks", 5, 2, "wait")
    recording = attach(lab, program, wrapper=[lab.workload("without_perf")])
    recording.process.send_signal(signal.SIGSTOP)  # so that they are gone before it looks
    resume(program)
    recording.process.send_signal(signal.SIGCONT)
    assert_complete(lab.report(recording.stop(), "log"), program.stdout)


def test_text_arrives_whole_or_is_counted(lab, markers):
    longest = "x" * 32767 + "y"
    capture = lab.record_locally("-A", markers, "mark", longest, "mark", longest + "z", "mark", "é")
    assert texts(lab.report(capture, "log")) == [longest, "é"]
    assert lab.health(capture)["lost_annotations"] == 1


# Exit, fork and exec


@pytest.mark.parametrize("ending, status", [
    ([], 0), (["end", "_exit"], 0), (["end", 9], 4), (["end", 11], 4),
], ids=["return", "_exit", "SIGKILL", "SIGSEGV"])
def test_the_last_marker_outlives_the_program(launch, markers, ending, status):
    log, _ = launch(markers, "mark", "last words", *ending, status=status)
    assert texts(log) == ["last words"]


def test_children_forked_while_threads_mark_have_their_own_ids(launch, markers):
    log, output = launch(markers, "mark", "parent", "forks", 30, 50)
    assert_complete(log, output)
    parent, *others = log
    assert all(row["text"].split()[0] == str(row["tid"]) for row in others)
    children = [row for row in others if row["pid"] != parent["pid"]]
    assert len(children) == 30 * 50 and all(row["pid"] == row["tid"] for row in children)


def test_a_child_that_never_marks_exits(launch, markers):
    log, output = launch(markers, "forks", 5, 0)
    assert_complete(log, output)


def test_a_child_of_a_raw_clone_has_its_own_ids(launch, markers):
    log, output = launch(markers, "mark", "before", "clone", 3, "mark", "after")
    assert_complete(log, output)
    assert log[0]["pid"] == log[-1]["pid"] != log[1]["pid"]


def test_markers_go_on_after_exec(lab, launch, markers):
    log, _ = launch(markers, "mark", "old", "exec", lab.workload("markers", "next"), "mark", "new")
    assert texts(log) == ["old", "new"] and log[0]["pid"] == log[1]["pid"]


def test_short_threads_share_rings_but_not_ids(lab, markers):
    program = lab.start(markers, "wait", "churn", 500, 3, "wait")
    recording = attach(lab, program)
    resume(program)
    assert rings_of(program.pid) < 100
    log = lab.report(recording.stop(), "log")
    assert_complete(log, program.stdout)
    assert all(row["text"].split()[0] == str(row["tid"]) for row in log)


def test_the_daemon_lets_go_of_the_rings_of_ended_programs(lab, markers):
    script = f"for i in $(seq 20); do {markers} mark $i; done; exec {markers} wait"
    recording = lab.start_local_record("-r", 0, "-A", "sh", "-c", script)
    await_pause(recording.process)
    wait_until(lambda: rings_of(recording.process.pid) == 1, "all rings but the last to go")
    assert texts(lab.report(recording.stop(), "log")) == [str(i) for i in range(1, 21)]


# Never waiting, and counting what that costs


def test_a_stopped_daemon_holds_nobody_up_and_the_loss_is_exact(lab, markers):
    program = lab.start(markers, "wait", "threads", 2, 200000, "forks", 3, 10, "wait")
    recording = attach(lab, program)
    recording.process.send_signal(signal.SIGSTOP)
    resume(program)
    recording.process.send_signal(signal.SIGCONT)
    capture = recording.stop()

    log = lab.report(capture, "log")
    lost = lab.health(capture)["lost_annotations"]
    assert lost > 0 and len(log) + lost == sum(counts_by_author(program.stdout).values())
    assert all(numbers == sorted(set(numbers)) for numbers in numbers_by_author(log).values())


def test_a_signal_handler_may_mark_in_the_middle_of_a_marker(lab, markers):
    recording = lab.start_local_record("-r", 0, "-A", markers, "alarms", 200)
    capture = recording.wait()
    log = lab.report(capture, "log")
    sent = counts_by_author(recording.process.stdout)

    assert len(log) + lab.health(capture)["lost_annotations"] == sent["main"] + sent["alarm"]
    numbers = numbers_by_author(log)["main"]
    assert numbers == sorted(set(numbers))


def test_a_program_that_overwrites_its_ring_harms_only_itself(lab, markers):
    script = f"{markers} scribble 85; {markers} mark unharmed"
    capture = lab.record_locally("-A", "sh", "-c", script)
    assert texts(lab.report(capture, "log")) == ["unharmed"]
    assert any("annotations" in finding["message"] for finding in lab.health(capture)["findings"])


# Finding the capture


def test_a_running_program_is_in_each_capture_from_its_next_marker_on(lab, markers):
    steps = [word for text in "abcd" for word in ("mark", text, "wait")]
    program = lab.start(markers, *steps)
    first = attach(lab, program)
    resume(program, 1)
    first.stop()
    resume(program, 2)
    second = attach(lab, program)
    resume(program, 3)
    second.stop()
    assert texts(lab.report(first.capture, "log")) == ["b"]
    assert texts(lab.report(second.capture, "log")) == ["d"]


def test_a_program_whose_first_thread_has_exited_is_told_of_a_capture(lab):
    program = lab.start(lab.compile("""
        #include <pthread.h>
        #include "streamline_annotate.h"
        #include "workload.h"
        static void *mark(void *unused) {
            ANNOTATE_MARKER_STR("unheard");
            wait_for_go();
            ANNOTATE_MARKER_STR("heard");
            return unused;
        }
        int main(void) {
            pthread_t thread;
            ANNOTATE_SETUP;
            block_go();
            pthread_create(&thread, NULL, mark, NULL);
            pthread_exit(NULL);
        }""", "-O0", annotate=True))
    wait_until(lambda: not is_running(program.pid), "the first thread's exit")
    recording = attach(lab, program)
    program.send_signal(signal.SIGUSR1)
    assert texts(lab.report(recording.wait(), "log")) == ["heard"]


def test_a_program_outlives_a_killed_daemon_and_finds_the_next(lab, markers):
    program = lab.start(markers, "wait", "mark", "a", "wait", "mark", "b", "wait")
    doomed = attach(lab, program)
    resume(program, 1)
    doomed.process.kill()
    recording = attach(lab, program)
    resume(program, 2)
    assert texts(lab.report(recording.stop(), "log")) == ["b"]


def test_two_captures_of_one_program_both_get_everything(lab, markers):
    program = lab.start(markers, "wait", "threads", 2, 5000, "wait")
    stalled, lively = attach(lab, program), attach(lab, program)
    stalled.process.send_signal(signal.SIGSTOP)
    resume(program)
    assert_complete(lab.report(lively.stop(), "log"), program.stdout)
    stalled.process.send_signal(signal.SIGCONT)
    assert_complete(lab.report(stalled.stop(), "log"), program.stdout)


def test_a_capture_gets_only_the_programs_that_it_follows(lab, launch, markers):
    followed = lab.start(markers, "wait", "mark", "followed", "wait")
    recording = attach(lab, followed)
    launched, _ = launch(markers, "mark", "launched")
    lab.run(markers, "mark", "stranger")
    resume(followed)
    assert texts(launched) == ["launched"]
    assert texts(lab.report(recording.stop(), "log")) == ["followed"]


def test_a_command_that_loses_its_environment_is_still_heard(launch, markers):
    require_perf()
    log, _ = launch("env", "-u", "GHARIAL_ANNOTATE", markers, "mark", "found")
    assert texts(log) == ["found"]


@pytest.mark.parametrize("runtime", [{}, {"XDG_RUNTIME_DIR": None}], ids=["runtime", "fallback"])
def test_a_user_without_root_attaches_to_their_own_program(lab, markers, runtime):
    options = {"env": runtime, "user": "nobody" if os.geteuid() == 0 else None}
    program = lab.start(markers, "wait", "mark", "mine", "wait", **options)
    recording = attach(lab, program, **options)
    resume(program)
    assert texts(lab.report(recording.stop(), "log")) == ["mine"]


def test_root_hears_another_users_program_that_closed_its_descriptors(lab, markers):
    require_namespaces()  # which takes the same capability as /proc/PID/map_files
    program = lab.start(markers, "close", "wait", "mark", "a", "close", "mark", "b", "wait",
                        user="nobody")
    recording = attach(lab, program)
    resume(program)
    assert texts(lab.report(recording.stop(), "log")) == ["a", "b"]


def test_a_command_is_heard_where_no_folder_can_be_written(lab, launch, markers):
    require_namespaces()
    script = ('mount -t tmpfs -o ro none /run && mount --bind "$PWD" "$PWD" && cd "$PWD" && '
              'mount --rbind /tmp /tmp && mount -o remount,bind,ro /tmp && exec "$@"')
    log, output = launch("sh", "-c", f"echo $GHARIAL_ANNOTATE; {markers} mark heard",
                         wrapper=["unshare", "--mount", "sh", "-c", script, "sh"])
    assert ":@" in output and texts(log) == ["heard"]


@pytest.mark.parametrize("offset_s", [-5, 1000])
def test_markers_on_another_clock_are_not_lost_silently(lab, offset_s):
    require_namespaces()
    require(Path("/proc/self/ns/time").exists(), "needs time namespaces")
    capture = lab.record_locally("-r", 0, "-A", "unshare", "--time", f"--monotonic={offset_s}",
                                 "--fork", lab.workload("heartbeat"), 0,
                                 env={"GHARIAL_WITHOUT": "counter-time"})
    assert not lab.report(capture, "log")
    assert any(epoch.losses for epoch in Capture(capture).epochs)


def test_ids_in_a_pid_namespace_are_translated(lab, markers):
    require_namespaces()
    recording = lab.start_local_record("-A", "unshare", "--pid", "--fork", "--kill-child",
                                       markers, "mark", "main", "linger", 3, 1)
    await_pause(recording.process)

    def log_so_far():
        log = lab.report(recording.capture, "log")
        return log if len(log) == 4 else None

    log = wait_until(log_so_far, "the markers to reach the file")
    threads = {int(tid) for tid in os.listdir(f"/proc/{log[0]['pid']}/task")}
    assert {row["tid"] for row in log} == threads
    assert sorted(texts(log)) == ["2 0", "3 0", "4 0", "main"]
    os.kill(log[0]["pid"], signal.SIGUSR1)
    recording.wait()
