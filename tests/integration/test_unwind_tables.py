"""The rules that gatord makes from real unwind tables, against readelf's reading of them."""

import os
import platform
import pwd
import re

import pytest

from harness import (BUILD, ROOT, WORKLOAD_SOURCES, require, require_perf, require_root,
                     require_tools)
from harness.reader import Capture

REGISTERS = {"rax": 0, "rdx": 1, "rcx": 2, "rbx": 3, "rsi": 4, "rdi": 5, "rbp": 6, "rsp": 7,
             "sp": 31, **{f"{kind}{number}": number for kind in "rx" for number in range(31)}}
KEPT = {"cc": ("ra", "rbp", "rbx"),
        "aarch64-linux-gnu-gcc": ("ra", "x29", "x19"),
        "arm-linux-gnueabihf-gcc": ("ra", "r11", "r7")}


def our_rules(lab, path, addresses, *credit):
    listing = lab.new_path("addresses")
    listing.write_text("".join(f"{address:x}\n" for address in addresses))
    with open(listing) as stdin:
        tool = BUILD / "tests/tools/table_rules"
        return lab.run(tool, path, *credit, stdin=stdin).stdout.splitlines()


def readelf_rules(lab, path, kept):
    """By address, in the form of table_rules. Rows with expressions or no caller are left out."""
    rules, columns, end = {}, [], 0
    listing = lab.run("readelf", "--debug-dump=frames-interp,no-follow-links", path).stdout
    for line in listing.splitlines():
        fields = re.sub(r" \(\w+\)", "", line).split()
        if head := re.search(r" (?:CIE|FDE .* pc=(\w+)\.\.(\w+))", line):
            end = int(head[2], 16) if head[1] and int(head[1], 16) else 0
        elif fields[:1] == ["LOC"]:
            columns = fields[2:]
        elif len(fields) == 2 + len(columns) and (
                cfa := re.fullmatch(r"(\w+)([+-]\d+)", fields[1])):
            places = dict(zip(columns, fields[2:]))
            if int(fields[0], 16) >= end or "exp" in fields or places.get("ra", "u")[0] != "c":
                continue
            slots = (str(int(place[1:])) if (place := places.get(name, "u"))[0] == "c" else "-"
                     for name in kept)
            rules[int(fields[0], 16)] = f"frame {REGISTERS[cfa[1]]} {int(cfa[2])} {' '.join(slots)}"
    return rules


def assert_same_as_readelf(lab, path, compiler, least):
    expected = readelf_rules(lab, path, KEPT[compiler])
    assert len(expected) > least
    assert dict(zip(expected, our_rules(lab, path, expected))) == expected


def build_library(lab, compiler, *flags):
    require_tools(compiler)
    library = lab.new_path("library", ".so")
    sources = [*ROOT.glob("protocol/base/*.c"), *ROOT.glob("agent/unwind/cfi/*.c")]
    lab.run(compiler, "-O2", "-shared", "-fPIC", "-D_GNU_SOURCE", "-I", ROOT, *flags, *sources,
            "-o", library)
    return library


@pytest.mark.parametrize("compiler", ["cc", "aarch64-linux-gnu-gcc"])
def test_every_row_of_the_c_library(lab, compiler):
    require_tools(compiler)
    libc = lab.run(compiler, "-print-file-name=libc.so.6").stdout.strip()
    assert_same_as_readelf(lab, libc, compiler, 5000)


@pytest.mark.parametrize("compiler, flags", [
    ("cc", ["-Wl,--no-eh-frame-hdr"]),
    ("cc", ["-g", "-fno-asynchronous-unwind-tables", "-gdwarf64", "-fno-dwarf2-cfi-asm"]),
    ("aarch64-linux-gnu-gcc", ["-mbranch-protection=pac-ret+b-key"]),
    ("arm-linux-gnueabihf-gcc", ["-g"]),
], ids=["no-header", "debug-frame-64", "signed", "arm-debug-frame"])
def test_other_forms_of_tables(lab, compiler, flags):
    assert_same_as_readelf(lab, build_library(lab, compiler, *flags), compiler, 50)


def test_an_index_is_finished_over_many_samples_when_time_is_short(lab):
    library = build_library(lab, "cc", "-Wl,--no-eh-frame-hdr")
    expected = readelf_rules(lab, library, KEPT["cc"])
    waiting = [min(expected)] * 100
    rules = our_rules(lab, library, [*waiting, *expected], 4096)
    assert rules[0].startswith("none")
    assert rules[len(waiting):] == list(expected.values())


