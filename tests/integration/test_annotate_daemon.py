"""The daemon's side of annotations: hostile programs, its clock, large images and definitions."""

import hashlib
import os
import platform
import re
from pathlib import Path

import pytest

from harness import require, require_perf, wait_until
from harness.paths import GATORD
from harness.reader import Capture

NOBODY = 65534
CLOCKSOURCE = Path("/sys/devices/system/clocksource/clocksource0/current_clocksource")


@pytest.mark.parametrize("attack, uid", [
    *((attack, NOBODY) for attack in ("scribble", "impersonate", "parcels", "linger",
                                      "definitions", "rings", "connections")),
    ("definitions", 0)])
def test_a_hostile_program_costs_an_honest_one_nothing(lab, attack, uid):
    require(os.geteuid() == 0, "root")
    require_perf()
    recording = lab.start_local_record("-A", lab.workload("hostile"), attack, uid)
    capture = recording.wait()
    pid = int(re.search(r"honest (\d+)", recording.process.stdout)[1])
    log, health = lab.report(capture, "log"), lab.health(capture)

    honest = [row for row in log if row["pid"] == pid]
    assert sorted(row["text"] for row in honest) == sorted(
        f"{name} {number}" for name in "abcd" for number in range(500))
    assert len({(row["tid"], row["text"][0]) for row in honest}) == 4
    assert health["samples"] > 0 and health["lost_samples"] == 0
    if attack == "impersonate":
        assert len(log) > len(honest)
    else:
        assert len(log) == len(honest)
    if attack == "parcels":
        assert health["lost_annotations"] == 8
    if attack == "scribble":
        assert (health["lost_annotations"] or 0) < 2 ** 40
    if attack == "connections":
        assert f"the user {NOBODY} flooded the socket" in recording.process.stderr


@pytest.mark.parametrize("without", ["", "counter-time"])
def test_a_marker_lies_between_two_readings_of_the_clock(lab, without):
    program = lab.workload("annotator")
    recording = lab.start_local_record("-A", program, "clock", env={"GHARIAL_WITHOUT": without})
    capture = Capture(recording.wait())
    brackets = re.findall(r"^(\d+) (\d+)$", recording.process.stdout, re.M)
    times = [row.time for epoch in capture.epochs for row in epoch.annotations]
    assert len(times) == len(brackets) == 300 and times == sorted(times)
    for time, (before, after) in zip(times, brackets):
        assert int(before) - 1000 <= time <= int(after) + 1000
    if without or CLOCKSOURCE.read_text() == "tsc\n":
        assert capture.properties["annotation_clock"] == ("kernel" if without else "counter")


def test_the_counter_is_given_up_when_the_clocksource_changes(lab):
    require(os.geteuid() == 0 and platform.machine() == "x86_64", "root on x86-64")
    source = lab.folder / "clocksource"
    source.write_text("tsc\n")
    wrapper = ["unshare", "--mount", "sh", "-c",
               f'mount --bind {source} {CLOCKSOURCE} && exec "$@"', "sh"]
    recording = lab.start_local_record("-A", lab.workload("annotator"), "tick", wrapper=wrapper)
    recording.process.wait_for_line("ticking")
    source.write_text("hpet\n")
    wait_until(lambda: any(finding.code == "annotation-clock"
                           for epoch in Capture(recording.capture).epochs
                           for finding in epoch.findings), "the finding", interval=0.1)
    capture = Capture(recording.stop())
    assert capture.properties["annotation_clock"] == "counter"
    times = [row.time for epoch in capture.epochs for row in epoch.annotations]
    assert times and times == sorted(set(times))
    assert not [loss for epoch in capture.epochs for loss in epoch.losses if loss.subject == 2]


def test_the_largest_images_arrive_whole_over_tls(lab, daemon):
    image = lab.folder / "image"
    image.write_bytes(os.urandom(16 << 20))
    image.chmod(0o644)
    program = lab.workload("annotator")
    capture = lab.record(*daemon.target, "--", program, "images", image)
    health = lab.health(capture)
    assert health["lost_annotations"] == health["lost_samples"] == 0
    pieces = [row for epoch in Capture(capture).epochs for row in epoch.visuals]
    for number, expected in (1, bytes(16 << 20)), (2, image.read_bytes()):
        data = b"".join(row.data.encode(errors="surrogateescape")
                        for row in pieces if row.visual == number)
        assert hashlib.sha256(data).digest() == hashlib.sha256(expected).digest()


def test_definitions_hold_in_each_epoch_for_a_child_and_for_earlier_values(lab):
    program = lab.workload("annotator")
    epochs = Capture(lab.record_locally("-A", program, "definitions")).epochs
    with_texts = [epoch for epoch in epochs if epoch.annotations]
    assert len(with_texts) > 1
    assert all("steps" in [label.name for label in epoch.labels] for epoch in with_texts)
    values = [row for epoch in epochs for row in epoch.values
              if epoch.counters[row.counter].name == "Queue/Depth"]
    assert {row.value // 2 for row in values} == {7, 8, 9}  # in zigzag form
    assert len({row.process for row in values}) == 2


def test_received_and_lost_add_up_in_a_stream_of_distinct_texts(lab):
    capture = Capture(lab.record_locally("-A", lab.workload("annotator"), "stream", 50000))
    numbers = [int(epoch.strings[row.text].text.split()[1])
               for epoch in capture.epochs for row in epoch.annotations]
    lost = sum(row.count for epoch in capture.epochs for row in epoch.losses if row.subject == 2)
    assert numbers == sorted(set(numbers)) and len(numbers) + lost == 50000


def test_a_mark_is_taken_from_the_followed_user_and_not_from_a_stranger(lab):
    require(os.geteuid() == 0, "root")

    def become(uid):
        return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]

    followed = lab.start(*become(NOBODY), "sh", "-c", "echo ready; exec sleep 1000")
    followed.wait_for_line("ready")
    recording = lab.start_local_record("-r", 0, "-i", followed.pid)
    sender = lab.reachable(GATORD, "sender")
    lab.run(*become(NOBODY - 1), sender, "--mark", "stranger", status=None)
    owner = lab.run(*become(NOBODY), sender, "--mark", "owner")
    log = lab.report(recording.stop(), "log")
    assert [(row["text"], row["pid"]) for row in log] == [("owner", owner.pid)]
