"""Kinds of core and names of events, as far as they can be told without a PMU."""

import json

import pytest

from harness import require_namespaces, require_perf
from harness.hardware import A53, A55, A72, A76, Hardware
from harness.perf import find_perf

SOFTWARE_TYPE = 1
BIG_LITTLE = [A53, A53, A72, A72]
BIG_LITTLE_CLUSTERS = ["0-1 Cortex-A53", "2-3 Cortex-A72"]


@pytest.fixture(autouse=True)
def needs():
    require_perf()


def made_up(lab, parts, **options):
    require_namespaces()
    return Hardware(lab, parts, **options)


def clusters(lab, hardware):
    """Without perf, since this machine may have fewer cores than the made-up one."""
    capture = lab.record("--", "true", wrapper=[*hardware.wrapper, lab.workload("without_perf")])
    return [row["value"] for row in lab.report(capture, "info") if row["key"] == "cluster"]


def listing(lab, *args, **options):
    rows = json.loads(lab.gharial("counters", "--format", "json", *args, **options).stdout)["rows"]
    return {row["name"]: row for row in rows}


def count(lab, *names, command=("true",), options=(), **more):
    flags = [word for name in names for word in ("--counter", name)]
    capture = lab.record(*flags, *options, "--", *command, **more)
    return {row["counter"]: row for row in lab.report(capture, "counters")}


@pytest.mark.parametrize("offline, removed", [
    ((), ()),
    ((), ("cpu/cpu*/regs", "cpu/cpu*/of_node", "pmus/*")),
    ((), ("cpu/present", "pmus/*/cpus")),
    ((2, 3), ("pmus/*",)),
    ((3,), ("cpu/cpu*/of_node",)),
    ((2, 3), ("cpu/cpu*/of_node",)),
], ids=["midr", "cpuinfo", "no-cpus", "device-tree", "peers", "name-of-pmu"])
def test_cores_are_known_by_whatever_is_left(lab, offline, removed):
    hardware = made_up(lab, BIG_LITTLE, offline=offline)
    hardware.add_pmu("armv8_cortex_a53", 90, cpus="0-1")
    hardware.add_pmu("armv8_cortex_a72", 91, cpus="2-3")
    for pattern in removed:
        hardware.remove(pattern)
    assert clusters(lab, hardware) == BIG_LITTLE_CLUSTERS


def test_the_midr_outranks_the_name_of_the_pmu(lab):
    hardware = made_up(lab, [A72] * 4, offline=[3])
    hardware.add_pmu("armv7_cortex_a7", 90, cpus="0-3")
    hardware.remove("cpu/cpu*/regs")
    hardware.remove("cpu/cpu*/of_node")
    assert clusters(lab, hardware) == ["0-3 Cortex-A72"]


def test_kinds_may_be_scattered_and_unknown(lab):
    assert clusters(lab, made_up(lab, [A55, A76, A55, A55, 0xfff])) == [
        "0,2-3 Cortex-A55", "1 Cortex-A76", "4 Core 0x41fff"]


def test_hybrid_x86_is_split_by_its_pmus(lab):
    hardware = made_up(lab, [0] * 4)
    hardware.remove("cpu/cpu?")
    hardware.write("cpuinfo", "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Core i5")
    assert clusters(lab, hardware) == ["0-3 Core i5"]
    hardware.add_pmu("cpu_core", 90, cpus="0-1")
    hardware.add_pmu("cpu_atom", 91, cpus="2-3")
    assert clusters(lab, hardware) == ["0-1 Core i5 (cpu_core)", "2-3 Core i5 (cpu_atom)"]