@pytest.mark.parametrize("flags", [["-mthumb"], ["-marm", "-fno-omit-frame-pointer"], ["-O0"]])
def test_exidx_agrees_with_dwarf_at_every_call(lab, flags):
    library = build_library(lab, "arm-linux-gnueabihf-gcc", "-g", "-funwind-tables", *flags)
    stripped = lab.new_path("stripped")
    lab.run("arm-linux-gnueabihf-strip", library, "-o", stripped)
    code = lab.run("arm-linux-gnueabihf-objdump", "-d", "-j", ".text", library).stdout
    calls = [int(address, 16) for address in re.findall(r"^ *(\w+):.*\tblx?\t", code, re.M)]
    pairs = [(dwarf.split(), exidx.split()) for dwarf, exidx in
             zip(our_rules(lab, library, calls), our_rules(lab, stripped, calls))]
    pairs = [(dwarf, exidx) for dwarf, exidx in pairs if dwarf[0] == "frame"]
    assert len(pairs) > 100
    for dwarf, exidx in pairs:
        # Where both sp and a frame pointer would do, the two may choose differently.
        assert exidx == dwarf or (exidx[1] != dwarf[1] and exidx[3:] == dwarf[3:])


def test_one_stack_through_more_libraries_than_stay_open(lab):
    require_perf()
    count = 120
    library = lab.compile("""
        typedef void hop_fn(void **rest);
        void hop(void **rest) { ((hop_fn *)*rest)(rest + 1); __asm__ volatile(""); }
        """, "-shared", "-fPIC", "-fomit-frame-pointer")
    copies = [lab.reachable(library, f"hop-{number}.so") for number in range(count)]
    program = lab.compile("""
        #include <dlfcn.h>
        #include "workload.h"
        static DISTINCT void arrive(void) { SPIN_FOR(200000000); }
        int main(int argc, char **argv) {
            void *hops[argc];
            for (int i = 1; i < argc; i++)
                hops[i - 1] = dlsym(dlopen(argv[i], RTLD_NOW), "hop");
            hops[argc - 1] = arrive;
            ((void (*)(void **))hops[0])(hops + 1);
        }""", "-ldl")
    stacks = [stack for stack in lab.folded(lab.record_locally("-A", program, *copies))
              if stack[-1] == "arrive"]
    assert stacks and all(stack[1] == "_start" and stack.count("hop") == count for stack in stacks)


def test_frame_pointers_serve_where_the_kernel_cannot_copy_stacks(lab):
    require_perf()
    capture = lab.record_locally("-A", lab.workload("split"), 0.2,
                                 env={"GHARIAL_WITHOUT": "perf-stack-copy"})
    assert "no-unwinding" in [finding["code"] for finding in lab.health(capture)["findings"]]
    assert any("main" in stack and stack[-1] == "sixty" for stack in lab.folded(capture))


def test_one_users_huge_files_are_not_hashed_without_end(lab):
    require_root()
    require_perf()
    hoard = lab.compile("""
        #include "workload.h"
        __asm__(".pushsection .text; .zero 100000000; .popsection");
        int main(void) { SPIN_FOR(20000000); }""", "-Wl,--build-id=none")
    os.chown(hoard, pwd.getpwnam("nobody").pw_uid, -1)
    names = [f"hoard-{number}" for number in range(12)]
    for name in names:
        os.link(hoard, lab.folder / name)
    neighbour = lab.compile(WORKLOAD_SOURCES / "busy.c", "-Wl,--build-id=none")
    script = "".join(f"./{name} && sleep 0.1; " for name in names) + f"sleep 1; {neighbour} 1"
    capture = lab.record_locally("-r", 250, "-A", "sh", "-c", script)
    images = [image for epoch in Capture(capture).epochs for image in epoch.images.values()]
    assert any("too much such code" in image.problem for image in images)
    assert lab.report(capture)[0]["function"] == "busy"


def test_a_32_bit_x86_program_gets_frame_pointers_and_no_advice_on_tables(lab):
    require_perf()
    require(platform.machine() == "x86_64", "needs an x86-64 machine")
    program = lab.compile("""
        void spin(void) { for (volatile int i = 0; i < 200000000; i++); }
        void _start(void) { spin(); __asm__ volatile("int $0x80" : : "a"(1), "b"(0)); }
        """, "-m32", "-O0", "-nostdlib", "-static")
    capture = lab.record_locally("-A", program)
    assert (program.name, "_start", "spin") in lab.folded(capture)
    assert "unwind-tables" not in str(lab.health(capture)["findings"])
