"""The counters and series views, and counters per function, on a program with known page faults."""

import csv
import io

import pytest

from harness import require_perf
from harness.lab import Lab

PAGES = 20000

PROGRAM = r"""
#include <sys/mman.h>
#include <unistd.h>

#define TOUCHER(name) \
    __attribute__((noipa)) void name(long pages) { \
        long size = sysconf(_SC_PAGESIZE); \
        volatile char *memory = mmap(0, pages * size, PROT_READ | PROT_WRITE, \
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \
        madvise((void *)memory, pages * size, MADV_NOHUGEPAGE); \
        for (long i = 0; i < pages; i++) \
            memory[i * size] = 1; \
        munmap((void *)memory, pages * size); \
    }
TOUCHER(touch_many)
TOUCHER(touch_few)

int main(void)
{
    for (int i = 0; i < 10; i++) {
        touch_many(PAGES * 3 / 40);
        touch_few(PAGES / 40);
        usleep(100000);
    }
    return 0;
}
"""


@pytest.fixture(scope="module")
def capture():
    require_perf()
    lab = Lab()
    try:
        program = lab.compile(PROGRAM, f"-DPAGES={PAGES}")
        yield lab.record("--stacks", "fp", "--event", "cpu-clock", "--event", "page-faults@20",
                         "--counter", "page-faults", "--", program)
    finally:
        lab.close()


def total(lab, capture, *options):
    rows = lab.report(capture, "counters", "--counter", "page-faults", *options)
    return sum(row["sum"] or 0 for row in rows)


def test_every_division_keeps_the_total(lab, capture):
    whole = total(lab, capture)
    assert whole == pytest.approx(PAGES, rel=0.02)
    assert total(lab, capture, "--per", "core") == whole
    assert total(lab, capture, "--per", "cluster") == whole
    halves = total(lab, capture, "--to", "155ms"), total(lab, capture, "--from", "155ms")
    assert sum(halves) == pytest.approx(whole)
    for options in ([], ["--per", "board"], ["--interval", "7ms"], ["--interval", "1000s"]):
        rows = lab.report(capture, "series", "--counter", "PAGE-f*", *options)
        assert sum(row["value"] or 0 for row in rows) == pytest.approx(whole), options
        assert [row["time_ns"] for row in rows] == sorted(row["time_ns"] for row in rows)


def test_a_formula_is_defined_after_the_fact(lab, capture):
    report = lab.gharial("report", capture, "--view", "counters", "--format", "csv",
                         "--counter", "owed=0 - 2 * ${page-faults}")
    (row,) = csv.DictReader(io.StringIO(report.stdout))
    assert (row["counter"], row["class"]) == ("owed", "derived")
    assert int(row["sum"]) == -2 * total(lab, capture)


def test_faults_are_credited_to_functions(lab, capture):
    many, few = lab.report(capture, "functions", "--sort", "page-faults", "--top", 2)
    assert (many["function"], few["function"]) == ("touch_many", "touch_few")
    assert many["page-faults"] == pytest.approx(PAGES * 3 / 4, rel=0.05)
    assert few["page-faults"] == pytest.approx(PAGES / 4, rel=0.1)
    folded = lab.folded(capture, "--event", "Page-Faults", "--count", "weight")
    assert sum(count for stack, count in folded.items()
               if stack[-1] == "touch_many") == many["page-faults"]


@pytest.mark.parametrize("options, status, message", [
    ("--view series --interval 1ns", 2, "give a longer one"),
    ("--view series --interval 0ms", 2, "--interval wants a number above 0"),
    ("--view series --interval 5", 2, "with ns, us, ms or s"),
    ("--view counters --interval 1s", 2, "give --view series"),
    ("--view counters --per socket", 2, "core, cluster or board"),
    ("--view threads --counter cycles", 2, "takes no --counter"),
    ("--view counters --counter x=(1", 2, "--counter x: "),
    ("--view counters --counter nothing*", 1, "no counter 'nothing*'"),
    ("--sort stalls", 2, "page-faults, page-faults_total"),
])
def test_a_bad_request_names_its_cause(lab, capture, options, status, message):
    report = lab.gharial("report", capture, *options.split(), status=status)
    assert message in report.stderr and not report.stdout


def test_a_filter_narrows_only_what_knows_processes(lab, capture):
    process = lab.report(capture, "processes")[0]
    chosen = ["--counter", "memory-free", "--counter", "process-memory"]
    free, own, *_ = lab.report(capture, "counters", *chosen, "--pid", process["pid"])
    assert (free["scope"], free["sum"], own["pid"]) == ("board", None, process["pid"])
    assert 0 < free["min"] <= free["mean"] <= free["max"]
    report = lab.gharial("report", capture, "--view", "counters", *chosen, "--process", "other")
    assert "memory-free is not counted per process" in report.stderr
    assert "memory-free" in report.stdout and "process-memory" not in report.stdout
