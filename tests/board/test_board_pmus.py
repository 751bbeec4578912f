"""Which events a board has, and their names. QEMU counts only cycles and instructions."""

import json
from dataclasses import replace

import pytest

from boards.models import CORTEX_A7, CORTEX_A53, CORTEX_A76, RASPI3B
from harness.hardware import A53, A55, A72, A76, Hardware

all_boards = pytest.mark.all_boards

# The second core of each pair runs it, so that a cluster's total tells which cores were counted.
ON_CORES_1_AND_3 = ("sh", "-c", "taskset 2 true; taskset 8 true")
COMMON = {"cpu_cycles": "event=0x0011", "inst_retired": "event=0x0008", "l1d_cache": "event=0x0004",
          "br_pred": "event=0x0012", "br_mis_pred": "event=0x0010"}


def listing(lab, daemon, *args):
    answer = lab.gharial("counters", *daemon.target, "--format", "json", *args)
    return {row["name"]: row for row in json.loads(answer.stdout)["rows"]}


def record(lab, daemon, *names, command=("true",), options=()):
    flags = [word for name in names for word in ("--counter", name)]
    return lab.record(*daemon.target, "--stacks", "none", *flags, *options, "--", *command)


def totals(lab, capture):
    return {row["counter"]: row for row in lab.report(capture, "counters")}


def cores_counted(lab, capture, name):
    return {row["cpu"] for row in lab.report(capture, "counters", "--per", "core")
            if row["counter"] == name and row["sum"]}


def real_type(board):
    return int(board.run("sh", "-c", "cat /sys/bus/event_source/devices/armv*/type").stdout)


@all_boards
@pytest.mark.parametrize("model, abi, core", [
    (CORTEX_A53, "arm64", "Cortex-A53"),
    (CORTEX_A53, "armhf", "Cortex-A53"),
    (CORTEX_A7, "armhf", "Cortex-A7"),
    (CORTEX_A76, "arm64", "Cortex-A76"),
], ids=["a53", "armhf-on-a53", "a7", "a76"])
def test_a_board_lists_what_it_has_and_why_the_rest_is_missing(lab, boot, model, abi, core):
    daemon = boot(model).start_daemon(abi=abi)
    offered = listing(lab, daemon)
    for name in ("cycles", "instructions"):
        assert offered[name]["can_sample"] and offered[name]["per_core"]
    assert offered["ipc"]["available"]
    for name in ("L1D_CACHE_REFILL", "BUS_ACCESS_RD", "cache-misses", "node-loads",
                 "cache-miss-rate", "branch-miss-rate"):
        assert f"this {core} counts only cycles and instructions" in offered[name]["problem"]
    for name in ("L2I_CACHE", "STALL_BACKEND_LD"):
        assert offered[name]["problem"] == f"the {core} has no such event"

    prefix = f"ARMv{7 if model == CORTEX_A7 else 8}_{core.replace('-', '_')}"
    rows = totals(lab, record(lab, daemon, f"{prefix}_cnt0:0x11", f"{prefix}_cnt1:8", "0x03"))
    assert rows[f"{prefix}_cnt0:0x11"]["title"] == "Cycles" and rows[f"{prefix}_cnt0:0x11"]["sum"]
    assert rows[f"{prefix}_cnt1:8"]["title"] == "Instructions" and rows[f"{prefix}_cnt1:8"]["sum"]
    assert rows["0x03"]["sum"] is None and "as an emulator does" in rows["0x03"]["note"]


@all_boards
def test_every_spelling_reaches_its_event(lab, board):
    daemon = board.start_daemon()
    for cycles, instructions, refill in [
        ("cpu-cycles", "inst_retired", "l1d_cache_refill"),
        ("0x11", "r8", "armv8_pmuv3/event=3/"),
        ("armv8_pmuv3/cpu_cycles/", "armv8_pmuv3/event=0x8,long=0/", "ARMv8_Cortex_A53:3"),
        ("armv8_cortex_a53_CCNT", "Perf_Hardware_cnt2:1", "ARMv8_Cortex_A53_cnt5:0x3"),
        ("ARMv8_Cortex_A53_cnt0:17", "armv8_pmuv3_cnt0:INST_RETIRED", "r0003"),
    ]:
        rows = totals(lab, record(lab, daemon, cycles, instructions, refill))
        assert [rows[name]["title"] for name in (cycles, instructions, refill)] == [
            "Cycles", "Instructions", "L1 data cache"]
        assert rows[cycles]["sum"] > 0 and rows[instructions]["sum"] > 0


def big_little(lab, board, little=A53, big=A72):
    hardware = Hardware(lab, [little, little, big, big])
    hardware.add_pmu("armv8_pmuv3_0", real_type(board), cpus="0-1", events=COMMON)
    hardware.add_pmu("armv8_pmuv3_1", real_type(board), cpus="2-3",
                     events=COMMON | {"big_work": "event=0x0008"})
    return hardware


@pytest.mark.parametrize("model", [CORTEX_A53, pytest.param(CORTEX_A76, marks=all_boards)],
                         ids=["linux-6.1", "linux-6.12"])
