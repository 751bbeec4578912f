"""Every linker's layout, and every architecture's symbols, resolve to the right function."""

import re

import pytest

from harness import require_perf, require_tools
from symbol_tools import function_named, symbolize

SPIN_SOURCE = """#include <time.h>
volatile unsigned long sink;
__attribute__((noinline)) static void spin(void)
{
    for (int i = 0; i < 1000000; i++) sink += i;
}
int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 4)
        spin();
    return 0;
}
"""
SPIN_LINE = 5

LINKERS = ["bfd", "lld", "mold"]
LAYOUTS = {
    "pie": ["-fPIE", "-pie"],
    "no-pie": ["-fno-PIE", "-no-pie"],
    "static": ["-static"],
    "shared": ["-fPIC", "-shared", "-Dmain=run"],
    "large-pages": ["-Wl,-z,max-page-size=65536"],
}

CALLER_SOURCE = """
int first(int), second(int), third(int);
int caller(int x) { return first(x) + second(x) + third(x); }
"""


def link(lab, source, linker, *flags, **options):
    require_tools(f"ld.{linker}")
    return lab.compile(source, f"-fuse-ld={linker}", *flags, **options)


def link_for(lab, target, source, linker, *flags):
    require_tools("clang")
    return link(lab, source, linker, f"--target={target}", "-fPIC", "-shared", "-nostdlib", *flags,
                compiler="clang")


def call_targets(lab, program, function):
    require_tools("llvm-objdump")
    code = lab.run("llvm-objdump", f"--disassemble-symbols={function}", program).stdout
    return [int(address, 16) for address in re.findall(r"\t(?:callq|bl)\t0x(\w+)", code)]


def names_at(lab, program, addresses):
    return [chain[-1].function for chain in symbolize(lab, program, addresses).chains]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("linker", LINKERS)
def test_a_capture_finds_the_hot_function_and_line(lab, linker, layout):
    require_perf()
    image = program = link(lab, SPIN_SOURCE, linker, *LAYOUTS[layout])
    if layout == "shared":
        program = lab.compile("int run(void); int main(void) { return run(); }", image)
    capture = lab.record_locally("-A", program)

    hottest = lab.report(capture, "lines")[0]
    assert (hottest["function"], hottest["line"]) == ("spin", SPIN_LINE)
    assert hottest["file"] == f"{image}.c"

    image.unlink()  # What is left is the names that gatord stored.
    assert lab.report(capture, "functions")[0]["function"] == "spin"


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("linker", LINKERS)
def test_without_a_build_id_a_stripped_file_matches_its_original(lab, linker, layout):
    original = link(lab, SPIN_SOURCE, linker, *LAYOUTS[layout], "-Wl,--build-id=none")
    stripped = lab.folder / "stripped"
    lab.run("strip", "-o", stripped, original)
    spin = function_named(lab, original, "spin")

    answer = symbolize(lab, stripped, [spin.address, spin.address + spin.size - 1], original)
    assert [chain[-1].function for chain in answer.chains] == ["spin", "spin"]
    assert answer.status["debug_file"] == str(original)
    assert not answer.warnings


@pytest.mark.parametrize("target, linker, flags", [
    *((None, linker, flags) for linker in LINKERS for flags in ("", "-Wl,-z,now")),
    ("x86_64-linux-gnu", "lld", "-fcf-protection"),
    ("aarch64-linux-gnu", "lld", ""),
    ("aarch64-linux-gnu", "lld", "-mbranch-protection=standard -Wl,-z,pac-plt"),
    ("aarch64-linux-gnu", "mold", ""),
    ("armv7a-linux-gnueabihf", "lld", ""),
    ("armv7a-linux-gnueabihf", "mold", ""),
])
def test_plt_stubs_are_named_after_their_targets(lab, target, linker, flags):
    require_tools("llvm-objcopy")
    if target:
        library = link_for(lab, target, CALLER_SOURCE, linker, *flags.split())
    else:
        library = link(lab, CALLER_SOURCE, linker, "-fPIC", "-shared", *flags.split())
    lab.run("llvm-objcopy", "--wildcard", "--strip-symbol=*plt*", library)  # mold's own names
    stubs = call_targets(lab, library, "caller")

    expected = ["first@plt", "second@plt", "third@plt"]
    assert names_at(lab, library, stubs) == expected
    assert names_at(lab, library, [stub + 4 for stub in stubs]) == expected


def test_the_stub_of_an_indirect_function_is_named_after_it(lab):
    source = """
    static int plain(int x) { return x + 1; }
    static int (*choose(void))(int) { return plain; }
    __attribute__((ifunc("choose"))) int tuned(int);
    int main(int count, char **words) { return tuned(count) + 1; }
    """
    program = lab.compile(source, "-static")
    assert names_at(lab, program, call_targets(lab, program, "main")) == ["tuned@plt"]


def test_arm_mapping_symbols_and_the_thumb_bit_do_not_show(lab):
    source = """
    extern int far;
    __attribute__((target("arm"))) int in_arm(void) { return far + 1; }
    __attribute__((target("thumb"))) int in_thumb(void) { return far + 2; }
    __attribute__((target("thumb"))) int next_in_thumb(void) { return far + 3; }
    """
    library = link_for(lab, "armv7a-linux-gnueabihf", source, "lld")
    assert "$d" in lab.run("readelf", "--symbols", library).stdout  # the literal pools
    for name, thumb_bit in ("in_arm", 0), ("in_thumb", 1), ("next_in_thumb", 1):
        function = function_named(lab, library, name)
        assert function.address % 2 == thumb_bit
        start = function.address - thumb_bit
        assert set(names_at(lab, library, range(start, start + function.size))) == {name}


def test_assembly_without_sizes_reaches_to_the_next_symbol(lab):
    source = lab.folder / "routines.s"
    source.write_text("""
        .text
        .type sized, %function
    sized:   .zero 8
    inner:   .zero 8
        .size sized, 16
             .zero 16
    unsized: .zero 4096
    last:    .zero 16
    """)
    library = lab.compile(source, "-shared", "-nostdlib", "-g0")
    start = function_named(lab, library, "sized").address
    assert names_at(lab, library, [start + step for step in (0, 12, 16, 32, 4127, 4143)]) == [
        "sized", "sized", None, "unsized", "unsized", "last"]