def test_the_listing_agrees_with_perf(lab):
    names = ["cycles", "instructions", "branches", "L1-dcache-load-misses", "task-clock",
             "minor-faults", "cpu-migrations", "alignment-faults"]
    stat = lab.run(find_perf(), "stat", "-x;", "-e", ",".join(names), "true").stderr
    missing = {line.split(";")[2].split(":")[0] for line in stat.splitlines()
               if line.startswith("<not supported>")}
    offered = listing(lab)
    assert {name for name in names if not offered[name]["available"]} == missing
    assert all(offered[name]["problem"] and offered[name]["remedy"] for name in missing)


@pytest.fixture
def uncore(lab):
    """Its event 0 is the kernel's cpu-clock, and its event 2 page faults."""
    hardware = made_up(lab, [0])
    hardware.remove("cpu/cpu?")
    hardware.add_pmu("ddr_0", SOFTWARE_TYPE, cpumask="0",
                     formats={"event": "config:1-3", "low": "config:0", "bank": "config1:0-3,8-11"},
                     events={"busy": "event=0", "busy.scale": "1e-6", "busy.unit": "ms",
                             "reads": "event=1,bank=?"})
    return hardware


@pytest.mark.parametrize("name", ["ddr_0/busy/", "DDR_0/Busy/", "ddr_0/event=0,low=0/", "ddr_0/r0/",
                                  "ddr_0_cnt3:0"])
def test_an_uncore_event_has_the_scale_and_unit_of_sysfs(lab, uncore, name):
    row = count(lab, name, command=("sleep", 0.1), wrapper=uncore.wrapper)[name]
    assert (row["unit"], row["scope"]) == ("ms", "board")
    assert row["sum"] >= 100 and row["rate"] == pytest.approx(1000, rel=0.5)


def test_uncore_events_are_listed_with_what_they_need(lab, uncore):
    offered = listing(lab, wrapper=uncore.wrapper)
    busy = offered["ddr_0/busy/"]
    assert (busy["available"], busy["can_sample"], busy["per_core"]) == (True, False, False)
    assert "bank=VALUE" in offered["ddr_0/reads/"]["problem"]


@pytest.mark.parametrize("name, cause", [
    ("ddr_0/event=8/", "the value of 'event' is too large"),
    ("ddr_0/reads,bank=0x100/", "the value of 'bank' is too large"),
    ("ddr_0/event=x/", "'event' wants a number, not 'x'"),
    ("ddr_0/writes/", "no event or term named 'writes'"),
    ("ddr_0/../", "no event or term named '..'"),
    ("ddr_0/busy,/", "a term is missing"),
    ("ddr_0/event=1", "the form PMU/TERMS/"),
    ("0x1g", "up to 16 hex digits"),
    ("0x" + "1" * 17, "up to 16 hex digits"),
    ("cycles:u", "modifiers are not supported"),
    ("ARMv8_Cortex_A53_cnt0", "needs an event after a colon"),
    ("Perf_Hardware_cnt0:99", "'99' is no event's code or name"),
    ("L1D_CACHE_REFIL", "there is no counter"),
])
def test_a_malformed_name_is_refused_with_its_cause(lab, uncore, name, cause):
    result = lab.gharial("record", "--counter", name, "--", "true", status=None,
                         wrapper=uncore.wrapper)
    assert result.status and name in result.stderr and cause in result.stderr


def test_a_blocked_perf_is_not_taken_for_a_missing_pmu(lab):
    offered = listing(lab, wrapper=[lab.workload("without_perf")])
    assert all("seccomp" in offered[name]["problem"] for name in ("cycles", "task-clock"))


def test_a_pmu_that_is_not_here_leaves_the_rest_counted(lab):
    absent = {"ARMv6_1176_ccnt": "ARM1176", "ARMv7_Cortex_A8_cnt1:4": "Cortex-A8",
              "no_such_pmu/event=1/": "no_such_pmu"}
    rows = count(lab, *absent, "perf_count_sw_page_faults_min")
    for name, kind in absent.items():
        assert rows[name]["sum"] is None and f"no PMU of the kind '{kind}'" in rows[name]["note"]
    assert rows["perf_count_sw_page_faults_min"]["sum"] > 0
