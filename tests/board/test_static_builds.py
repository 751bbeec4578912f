"""What scripts/build --target makes."""

import platform
import re

import pytest

from harness import BUILD, ROOT, require, require_perf, require_tools
from harness.profile import FAST_LOCALLY
from harness.split import assert_split

MAX_BYTES = 2_500_000


def static_gatord(abi):
    path = BUILD / abi / "bin/gatord"
    require(path.exists(), f"needs scripts/build --target {abi}")
    return path


@pytest.mark.parametrize("abi, machine", [
    ("arm64", "AArch64"), ("armhf", "ARM"),
    pytest.param("x86_64", "X86-64", marks=pytest.mark.all_boards)])
def test_gatord_is_one_small_static_stripped_file(lab, abi, machine):
    require_tools("readelf")
    gatord = static_gatord(abi)
    headers = lab.run("readelf", "--headers", "--wide", gatord).stdout

    assert re.search(rf"Machine:.* {machine}$", headers, re.M)
    assert not re.findall(r"INTERP|DYNAMIC|\.symtab|\.debug_", headers)
    assert gatord.stat().st_size <= MAX_BYTES


@pytest.mark.all_boards
def test_the_static_gatord_for_this_machine_records(lab):
    require_perf()
    abi = {"x86_64": "x86_64", "aarch64": "arm64"}.get(platform.machine(), "armhf")
    lab.run(static_gatord(abi), "-o", "static.gcap", *FAST_LOCALLY, "-A", lab.workload("split"), 1)

    assert_split(lab, lab.folder / "static.gcap", "split", least_samples=6000)


def test_a_build_on_the_board_looks_for_none_of_the_hosts_libraries(lab):
    require_tools("cmake")
    lab.run("cmake", "-S", ROOT, "-B", "native", "-DGHARIAL_HOST=OFF")

    cache = (lab.folder / "native/CMakeCache.txt").read_text()
    assert set(re.findall(r"^(\w+)_INCLUDE_DIR:", cache, re.M)) == {"mbedtls", "zstd", "libxml2"}
    assert "CMAKE_CXX_COMPILER:" not in cache
