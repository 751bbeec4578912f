"""A capture file stands alone, and keeps what it has when its writer meets trouble."""

import shutil

import pytest

from harness import require_namespaces, require_perf, require_root, wait_until
from harness.profile import (FAST, FAST_LOCALLY, assert_hot, from_main, self_samples,
                             stacks_ending_in, wait_for_samples)
from harness.reader import Capture


@pytest.fixture(autouse=True)
def needs_perf():
    require_perf()


@pytest.mark.parametrize("writer", ["record", "gatord"])
def test_a_capture_opens_with_names_without_its_binary_or_a_cache(lab, daemon, writer):
    program = lab.workload("split")
    if writer == "record":
        capture = lab.record(*daemon.target, *FAST, "--", program, 0.2)
    else:
        capture = lab.record_locally(*FAST_LOCALLY, "-A", program, 0.2)
    daemon.process.end()
    program.unlink()
    shutil.rmtree(lab.home)

    assert_hot(self_samples(lab, capture), "sixty", 0.6 * 0.2)
    stacks = stacks_ending_in(lab.folded(capture), "thirty")
    assert from_main(max(stacks, key=stacks.get)) == (
        "main", "run_round", "outer", "inner", "thirty")


def test_gatord_does_not_overwrite_a_file_without_force(lab):
    path, command = lab.folder / "precious.gcap", ["-A", lab.workload("busy"), 0]
    path.write_text("precious")

    assert "--force" in lab.gatord("-o", path, *command, status=1).stderr
    assert path.read_text() == "precious"
    lab.gatord("-o", path, "--force", *command)
    assert not lab.health(path)["capture_cut"]


@pytest.mark.parametrize("existed", [False, True])
def test_gatords_file_is_for_the_caller_of_sudo_alone(lab, existed):
    require_root()
    path = lab.folder / "private.gcap"
    if existed:
        path.touch(0o644)
    lab.gatord("-o", path, "--force", "-A", "true", env={"SUDO_UID": 1, "SUDO_GID": 1})
    assert (path.stat().st_uid, path.stat().st_mode & 0o777) == (1, 0o600)


def test_gatord_on_a_full_disk_says_so_and_keeps_what_it_wrote(lab):
    require_namespaces()
    disk = lab.folder / "disk"
    disk.mkdir()
    on_a_small_disk = ["unshare", "--mount", "sh", "-c", """
        mount -t tmpfs -o size=16k none disk || exit
        "$@"
        status=$?
        cp disk/full.gcap .
        exit $status""", "sh"]
    recording = lab.start_local_record(*FAST_LOCALLY, "-A", lab.workload("call_paths"), 1000,
                                       capture=disk / "full.gcap", wrapper=on_a_small_disk)
    recording.wait(status=1)

    [complaint] = [line for line in recording.process.stderr.splitlines() if "No space" in line]
    assert "full.gcap" in complaint and "; " in complaint
    wait_until(lambda: not lab.running(), "the command's end")
    kept = lab.folder / "full.gcap"
    health = lab.health(kept)
    assert health["capture_cut"] and health["samples"] == len(Capture(kept).samples) > 0


def test_a_capture_cut_by_killing_gatord_opens_up_to_its_last_frame(lab):
    program = lab.workload("busy")
    recording = lab.start_local_record(*FAST_LOCALLY, "-A", program, 1000)
    wait_for_samples(recording, 0.2, name="busy")
    recording.process.kill()
    wait_until(lambda: not lab.running(), "the command to end with gatord")

    capture = recording.capture
    health = lab.health(capture)
    assert health["capture_cut"] and health["samples"] == len(Capture(capture).samples)
    assert "cut" in lab.gharial("report", capture).stderr
    assert_hot(self_samples(lab, capture, "--image", program), "busy", 0.2)