def test_each_cluster_counts_on_its_own_cores(lab, boot, model):
    board = boot(model)
    daemon = board.start_daemon(wrapper=big_little(lab, board).wrapper, pinned=False)
    events = lab.folder / "events.xml"
    events.write_text('<events><category name="Mine" counter_set="ARMv8_Cortex_A53_cnt">'
                      '<event event="0x08" mnemonic="LITTLE_WORK"/></category></events>')
    expected = {"cycles": {1, 3}, "ARMv8_Cortex_A53_ccnt": {1}, "ARMv8_Cortex_A72_cnt0:8": {3},
                "armv8_pmuv3_0/inst_retired/": {1}, "big_work": {3}, "little_work": {1}}
    capture = record(lab, daemon, *expected, "ARMv8_Cortex_A55_ccnt", command=ON_CORES_1_AND_3,
                     options=("--events-xml", events))
    for name, cores in expected.items():
        pairs = {core | 1 for core in cores_counted(lab, capture, name)}
        assert pairs == cores, name
    absent = totals(lab, capture)["ARMv8_Cortex_A55_ccnt"]
    assert "no PMU of the kind 'Cortex-A55'" in absent["note"]


@all_boards
def test_each_cluster_has_its_own_events(lab, board):
    hardware = big_little(lab, board, A55, A76)
    offered = listing(lab, board.start_daemon(wrapper=hardware.wrapper))
    assert offered["L1D_CACHE_RD"]["description"] == "Reads"
    assert all(offered[name]["available"]
               for name in ("L1D_CACHE_RD", "STALL_BACKEND_LD", "EXC_SVC"))
    assert "the Cortex-A76 has no such event" in offered["STALL_BACKEND_LD"]["description"]
    assert "the Cortex-A55 has no such event" in offered["EXC_SVC"]["description"]
    assert not offered["EXT_MEM_REQ"]["available"]
    assert "reports that it lacks the event" in offered["L2D_CACHE"]["problem"]
    # The real PMU beneath has no branch events, so the kernel refuses perf's names for them.
    assert offered["branch-miss-rate"]["available"] and not offered["branches"]["available"]


@all_boards
@pytest.mark.parametrize("removed", [
    "pmus/*/cpus", "pmus/*/events", "pmus/*/format", "pmus/*", "cpu/cpu*/regs", "cpu/present"])
def test_clusters_count_without_an_optional_file(lab, board, removed):
    hardware = big_little(lab, board)
    hardware.remove(removed)
    daemon = board.start_daemon(wrapper=hardware.wrapper, pinned=False)
    capture = record(lab, daemon, "INST_RETIRED", "ARMv8_Cortex_A72_ccnt", command=ON_CORES_1_AND_3)
    assert cores_counted(lab, capture, "INST_RETIRED") >= {1, 3}
    assert {3} <= cores_counted(lab, capture, "ARMv8_Cortex_A72_ccnt") <= {2, 3}


def test_a_pi_4_is_no_cortex_a7_whatever_its_kernel_says(lab, board):
    hardware = Hardware(lab, [A72] * 4)
    hardware.remove("cpu/cpu*/regs")
    hardware.add_pmu("armv7_cortex_a7", real_type(board), cpus="0-3",
                     events=COMMON | {"pc_write_retired": "event=0x0c"})
    daemon = board.start_daemon(wrapper=hardware.wrapper)
    rows = totals(lab, record(lab, daemon, "ARMv8_Cortex_A72_cnt0:0xff", "ARMv7_Cortex_A7_ccnt",
                              "branches", "pc_write_retired", "0x100"))
    assert rows["ARMv8_Cortex_A72_cnt0:0xff"]["sum"] > 0
    assert "no PMU of the kind 'Cortex-A7'" in rows["ARMv7_Cortex_A7_ccnt"]["note"]
    for name in ("branches", "pc_write_retired", "0x100"):
        assert "the Cortex-A72 has no such event" in rows[name]["note"]


@all_boards
def test_an_arm1176_has_its_own_numbering(lab, board):
    hardware = Hardware(lab, [0xb76] * 4)
    hardware.add_pmu("armv6_1176", real_type(board), formats={})
    daemon = board.start_daemon(wrapper=hardware.wrapper)
    offered = listing(lab, daemon)
    assert all(offered[name]["available"] for name in ("cache-miss-rate", "branch-miss-rate"))
    assert not offered["LD_RETIRED"]["available"]
    rows = totals(lab, record(lab, daemon, "ARMv6_1176_cnt0:7", "0x11"))
    assert (rows["ARMv6_1176_cnt0:7"]["title"], rows["0x11"]["title"]) == ("Instructions", "Stalls")


@all_boards
def test_a_user_without_the_right_is_told_which_setting_denies_it(lab, board):
    daemon = board.start_daemon(wrapper=["unshare", "-r"])  # root in name only
    cycles = listing(lab, daemon)["cycles"]
    assert "perf_event_paranoid is 3" in cycles["problem"] and "sysctl" in cycles["remedy"]


@all_boards
def test_a_board_without_a_pmu_says_so(lab, boot):
    offered = listing(lab, boot(replace(CORTEX_A53, cpu="cortex-a53,pmu=off")).start_daemon())
    assert offered["cycles"]["problem"] == "the kernel found no PMU"
    assert "device tree" in offered["cycles"]["remedy"] and offered["task-clock"]["available"]


@all_boards
def test_a_pmu_without_an_interrupt_counts_but_does_not_sample(lab, boot):
    daemon = boot(RASPI3B).start_daemon()
    cycles = listing(lab, daemon)["cycles"]
    assert cycles["available"] and not cycles["can_sample"]
    findings = lab.health(record(lab, daemon, options=("--event", "cycles")))["findings"]
    assert any("its interrupt never arrives" in finding["message"] for finding in findings)
