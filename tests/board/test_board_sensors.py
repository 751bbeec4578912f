"""The polled counters on a board, where a module stands in for hardware and nothing else runs."""

import shutil
from pathlib import Path

import pytest
from pytest import approx

from boards import modules, packages
from harness import WORKLOAD_SOURCES, wait_until
from harness.polled import (asking_for, counter_rows, findings, problems, readings,
                            wait_for_level, wait_for_more)

MODULE_SOURCE = Path(__file__).with_name("module") / "stand_ins.c"
PARAMETERS = "/sys/module/stand_ins/parameters"
CPUS = "/sys/devices/system/cpu"
MIB = 1 << 20


class Hardware:
    def __init__(self, lab, board):
        self.lab, self.board = lab, board
        self.recordings = []

    def shell(self, script):
        return self.board.run("sh", "-ec", script).stdout

    def set(self, **parameters):
        self.shell("; ".join(f"echo {value} >{PARAMETERS}/{name}"
                             for name, value in parameters.items()))

    def get(self, name):
        return int(self.shell(f"cat {PARAMETERS}/{name}"))

    def start(self, *args, **options):
        daemon = self.board.start_daemon(**options)
        self.recordings.append(self.lab.start_record(*daemon.target, "--rate", "none", *args))
        return self.recordings[-1]

    def record_after(self, script, options=""):
        """A brief capture in a mount namespace in which the script has run."""
        capture = self.lab.new_path("capture", ".gcap")
        self.board.run("unshare", "-m", "sh", "-ec",
                       f"{script}; exec gatord -o {capture} -r none {options} -A true")
        return capture


@pytest.fixture
def hardware(lab, board):
    hardware = Hardware(lab, board)
    module = shutil.copy(modules.build(board.model, "stand_ins", [MODULE_SOURCE]), lab.folder)
    hardware.shell(f"insmod {module}; echo performance >{CPUS}/cpu0/cpufreq/scaling_governor")
    yield hardware
    hardware.set(hang=0)
    for recording in hardware.recordings:
        recording.process.end()
    hardware.shell(f"echo 1 >{CPUS}/cpu2/online; until rmmod stand_ins; do sleep 0.05; done")


def test_frequency_temperature_and_sensors_follow_the_hardware(lab, hardware):
    recording = hardware.start("--counter", "hwmon_supply_0_0")
    wait_for_level(recording, "temperature-cpu-thermal", 45)
    hardware.set(millidegrees=81500, millivolts=850)
    hardware.shell(f"echo 600000 >{CPUS}/cpu0/cpufreq/scaling_max_freq")
    wait_for_level(recording, "cpu-frequency", 600e6, core=3)
    wait_for_level(recording, "temperature-cpu-thermal", 81.5)
    wait_for_level(recording, "hwmon_supply_0_0", 0.85)
    capture = recording.stop()
    rows = counter_rows(lab, capture)
    assert (rows["cpu-frequency"]["min"], rows["cpu-frequency"]["max"]) == (600e6, 1200e6)
    assert rows["hwmon_supply_0_0"]["max"] == approx(1.2)
    assert 50 < counter_rows(lab, capture, "--cpu", 0)["cpu-idle-wfi"]["mean"] <= 100
    assert rows["pi-throttled"]["max"] == 0
    assert not [code for code in findings(lab, capture) if code.startswith(("thrott", "counter"))]
    assert hardware.get("disk_wakings") == hardware.get("deprecated_reads") == 0


@pytest.mark.all_boards
def test_an_offline_core_is_not_counted_until_it_returns(lab, hardware):
    hardware.shell(f"echo 0 >{CPUS}/cpu2/online")
    recording = hardware.start()
    wait_for_level(recording, "cpu-frequency", 1200e6, core=3)
    assert readings(recording.capture, "cpu-frequency", core=2) == []
    for is_online, level in (1, 1200e6), (0, None), (1, 1200e6):
        hardware.shell(f"echo {is_online} >{CPUS}/cpu2/online")
        wait_for_level(recording, "cpu-frequency", level, core=2)
    hardware.board.run("taskset", 4, "sh", "-c", "for i in $(seq 20000); do :; done")
    capture = recording.stop()
    away, steady = (counter_rows(lab, capture, "--cpu", core) for core in (2, 3))
    assert away["cpu-user"]["sum"] > 0
    for name in "cpu-user", "cpu-frequency", "cpu-idle-wfi":
        assert 0 < away[name]["covered"] < steady[name]["covered"], name


