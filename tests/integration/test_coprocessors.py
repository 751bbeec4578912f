"""Cores that Linux does not run on, as workloads/scripted_feeder.c describes them."""

import os
import shutil
import subprocess

import pytest

from coprocessor_tools import HOT_LINE, Firmware, findings, self_samples
from harness import require_perf
from harness.reader import Capture

MS = 1_000_000


class Feeder:
    def __init__(self, lab, *lines):
        self.process = lab.start(lab.workload("scripted_feeder"), stdin=subprocess.PIPE)
        self.count = 0
        self.do(*lines)

    def do(self, *lines):
        self.process.popen.stdin.write("".join(f"{line}\n" for line in lines).encode())
        self.process.popen.stdin.flush()
        self.count += len(lines)
        self.process.wait_for_line(f"done {self.count}$")

    def end(self):
        self.process.popen.stdin.close()
        self.process.wait()


def script(lab, *lines):
    """A command that feeds these lines."""
    path = lab.new_path("script")
    path.write_text("".join(f"{line}\n" for line in ("await", *lines)))
    return ["sh", "-c", f"{lab.workload('scripted_feeder')} <{path}"]


def record_script(lab, *lines):
    return lab.record_locally("-r", 0, "-A", *script(lab, *lines))


def test_each_sample_meets_the_firmware_of_its_own_time(lab, daemon):
    old, new = Firmware(lab, "old_loop", "--build-id"), Firmware(lab, "new_loop")
    pc = old.address["old_loop"] + 4
    assert new.address["new_loop"] == old.address["old_loop"]
    feeder = Feeder(lab, "core 0 m4 1000000", f"image 0 {old.path} 0 0", "stamp e 0")
    old.path.unlink()

    recording = lab.start_record(*daemon.target, "--rate", "none", "--pid", feeder.process.pid)
    feeder.do("await", f"samples 0 e {pc} 1000",  # from before the capture
              f"samples 0 now {pc} 1", "stamp a 0",
              f"image 0 {new.path} now 0x100000", f"samples 0 now {pc + 0x100000} 20",
              f"samples 0 now {pc} 3", "stamp b 0",
              "image 0 - now 0", f"samples 0 now {pc + 0x100000} 4",
              f"thread samples 0 a {pc | 1} 10", f"thread samples 0 b {pc + 0x100000} 200",
              f"samples 0 a {old.address['from_ram']} 5")
    feeder.end()
    capture = recording.wait()
    new.path.unlink()

    assert self_samples(lab, capture) == {"old_loop": 11, "new_loop": 220, "from_ram": 5,
                                          "[unknown on m4]": 7}
    line = lab.report(capture, "lines", "--function", "new_loop")[0]
    assert line["file"].endswith("cortex_m.c") and abs(line["line"] - HOT_LINE) <= 1
    assert lab.health(capture)["lost_samples"] == 0
    assert list(findings(lab, capture)) == ["unresolved-image"]
    assert "outside any firmware" in findings(lab, capture)["unresolved-image"]
    assert len(Capture(capture).samples) == 243


def test_cores_stand_beside_linux(lab):
    require_perf()
    m4, dsp = Firmware(lab), Firmware(lab, "filter", target="hexagon-none-elf")
    command = script(lab, f"samples 7 now {dsp.address['filter']} 30",
                     "thread core 7 dsp 5000000", f"thread image 7 {dsp.path} 0 0",
                     "core 0 m4 1000000", f"image 0 {m4.path} 0 0",
                     f"samples 0 now {m4.address['hot']} 10",
                     "core 0 m4 3000000", f"samples 0 now {m4.address['cold']} 10")
    command[-1] += f"; exec {lab.workload('split')} 0.05"
    capture = lab.record_locally("-A", *command)
    m4.path.unlink()
    dsp.path.unlink()

    rows = {row["process"]: row for row in lab.report(capture, "processes")}
    assert rows["split"]["pid"] and rows["split"]["coprocessor_cpu"] is None
    assert [(rows[name]["pid"], rows[name]["weight"]) for name in ("m4", "dsp")] == [
        (None, 40 * MS), (None, 150 * MS)]
    cpus = {name: rows[name]["coprocessor_cpu"] for name in ("m4", "dsp")}
    assert len(set(cpus.values())) == 2 and min(cpus.values()) >= os.cpu_count()
    assert self_samples(lab, capture, "--cpu", cpus["dsp"]) == {"filter": 30}
    assert self_samples(lab, capture, "--process", "m4") == {"hot": 10, "cold": 10}
    threads = lab.report(capture, "threads", "--event", "coprocessor")
    assert {(row["name"], row["tid"], row["coprocessor_cpu"]) for row in threads} == {
        (name, None, cpu) for name, cpu in cpus.items()}
    assert {row["value"] for row in lab.report(capture, "info") if row["key"] == "coprocessor"} == {
        f"cpu {cpu}: {name}" for name, cpu in cpus.items()}
    assert f"cpu {cpus['m4']}" in lab.gharial("report", capture, "--view", "processes").stdout
    text = lab.gharial("report", capture, "--process", "m4").stdout
    assert "20 samples of cpu-clock and coprocessor, which weigh 40.0 ms" in text
    assert [(line.split()[0], line.split()[-1]) for line in text.splitlines()[3:5]] == [
        ("75.0%", "cold"), ("25.0%", "hot")]
    health = lab.health(capture, "--process", "m4")
    assert health["cut_stacks"] == health["incomplete_stacks"] == health["unresolved_samples"] == 0


def test_a_restarted_feeder_goes_on_with_its_core(lab):
    first, second = Firmware(lab, "first"), Firmware(lab, "second")
    runs = [script(lab, "core 0 m4 1000000", f"image 0 {each.path} 0 0",
                   f"samples 0 now {first.address['first']} 5")[-1] for each in (first, second)]
    capture = lab.record_locally("-A", "sh", "-c", "; ".join(runs))
    assert len(lab.report(capture, "processes", "--process", "m4")) == 1
    assert self_samples(lab, capture, "--process", "m4") == {"first": 5, "second": 5}


@pytest.mark.parametrize("lines, code, lost", [
    (["samples 3 now 0 9"], "coprocessor-undeclared", 9),
    (["core 0 m4 0", "samples 0 now 0 9"], "coprocessor-period", 9),
    (["core 0 m4 1", "stamp f 3600000000000", "samples 0 f 0 9"], "coprocessor-time", 9),
    ([f"core {n} c{n} 1" for n in range(17)] + ["samples 16 now 0 9"], "coprocessor-limit", 9),
    (["core 0 m4 1", "image 0 scripted_feeder.txt 0 0", "samples 0 now 0 9"],
     "coprocessor-image", 0),
])
def test_a_feeders_mistake_is_named(lab, lines, code, lost):
    shutil.copyfile(__file__, lab.folder / "scripted_feeder.txt")
    capture = record_script(lab, *lines)
    health = lab.health(capture)
    assert code in findings(lab, capture)
    assert (health["lost_samples"], health["samples"]) == (lost, 9 - lost)


def test_a_flood_is_recorded_or_counted(lab):
    health = lab.health(record_script(lab, "core 0 m4 1", "samples 0 now 0 600000"))
    lost = health["lost_samples"] + health["lost_annotations"]
    assert health["samples"] and health["samples"] + lost == 600000
