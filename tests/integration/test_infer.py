"""Rules inferred from Arm code agree with the tables that its compiler wrote."""

import pytest

from harness import ROOT, require_tools
from infer_reference import compare, tally

SOURCES = [ROOT / name for name in (
    "agent/unwind/infer/a32.c", "agent/unwind/infer/state.c", "protocol/base/options.c",
    "protocol/base/text.c", "protocol/elf/elf_file.c")]

TARGETS = {
    "arm": ("arm-linux-gnueabihf", "-marm"),
    "thumb": ("arm-linux-gnueabihf", "-mthumb"),
    "a64": ("aarch64-linux-gnu", "-mbranch-protection=standard"),
}


def build(lab, compiler, target, level):
    triple, flag = TARGETS[target]
    require_tools(f"{triple}-gcc", "readelf", compiler)
    argv = [f"{triple}-gcc"] if compiler == "gcc" else [compiler, f"--target={triple}"]
    library = lab.new_path("sources", ".so")
    lab.run(*argv, flag, level, "-g1", "-D_GNU_SOURCE", "-I", ROOT, "-fPIC", "-shared", *SOURCES,
            "-o", library)
    return library


def assert_agree(outcomes, kind, at_least):
    counts = tally(outcomes, kind)
    failures = [outcome for outcome in outcomes
                if outcome.place.kind == kind and outcome.verdict in ("wrong", "nothing")]
    assert counts.total() >= at_least
    assert counts["wrong"] <= 0.003 * counts.total(), failures[:20]
    assert counts["nothing"] <= 0.01 * counts.total(), failures[:20]


@pytest.mark.parametrize("level", ["-O0", "-O2", "-Os"])
@pytest.mark.parametrize("target", TARGETS)
def test_every_instruction_by_gcc(lab, target, level):
    outcomes = compare(build(lab, "gcc", target, level))
    assert_agree(outcomes, "sampled", 1000)
    assert_agree(outcomes, "return", 50)


@pytest.mark.parametrize("target", TARGETS)
def test_every_return_address_by_clang(lab, target):
    """Clang 14's tables are no reference for other places, as they leave out the epilogues."""
    assert_agree(compare(build(lab, "clang", target, "-O2")), "return", 50)


def test_the_c_library(lab):
    """It has hand-written code, computed gotos and many calls that never return."""
    require_tools("aarch64-linux-gnu-gcc", "readelf")
    source = lab.new_path("empty", ".c")
    source.write_text("int main(void) { return 0; }\n")
    program = lab.new_path("empty")
    lab.run("aarch64-linux-gnu-gcc", "-static", source, "-o", program)
    outcomes = compare(program, every=3)
    assert_agree(outcomes, "sampled", 10000)
    assert_agree(outcomes, "return", 500)