@pytest.mark.parametrize("abi", ["arm64", pytest.param("armhf", marks=pytest.mark.all_boards)])
def test_a_throttled_pi_says_so_while_cpufreq_shows_full_speed(lab, hardware, abi):
    recording = hardware.start(abi=abi)
    wait_for_level(recording, "pi-arm-clock", 1200e6)
    hardware.set(measured_hz=600117000, flags=0x50005)
    wait_for_level(recording, "pi-throttled", 1)
    wait_for_more(recording, "interrupts", 3)
    capture = recording.stop()
    rows = counter_rows(lab, capture)
    assert (rows["cpu-frequency"]["min"], rows["pi-arm-clock"]["min"]) == (1200e6, 600e6)
    assert {name for name, row in rows.items() if name.startswith("pi-") and row["max"] == 1} == {
        "pi-under-voltage", "pi-throttled", "pi-under-voltage-since-boot",
        "pi-throttled-since-boot"}
    finding = findings(lab, capture)["throttled"]
    for words in "under-voltage for ", "throttling for ", "600 MHz of a nominal 1200 MHz":
        assert words in finding["message"]
    assert "power supply" in finding["remedy"]
    assert hardware.get("flags") == 0x50005, "a sticky bit was cleared"


@pytest.mark.all_boards
def test_old_flags_get_a_milder_finding_and_a_dip_between_polls_does_not(lab, hardware):
    hardware.set(old_flags=0x80000)
    found = findings(lab, hardware.record_after("true"))
    assert "soft temperature limit" in found["throttled-earlier"]["message"]
    assert "throttled" not in found
    recording = hardware.start()
    hardware.set(flags=0x10000)
    wait_for_level(recording, "pi-under-voltage-since-boot", 1)
    assert "under-voltage for a moment" in findings(lab, recording.stop())["throttled"]["message"]


@pytest.mark.all_boards
def test_without_the_mailbox_the_deprecated_file_is_read_only_on_request(lab, hardware):
    hardware.set(flags=0x50005)
    capture = hardware.record_after("rm /dev/vcio")
    assert counter_rows(lab, capture)["pi-under-voltage"]["max"] == 1
    assert "/dev/vcio" in problems(capture)["pi-arm-clock"]
    assert "throttled" in findings(lab, capture) and hardware.get("deprecated_reads") == 0
    capture = hardware.record_after("true", "-C pi-throttled")
    assert counter_rows(lab, capture)["pi-throttled"]["max"] == 1


def test_each_optional_file_may_be_missing(lab, hardware):
    hide = "mount -t tmpfs none"
    scripts = {
        "cpu-frequency": f"{hide} {CPUS}/cpufreq",
        "cpu-idle-states": f"for core in {CPUS}/cpu?; do {hide} $core/cpuidle; done",
        "temperature": f"{hide} /sys/class/thermal",
        "hwmon": f"{hide} /sys/class/hwmon",
        "hwmon-supply-in0": "mount --bind /dev/null /sys/class/hwmon/hwmon0/in0_input",
        None: f"mount --bind /dev/null {CPUS}/present; {hide} /sys/class/net",
    }
    optional = set(scripts) - {None}
    for name, script in scripts.items():
        capture = hardware.record_after(script)
        assert optional & set(problems(capture)) == {name} - {None}
        assert counter_rows(lab, capture)["cpu-user"]["sum"] is not None


@pytest.mark.all_boards
def test_a_sensor_stuck_in_its_driver_holds_up_nothing(lab, hardware):
    own = "/sys/class/thermal/thermal_zone0/temp"
    recording = hardware.start(*asking_for(own, "hwmon-supply-in0"))
    wait_for_level(recording, own, 45000)
    hardware.set(hang=1, millivolts=900)
    wait_for_level(recording, "temperature-cpu-thermal", None)
    wait_for_level(recording, own, None)
    wait_for_level(recording, "hwmon-supply-in0", 0.9)
    assert any(f"{own} was not counted" in finding["message"]
               for finding in findings(lab, recording.stop()).values())
    hardware.set(hang=0)
    wait_until(lambda: not hardware.shell("pidof gatord-reader || true"), "the readers' end")


def test_disk_writes_through_a_loop_device_are_counted_once(lab, hardware):
    kernel = packages.kernel_tree("arm64", hardware.board.model.kernel)
    loop = shutil.copy(next(kernel.rglob("loop.ko")), lab.folder)
    hardware.shell(f"insmod {loop}; losetup /dev/loop0 /dev/standin")
    try:
        capture = lab.new_path("capture", ".gcap")
        hardware.board.run("gatord", "-o", capture, "-r", "none", "-C", "disk-written-loop0", "-A",
                           "dd", "if=/dev/zero", "of=/dev/loop0", "bs=1M", "count=8", "conv=fsync")
    finally:
        hardware.shell("losetup -d /dev/loop0; until rmmod loop; do sleep 0.05; done")
    rows = counter_rows(lab, capture)
    assert rows["disk-written"]["sum"] == approx(8 * MIB, rel=0.02)
    assert rows["disk-written-loop0"]["sum"] == approx(8 * MIB, rel=0.02)


@pytest.mark.all_boards
def test_page_faults_are_counted_without_perf(lab, board):
    without_perf, toucher = (board.install(board.compile(WORKLOAD_SOURCES / f"{name}.c"))
                             for name in ("without_perf", "page_toucher"))
    capture = lab.new_path("capture", ".gcap")
    board.run(without_perf, "gatord", "-o", capture, "-A", toucher, 20000)
    row = counter_rows(lab, capture)["page-faults"]
    assert (row["scope"], row["sum"]) == ("board", approx(20000, rel=0.02))
