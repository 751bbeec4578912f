"""A real program's texts, images, counters, activities and jobs, in reports and exports."""

import csv
import io
import os

import pytest

from harness import require_perf
from harness.lab import Lab

HOSTILE = "=../../x\x1b[2J\n"

PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "streamline_annotate.h"

#define HOSTILE "=../../x\033[2J\n"

static void show(const char *path)
{
    static char image[16 << 20];
    FILE *file = fopen(path, "rb");
    ANNOTATE_VISUAL(image, fread(image, 1, sizeof(image), file), HOSTILE);
    fclose(file);
}

static void count(void)
{
    const char *states[] = { "read", HOSTILE };
    const uint32_t colors[] = { ANNOTATE_RED, ANNOTATE_BLUE };
    ANNOTATE_DELTA_COUNTER(1, "Queue", "Pushed");
    ANNOTATE_ABSOLUTE_COUNTER_SCALE(2, "Queue", "Fill", 1000);
    ANNOTATE_ABSOLUTE_COUNTER(3, HOSTILE, "Large");
    gator_annotate_counter(4, "Pool", "Work", 0, ANNOTATE_ACTIVITY, ANNOTATE_AVERAGE, NULL, 1,
                           ANNOTATE_STACKED, ANNOTATE_BAR, 0, 0, 0, 2, states, colors, 2, 0, NULL);
    for (int i = 1; i <= 1000; i++)
        ANNOTATE_COUNTER_VALUE(1, i);
    ANNOTATE_COUNTER_VALUE_SCALE(2, 0.25, 1000);
    ANNOTATE_COUNTER_VALUE(3, INT64_MAX);
    for (uint32_t state = 1; state <= 3; state++) {
        gator_annotate_activity_switch(1, 4, state % 3, state == 1 ? syscall(SYS_gettid) : -1);
        usleep(1000);
    }
}

static void plan(void)
{
    uint64_t now = gator_get_time();
    CAM_JOB_STOP(42, 11, now + 7000);
    CAM_JOB_START(42, 11, HOSTILE, 2, now + 1000, ANNOTATE_COLOR_T1);
    CAM_JOB_SET_DEP(42, 11, now + 1000, 10);
    CAM_JOB(42, 10, "fetch", 2, now, 1000, ANNOTATE_CYAN);
    CAM_TRACK(42, 2, 1, HOSTILE);
    CAM_TRACK(42, 1, -1, "Workers");
    CAM_VIEW_NAME(42, HOSTILE);
}

int main(int argc, char **argv)
{
    ANNOTATE_SETUP;
    ANNOTATE_NAME_GROUP(1, "Pipeline");
    ANNOTATE_NAME_CHANNEL(7, 1, HOSTILE);
    for (int i = 1; i < argc; i++) {
        ANNOTATE_CHANNEL(7, argv[i]);
        show(argv[i]);
    }
    ANNOTATE_CHANNEL_END(7);
    count();
    plan();
    return 0;
}
"""

# By the name that the export is to give each.
IMAGES = {
    "image-000001.png": b"\x89PNG\r\n\x1a\n" + os.urandom(300_000),
    "image-000002.gif": b"GIF87a.",
    "image-000003.jpg": b"\xff\xd8\xff\xe0",
    "image-000004.bmp": b"BM" + bytes((16 << 20) - 2),
    "image-000005.tiff": b"MM\0*",
    "image-000006.bin": b"#!/bin/sh\n",
}


@pytest.fixture(scope="module")
def capture():
    require_perf()
    lab = Lab()
    try:
        inputs = [f"input-{number}" for number in range(len(IMAGES))]
        for name, content in zip(inputs, IMAGES.values()):
            (lab.folder / name).write_bytes(content)
        yield lab.record("--", lab.compile(PROGRAM, annotate=True), *inputs)
    finally:
        lab.close()


def export(lab, capture, *args, **options):
    return lab.gharial("export", capture, "--format", "images", *args, **options)


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_log_names_channels_and_describes_images(lab, capture):
    log = lab.report(capture, "log")
    assert [row["kind"] for row in log] == ["text", "visual"] * len(IMAGES) + ["text-end"]
    texts, visuals = log[::2], log[1::2]
    assert {(row["group_name"], row["channel_name"]) for row in texts} == {("Pipeline", HOSTILE)}
    for text, following in zip(texts, texts[1:]):
        assert text["duration_ns"] == following["time_ns"] - text["time_ns"]
    assert [row["image_size"] for row in visuals] == [len(data) for data in IMAGES.values()]
    assert [row["image_type"] for row in visuals] == "png gif jpeg bmp tiff unknown".split()
    assert lab.health(capture)["lost_annotations"] == 0


def test_images_are_exported_as_they_were_shown(lab, capture):
    listing = export(lab, capture, "-o", "new/folder").stdout
    assert listing.split() == [f"new/folder/{name}" for name in IMAGES]
    assert files_in(lab.folder / "new/folder") == IMAGES
    assert export(lab, capture, "-o", "one", "--during", "input-2").stdout == \
        "one/image-000003.jpg\n"
    assert "matches the filter" in export(lab, capture, "-o", "none", "--pid", 1).stderr
    assert sorted(os.listdir(lab.folder)) == ["new", "one"]


def test_an_export_of_images_overwrites_only_by_force(lab, capture):
    folder, precious = lab.folder / "out", lab.folder / "precious"
    folder.mkdir()
    precious.write_text("mine")
    (folder / "image-000005.tiff").symlink_to(precious)
    assert "give --force" in export(lab, capture, "-o", folder, status=1).stderr
    assert os.listdir(folder) == ["image-000005.tiff"]
    export(lab, capture, "-o", folder, "--force")
    assert files_in(folder) == IMAGES and precious.read_text() == "mine"
    assert "-o FOLDER" in export(lab, capture, status=2).stderr
    assert "precious" in export(lab, capture, "-o", precious, "--force", status=1).stderr


def test_counters_are_exact(lab, capture):
    pushed, fill, large = lab.report(capture, "counters", "--counter", "Pushed",
                                     "--counter", "Queue/Fill", "--counter", "Large")
    assert (pushed["sum"], fill["max"], large["max"]) == (500500, 0.25, 2**63 - 1)
    series = lab.report(capture, "series", "--counter", "Pushed")
    assert sum(row["value"] for row in series) == 500500


def test_an_activity_has_states_and_a_thread(lab, capture):
    series = lab.report(capture, "series", "--counter", "Work")
    assert [(row["cpu"], row["state"], row["tid"]) for row in series] == [
        (1, "read", series[0]["pid"]), (1, HOSTILE, None), (1, "idle", None)]
    _, *states = lab.report(capture, "counters", "--counter", "Work")
    assert {row["state"]: row["sum"] for row in states} == \
        {row["state"]: row["span_ns"] for row in series}


def test_jobs_are_joined(lab, capture):
    columns = "view track_path name duration_ns color dependencies".split()
    assert [[row[name] for name in columns] for row in lab.report(capture, "jobs")] == [
        [HOSTILE, f"Workers/{HOSTILE}", "fetch", 1000, "#00ffff", ""],
        [HOSTILE, f"Workers/{HOSTILE}", HOSTILE, 6000, "palette-1", "10"]]


@pytest.mark.parametrize("view", ["log", "jobs", "counters", "series"])
def test_names_stay_text(lab, capture, view):
    text, table = (lab.gharial("report", capture, "--view", view, "--top", 0, "--format",
                               form).stdout for form in ("text", "csv"))
    for output in text, table:
        assert r"x\x1b[2J\n" in output and "\x1b" not in output
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(table)) for cell in row)
