"""Regions of a real program whose slow frames have known causes: tests/workloads/frames.c."""

import csv

import pytest
from pytest import approx

from harness import Lab, require_perf, require_root
from harness.waiting import STATES, by_name, total

FRAMES = 100
DELAY_NS = 60_000_000
OWN_CODE, LOCK, RIVAL = 20, 50, 80
DURING = ("--during", "frame")


class Scene:
    def __init__(self, lab, *flags, **options):
        recording = lab.start_record(*flags, "--", lab.workload("frames"), **options)
        self.lab, self.capture = lab, recording.wait()
        self.clocked = [[int(word) for word in line.split()]
                        for line in recording.process.stdout.split("\n") if line[:1].isdigit()]

    def rows(self, view, *args):
        return self.lab.report(self.capture, view, *args)

    def run(self, *args, **options):
        return self.lab.gharial("report", self.capture, *args, **options)

    def frames(self):
        return [row for row in self.rows("instances") if row["name"] == "frame"]

    def parts(self, instance, state=None):
        rows = self.rows("regions", *DURING, "--instance", instance)
        assert total(rows, "part_ns") == rows[0]["duration_ns"]
        return [row for row in rows if state in (None, row["state"])]

    def explain(self, instance):
        return self.run("--view", "regions", *DURING, "--instance", instance, "--top", 0)


@pytest.fixture(scope="module")
def scene():
    require_perf()
    require_root()
    lab = Lab()
    try:
        yield Scene(lab, "--off-cpu", "--rate", "high")
    finally:
        lab.close()


def test_durations_agree_with_the_programs_clock(scene):
    frames = scene.frames()
    assert [row["instance"] for row in frames] == list(range(1, FRAMES + 1))
    for row, (inside_ns, outside_ns) in zip(frames, scene.clocked):
        assert 0.999 * inside_ns - 2000 <= row["duration_ns"] <= 1.001 * outside_ns + 2000

    regions = by_name(scene.rows("regions"))
    assert {name: row["count"] for name, row in regions.items()} == dict.fromkeys(
        ("frame", "draw", "busy"), FRAMES)
    frame, ranked = regions["frame"], sorted(row["duration_ns"] for row in frames)
    assert (frame["median_ns"], frame["p99_ns"], frame["max_ns"]) == (
        ranked[49], ranked[98], ranked[99])
    assert frame["total_ns"] == sum(ranked) == sum(
        frame[f"{state}_ns"] for state in ("running", "runnable", "blocked", "unknown"))
    slowest = scene.parts("slowest")[0]
    assert (slowest["instance"], slowest["duration_ns"]) == (frame["slowest_instance"], ranked[99])


def test_markers_make_regions(scene):
    assert by_name(scene.rows("regions", "--span", "vsync", "shown"))["vsync..shown"][
        "count"] == FRAMES
    assert by_name(scene.rows("regions", "--span", "vsync", "vsync"))["vsync..vsync"][
        "count"] == FRAMES - 1


def test_it_names_the_slow_function(scene):
    part = scene.parts(OWN_CODE, "running")[0]
    assert part["function"] == "rebuild_index" and part["part_ns"] > DELAY_NS / 2
    assert "in rebuild_index" in scene.explain(OWN_CODE).stdout


def test_it_names_the_lock_and_its_holder(scene):
    part = scene.parts(LOCK, "blocked")[0]
    assert (part["function"], part["woken_by"], part["other"]) == (
        "fetch_asset", "thread", "loader")
    assert "mutex_lock" in part["callee"] and part["part_ns"] > DELAY_NS / 4
    assert (f"in fetch_asset (frames.c:{part['line']}), woken by loader {part['other_tid']}"
            in scene.explain(LOCK).stdout)


def test_it_names_the_rival(scene):
    (part,) = (row for row in scene.parts(RIVAL, "runnable") if row["other"] == "rival")
    assert part["other_pid"] != part["pid"] and part["part_ns"] > DELAY_NS / 2
    assert f"rival {part['other_tid']} ran instead" in scene.explain(RIVAL).stdout
    table = scene.run("--view", "regions", *DURING, "--instance", RIVAL, "--format", "csv").stdout
    assert table.startswith("part_ns,state,")
    assert sum(int(row["part_ns"]) for row in csv.DictReader(table.splitlines())) == (
        part["duration_ns"])


