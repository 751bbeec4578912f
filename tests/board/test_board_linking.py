"""The annotation library as the cross builds ship it."""

import re

import pytest

from boards.models import CORTEX_A53
from harness import BUILD, WORKLOAD_SOURCES, require, require_tools
from harness.linking import (JNI_LIBRARY, LANGUAGES, SHARED_LIBRARY, STRICT,
                             assert_needs_only_libc, copy_drop_in, exports_of)

TRIPLETS = {"arm64": "aarch64-linux-gnu", "armhf": "arm-linux-gnueabihf"}


@pytest.mark.parametrize("library", [SHARED_LIBRARY, JNI_LIBRARY], ids=["c", "java"])
@pytest.mark.parametrize("abi, machine", [("arm64", "AArch64"), ("armhf", "ARM")])
def test_a_library_is_the_same_for_each_machine(lab, abi, machine, library):
    require_tools("readelf")
    path = BUILD / abi / library
    require(path.exists(), f"needs a JDK, and scripts/build --target {abi}")

    assert re.search(rf"Machine: +{machine}$", lab.run("readelf", "-h", path).stdout, re.M)
    assert exports_of(lab, path) == exports_of(lab, BUILD / library) != {}
    assert_needs_only_libc(lab, path)


@pytest.mark.all_boards
@pytest.mark.parametrize("abi", CORTEX_A53.abis)
def test_markers_arrive_through_the_shared_library(lab, boot, abi):
    board = boot(CORTEX_A53)
    library = lab.reachable(BUILD / abi / SHARED_LIBRARY, "libstreamline_annotate.so.0")
    program = board.compile(WORKLOAD_SOURCES / "markers.c", "-D_GNU_SOURCE", "-I",
                            BUILD / abi / "include", library, f"-Wl,-rpath,{lab.folder}", abi=abi)
    capture = lab.record(*board.start_daemon().target, "--", program, "mark", "shared")

    assert [row["text"] for row in lab.report(capture, "log")] == ["shared"]


# The C++ compilers and headers of GCC for Arm are not among the packages that the tests install.
@pytest.mark.all_boards
@pytest.mark.parametrize("compiler, language", [("gcc", "c99"), ("clang", "c99"), ("clang", "c++")])
@pytest.mark.parametrize("abi", TRIPLETS)
def test_the_drop_in_compiles_for_arm_without_a_warning(lab, abi, compiler, language):
    gcc = f"{TRIPLETS[abi]}-gcc"
    command = [gcc] if compiler == "gcc" else [compiler, f"--target={TRIPLETS[abi]}"]
    require_tools(gcc, command[0])
    copy_drop_in(lab)

    only_libc = ["-nostdinc++"] if language == "c++" else []
    build = lab.run(*command, *LANGUAGES[language], *STRICT, *only_libc, "-c",
                    "streamline_annotate.c")
    assert build.stderr == ""
