"""The macros: what they evaluate, with and without the library, and when a scope ends."""

import re

import pytest

from harness import BUILD, ROOT, require_tools

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-I", ROOT / "annotate"]
HEADERS = "".join((ROOT / "annotate" / name).read_text()
                  for name in ("streamline_annotate.h", "gator_aux.h"))
COMPILERS = [("gcc", "-std=c99"), ("clang", "-std=c99"), ("g++", "-std=c++11"),
             ("clang++", "-std=c++17")]

# A value for each parameter, by its name in the headers. The rest are numbers.
VALUES = {
    **dict.fromkeys(["text", "name", "caption", "title", "units", "description", "data"], '"x"'),
    **dict.fromkeys(["dependencies", "activity_colors"], "numbers"),
    "path": '"/"', "activities": "names", "points": "points", "counter_class": "ANNOTATE_INCIDENT",
    "display": "ANNOTATE_HERTZ", "composition": "ANNOTATE_LOG10", "rendering": "ANNOTATE_LINE",
}

COUNTING = r"""
#include <stdio.h>
#include "gator_aux.h"

ANNOTATE_DEFINE;
extern uint8_t gator_dont_mangle_keys;

static int evaluations[1000];

int main(void)
{
    static const uint32_t numbers[] = { 1 };
    static const char *const names[] = { "x" };
    static const struct gator_aux_point points[] = { { 1, 1 } };
    const uint64_t start = gator_get_time();
    gator_dont_mangle_keys = 0;
    ANNOTATE_SETUP;
    CALLS
    for (int i = 0; i < TOTAL; i++)
        printf("%d", evaluations[i]);
    while (gator_get_time() == start)
        continue;
    return 0;
}
"""

SCOPES = r"""
#include "streamline_annotate.h"

static int leave_by_return(void)
{
    ANNOTATE_SCOPE("return");
    return 0;
}

int main(void)
{
    ANNOTATE_SCOPE("unheard");
    ANNOTATE_SETUP;
    {
        ANNOTATE_SCOPE("outer"); ANNOTATE_SCOPE_COLOR(ANNOTATE_RED, "inner");
        leave_by_return();
    }
    for (;;) {
        ANNOTATE_SCOPE("break");
        break;
    }
    {
        ANNOTATE_SCOPE("goto");
        goto after;
    }
after:
#ifdef __cplusplus
    try {
        ANNOTATE_SCOPE("throw");
        throw 1;
    } catch (int) {
        ANNOTATE_MARKER_STR("caught");
    }
#endif
    return 0;
}
"""

SCALING = r"""
#include <assert.h>
#include <math.h>
#include "streamline_annotate.h"

int main(void)
{
    assert(gator_annotate_scale(0.2496, 1000) == 250 && gator_annotate_scale(-1.26, 10) == -13);
    assert(gator_annotate_scale(3000000, 1000000) == 3000000000000);
    assert(gator_annotate_scale(INFINITY, 1) == INT64_MAX && gator_annotate_scale(NAN, 1) == 0);
}
"""


def counting_program():
    """Calls every macro and function of the headers, and prints how often each argument ran."""
    signatures = re.findall(r"^#define ((?:ANNOTATE|CAM)\w*)\((.*?)\)", HEADERS, re.M)
    signatures += dict(re.findall(r"^GATOR_API \w+\s+(\w+)\(([^)]*)\);", HEADERS, re.M)).items()
    assert len(signatures) > 55
    calls, total = [], 0
    for name, parameters in signatures:
        names = [each for each in re.findall(r"(\w+)\s*(?:,|$)", parameters) if each != "void"]
        arguments = [f"(evaluations[{total + i}]++, {VALUES.get(each, 1)})"
                     for i, each in enumerate(names)]
        total += len(names)
        if name != "gator_annotate_fork_child":
            calls.append(f"{{ {name}({', '.join(arguments)}); }}")
    return COUNTING.replace("CALLS", "\n".join(calls)).replace("TOTAL", str(total)), "1" * total


def link(lab, source, compiler, language):
    """With the workloads' copy of the library, which no build sanitizes."""
    require_tools(compiler)
    return lab.compile(source, "-O0", *STRICT, "-L", BUILD / "tests/workloads",
                       "-lworkloads_annotate", *language_flags(language), compiler=compiler)


def language_flags(language):
    return [language, "-Wno-deprecated"]  # clang++ has a word about files that end in .c


@pytest.mark.parametrize("compiler, language", COMPILERS)
def test_every_argument_is_evaluated_once(lab, compiler, language):
    source, once = counting_program()
    program = link(lab, source, compiler, language)
    alone = lab.run(program)
    assert (alone.stdout, alone.stderr) == (once, "")
    recording = lab.start_local_record("-r", 0, "-A", program)
    assert lab.report(recording.wait(), "log")
    assert recording.process.stdout == once


@pytest.mark.parametrize("compiler, language", COMPILERS)
def test_disabled_annotations_leave_only_their_arguments_effects(lab, compiler, language):
    require_tools(compiler, "nm")
    source, once = counting_program()
    program = lab.compile(source, "-O0", *STRICT, *language_flags(language),
                          "-DGATOR_ANNOTATE_DISABLE", compiler=compiler)
    assert lab.run(program).stdout == once
    assert re.findall(r"\bgator_\w+", lab.run("nm", program).stdout) == ["gator_dont_mangle_keys"]


@pytest.mark.parametrize("compiler, language", COMPILERS)
def test_a_scope_ends_however_its_block_is_left(lab, compiler, language):
    capture = lab.record_locally("-r", 0, "-A", link(lab, SCOPES, compiler, language))
    signs = {"region": "+", "region-end": "-", "marker": ""}
    expected = "+outer +inner +return -return -inner -outer +break -break +goto -goto"
    if compiler.endswith("++"):
        expected += " +throw -throw caught"
    assert [signs[row["kind"]] + row["text"]
            for row in lab.report(capture, "log")] == expected.split()


def test_scaled_values_are_rounded_and_do_not_overflow(lab):
    lab.run(lab.compile(SCALING, *STRICT, "-DGATOR_ANNOTATE_DISABLE"))
