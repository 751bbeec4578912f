"""Samples get the names of the code that ran, whatever its path leads to by now."""

import pytest

from harness import require_namespaces, require_perf, require_root
from harness.profile import (FAST, assert_hot, compile_busy, run_to_end, self_samples,
                             start_waiting, wait_for_samples)

SECONDS = 0.1


@pytest.fixture
def program(lab):
    require_perf()
    return compile_busy(lab, "version_one", name="app")


@pytest.fixture
def replacement(lab):
    return compile_busy(lab, "version_two")


def assert_only(counts, version):
    assert_hot(counts, version, SECONDS)
    assert [name for name in counts if name.startswith("version_")] == [version]


@pytest.mark.parametrize("user", ["root", "nobody"])
@pytest.mark.parametrize("fate", ["replaced", "deleted"])
def test_a_binary_that_is_gone_from_its_path(lab, program, replacement, fate, user):
    require_root()
    workload = start_waiting(lab, program, SECONDS, user=user)
    if fate == "replaced":
        replacement.rename(program)
    else:
        program.unlink()
    recording = lab.start_record(*FAST, "--pid", workload.pid, user=user)
    run_to_end(workload)

    assert_only(self_samples(lab, recording.wait()), "version_one")


def test_two_versions_at_one_path_in_one_capture(lab, daemon, program, replacement):
    old = start_waiting(lab, program, SECONDS)
    replacement.rename(program)
    new = start_waiting(lab, program, SECONDS)
    recording = lab.start_record(*daemon.target, *FAST, "--pid", f"{old.pid},{new.pid}")
    run_to_end(old)
    run_to_end(new)
    capture = recording.wait()

    assert_only(self_samples(lab, capture, "--pid", old.pid), "version_one")
    assert_only(self_samples(lab, capture, "--pid", new.pid), "version_two")


def test_a_host_file_with_another_build_id_is_refused_visibly(lab, program, replacement):
    capture = lab.record(*FAST, "--", program, SECONDS)
    replacement.rename(program)

    report = lab.gharial("report", capture, "--image", program)
    assert "version_one" in report.stdout and "version_two" not in report.stdout
    assert str(program) in report.stderr and "build ID" in report.stderr


@pytest.mark.parametrize("when", ["before", "during"])
def test_a_path_is_resolved_in_the_mount_namespace_of_its_process(lab, program, replacement, when):
    require_namespaces()
    bind = f'mount --bind {replacement} {program} && exec "$@"'
    wrapper = ["unshare", "--mount", "sh", "-c", bind, "sh"]
    if when == "before":
        workload = start_waiting(lab, program, SECONDS, wrapper=wrapper)
        recording = lab.start_record(*FAST, "--pid", workload.pid)
        run_to_end(workload)
        capture = recording.wait()
    else:
        recording = lab.start_record(*FAST, "--", *wrapper, program, 1000)
        wait_for_samples(recording, SECONDS, name=program.name)
        capture = recording.stop()

    assert_only(self_samples(lab, capture, "--process", program.name), "version_two")