@pytest.mark.parametrize("region", [DURING, ("--during", "busy"), ("--span", "vsync", "shown")])
def test_samples_are_limited(scene, region):
    def sampled(*args):
        return {name for stack in scene.lab.folded(scene.capture, *args) for name in stack}

    assert {"draw", "between_frames", "rival"} <= sampled()
    assert sampled(*region) & {"draw", "between_frames", "rival"} == {"draw"}
    assert "rival" in sampled(*region, "--all-threads")
    assert "rebuild_index" in sampled(*region, "--instance", OWN_CODE)
    assert "rebuild_index" not in sampled(*region, "--instance", OWN_CODE + 1)
    assert "fetch_asset" in sampled(*region, "--event", "off-cpu", "--instance", LOCK)
    assert "fetch_asset" not in sampled(*region, "--event", "off-cpu", "--instance", RIVAL)


@pytest.mark.parametrize("view", ["functions", "lines", "tree", "processes", "threads", "waits",
                                  "states", "schedule", "cores"])
def test_an_instance_is_its_thread_and_its_time(scene, view):
    frame = scene.frames()[LOCK - 1]
    by_hand = ("--tid", frame["tid"], "--from", f"{frame['time_ns']}ns",
               "--to", f"{frame['time_ns'] + frame['duration_ns']}ns")
    rows = scene.rows(view, *DURING, "--instance", LOCK)
    assert rows and rows == scene.rows(view, *by_hand) != scene.rows(view)


def test_many_windows_clip(scene):
    frame = by_name(scene.rows("regions"))["frame"]
    (states,) = scene.rows("states", *DURING)
    assert states["lifetime_ns"] == sum(states[state] or 0 for state in STATES) == frame["total_ns"]
    assert total(scene.rows("waits", *DURING), "total_ns") == (
        frame["runnable_ns"] + frame["blocked_ns"])
    for view, column in (("schedule", "duration_ns"), ("cores", "running_ns")):
        assert total(scene.rows(view, *DURING), column) == approx(frame["running_ns"], rel=0.01)
    texts = {row["text"] for row in scene.rows("log", *DURING)}
    assert "draw" in texts and not texts & {"vsync", "shown"}
    assert scene.lab.health(scene.capture, *DURING)["samples"] == total(
        scene.rows("functions", *DURING), "self")


@pytest.mark.parametrize("args, status, message", [
    (("--during", "Frame"), 1, "names match exactly, and the capture has 'frame'"),
    (("--during", "vsync"), 1, "is a marker, not a region; --span"),
    (("--span", "vsync", "--", "-x"), 1, "no marker '-x'"),
    ((*DURING, "--instance", FRAMES + 1), 1, f"which has {FRAMES}"),
    ((*DURING, "--process", "rival"), 1, "add --all-threads"),
    ((*DURING, "--instance", 0), 2, "from 1, or slowest"),
    ((*DURING, "--span", "a", "b"), 2, "give one"),
    ((*DURING, *DURING), 2, "given twice"),
    (("--span", "vsync", "--top", 1), 2, "needs two markers"),
    (("--instance", 1), 2, "needs a region"),
    (("--all-threads",), 2, "needs a region"),
    (("--view", "regions", "--cpu", 0), 2, "leave out --cpu"),
])
def test_mistakes_are_named(scene, args, status, message):
    assert message in scene.run(*args, status=status).stderr


def test_without_wakeups_it_says_what_it_lacks(lab):
    require_perf()
    scene = Scene(lab, env={"GHARIAL_WITHOUT": "sched-tracepoints"})
    part = scene.parts(LOCK, "waiting")[0]
    assert part["blocked_ns"] is None and part["other"] is None and part["part_ns"] > DELAY_NS / 4
    notes = scene.explain(LOCK).stderr
    assert "wakers and run-queue latency are not counted" in notes and "--off-cpu" in notes
