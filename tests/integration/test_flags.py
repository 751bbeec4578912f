"""Arm's flags, on a gatord that records by itself."""

import json
import os
import re
import xml.etree.ElementTree as ElementTree

import pytest

from harness import GATORD, require_perf, require_tools, wait_until
from harness.reader import Capture

LOCAL = ["-o", "c.gcap", "--stacks", "none"]
EVENTS = """<events><category name="Mine">
  <event counter="filesystem_mine" path="/proc/sys/kernel/pid_max" title="Mine" name="Pids"
         class="absolute" description="Tom &amp; &quot;Jerry&quot;"/>
</category></events>"""


def info(lab, capture):
    """The values of each key in the info view."""
    found = {}
    for key, value in (row.values() for row in lab.report(capture, "info")):
        found.setdefault(key, []).append(str(value))
    return found


def write(lab, name, text):
    (lab.folder / name).write_text(text)
    return name


@pytest.mark.parametrize("args, message", [
    ("-M basic", "-M/--metric-group is for Arm's metric presets"),
    ("--workflow=topdown", "-W/--workflow is for Arm's metric presets"),
    ("--metric-mode ebs", "--metric-mode is for Arm's metric presets"),
    ("-R counters,workflows", "-R workflows is for Arm's metric presets"),
    ("-X workflow_spe", "-X/--spe is for SPE"),
    ("-F 1000", "-F/--spe-sample-rate is for SPE"),
    ("-g", "-g/--gpu-timeline is for Mali"),
    ("--smmuv3-model 600", "--smmuv3-model is for the SMMU"),
    ("-l com.example", "-l/--android-pkg is for Android"),
    ("-m .Main", "-m/--android-activity is for Android"),
    ("-n x", "-n/--activity-args is for Android"),
    ("-C cycles", "--counters needs -o"),
    ("-s session.xml", "--session-xml needs -o"),
    ("--force", "--force needs -o"),
    ("-a -A true", "--app and --allow-command"),
    ("-S no -u no", "--system-wide no needs something to follow"),
    ("-w /", "--app-cwd needs a command"),
    ("-p uds --listen ::1", "turns off TCP"),
    ("-R counters -J", "--print and --probe-report"),
    ("-R sessions", "--print wants events.xml"),
    ("-dq", "unknown option -q"),
    ("-o . -a", "--allow-command has no use with -o"),
    ("-o . -Q app -A true", "--app and --wait-process"),
    ("-o . -I no -S yes -A true", "--inherit has no use with --system-wide yes"),
    ("-o . -I poll", "--inherit needs something to follow"),
    ("-o . -I maybe", "yes, no, poll or experimental"),
    ("-o . -t -1", "--max-duration wants"),
    ("-o . -k on", "--exclude-kernel wants yes or no"),
    ("-o . -f 2", "--use-efficient-ftrace wants yes or no"),
    ("-o . -Z 3", "a power of two"),
    ("-o . -N 0", "above 0"),
    ("-o . -C cycles,CYCLES", "CYCLES twice"),
    ("-o . -C Other_cnt0:1 -C other_CNT0:2", "other_CNT0 twice"),
    ("-o . -C Other_cnt0:zz", "decimal or hex"),
    ("-o . -C Other_cnt0:", "decimal or hex"),
    ("-o . -C Other_cnt0:0x10000000000000000", "decimal or hex"),
    ("-o . -C cycles,,faults", "a name is missing"),
    ("-o . -C cycles,Workflow_All", "Workflow_All is one of Arm's metric presets"),
])
def test_refusal_is_one_line(lab, args, message):
    (line,) = lab.gatord("--stacks", "none", *args.split(), status=2).stderr.splitlines()
    assert message in line


@pytest.mark.parametrize("flags", [
    "-r low -u N -k TRUE -Y y -I 0 -x 1 -Z 16 -N 2 -S false -t 600 -Df no -O yes -w /",
    "--sample-rate=low --call-stack-unwinding no --exclude-kernel yes --off-cpu-time=yes "
    "--inherit no --stop-on-exit yes --mmap-pages 16 --num-pmu-counters 2 --system-wide no "
    "--max-duration 600 --disable-kernel-annotations --use-efficient-ftrace no "
    "--disable-cpu-onlining yes --app-cwd /",
], ids=["short", "long"])
def test_flags_reach_the_capture(lab, flags):
    recording = lab.start_local_record(*flags.split(), "-A", "sh", "-c", "pwd; echo $0", "-r")
    facts = Capture(recording.wait()).properties
    wanted = dict(rate="101", stacks="none", exclude_kernel="yes", off_cpu="yes", inherit="no",
                  stop_on_exit="yes", ring_pages="16", pmu_counters="2", system_wide="no",
                  duration="600")
    assert {key: facts.get(key) for key in wanted} == wanted
    assert recording.process.stdout == "/\n-r\n"


def test_kernel_samples_stay_unless_excluded(lab):
    require_perf()

    def kernel_samples(*flags):
        capture = lab.record_locally(*flags, "-t", 0.3, "-A", "dd", "if=/dev/zero", "of=/dev/null")
        return sum(row["self"] for row in lab.report(capture) if "kernel" in row["image"])

    assert kernel_samples("-k", "yes") == 0
    assert kernel_samples() > 0 or os.geteuid() != 0


def test_children_are_left_out_without_inherit(lab):
    require_perf()
    command = ["-A", "sh", "-c", f"{lab.workload('split')} 0.1; true"]

    def sampled(*flags):
        rows = lab.report(lab.record_locally(*flags, *command), "processes")
        return {row["process"] for row in rows if row["samples"]}

    assert "split" in sampled("-I", "experimental")
    assert "split" not in sampled("-I", "no")


def test_counter_list_has_one_spelling_for_each_event(lab):
    recording = lab.start_local_record(
        "-C", "a_cnt0:17,a_cnt1:0x11, a_cnt2:11", "--counters", "a_cnt3:1b,a_ccnt:5,no:such",
        "-A", "true")
    names = ["a_cnt0:0x11", "a_cnt1:0x11", "a_cnt2:0xb", "a_cnt3:0x1b", "a_ccnt", "no:such"]
    assert info(lab, recording.wait())["optional_counter"] == names
    assert "warning: a_cnt3:0x1b is not counted" in recording.process.stderr


def test_counter_list_keeps_the_commas_within_a_name(lab):
    capture = lab.record_locally(
        "-C", "none,/proc/loadavg,name:load,cpu-user,/proc/stat,name:forks,delta=ses ([0-9]{1,20})",
        "-A", "true")
    assert {row["counter"] for row in lab.report(capture, "counters")} == {
        "load", "cpu-user", "forks"}


def test_an_unknown_counter_is_an_error_only_by_our_own_flag(lab):
    assert "no counter 'nothing'" in lab.gatord(*LOCAL, "--counter", "nothing", "-A", "true",
                                                status=1).stderr


def test_capture_outlives_its_command_without_stop_on_exit(lab):
    capture = lab.record_locally("-x", "no", "-t", 0.5, "-A", "true")
    assert (Capture(capture).end["reason"], Capture(capture).end["command_status"]) == (
        "duration", "0")


@pytest.mark.parametrize("scope", ["no", "yes"])
def test_stop_on_exit_waits_for_a_name_and_ends_with_it(lab, scope):
    require_perf()
    program = lab.workload("split", name=f"brief{os.getpid()}")
    recording = lab.start_local_record("-u", "no", "-k", "yes", "-S", scope, "-x", "yes",
                                       "-Q", program.name)
    lab.run("sleep", 0.3)
    assert recording.process.status is None
    running = lab.start(program, 600)
    wait_until(lambda: program.name in {row["process"] for row in lab.report(
        recording.capture, "processes")}, "its samples", interval=0.1)
    assert recording.process.status is None
    running.kill()
    assert Capture(recording.wait()).end["reason"] == "exited"


def test_log_is_shown_or_kept_as_asked(lab):
    def record(*flags):
        recording = lab.start_local_record(*flags, "-A", "true", env={"TOKEN": "hunter2"})
        kept = info(lab, recording.wait()).get("log", [])
        return re.findall(r"gatord: debug: (.*)", recording.process.stderr), kept

    assert record() == ([], [])
    shown, kept = record("-L")
    assert not shown and any(line.endswith("reason = exited") for line in kept)
    shown, kept = record("-dL")
    assert shown == kept and not any("a frame of" in line or "hunter2" in line for line in shown)
    shown, kept = record("--trace")
    assert not kept and any("a frame of" in line for line in shown)


def test_long_version_has_the_build_id(lab):
    require_tools("readelf")
    build_id = re.search(r"Build ID: (\w+)", lab.run("readelf", "-n", GATORD).stdout)[1]
    assert lab.gatord("-V").stdout == f"{lab.gatord('-v').stdout}Build ID {build_id}\n"


def test_listings_agree_and_are_read_back(lab):
    def listing(name, flag="-E", events=write(lab, "mine.xml", EVENTS)):
        return lab.gatord(flag, events, "-R", name).stdout

    names = listing("counters").splitlines()
    assert "filesystem_mine" in names
    assert [each.get("name") for each in ElementTree.fromstring(listing("counters.xml"))] == names
    assert 'filesystem_mine\n    Tom & "Jerry"\n' in listing("Detailed-Counters")

    merged = write(lab, "merged.xml", listing("events.xml"))
    assert listing("counters", "-e", merged).splitlines() == names
    assert len(listing("events.xml", "-e")) < len(listing("events.xml")) / 10

    defaults = write(lab, "defaults.xml", listing("defaults.xml"))
    usual = [each.get("counter") for each in ElementTree.parse(lab.folder / defaults).getroot()]
    assert usual and set(usual) < set(names)
    capture = lab.record_locally("-c", defaults, "-A", "true")
    assert info(lab, capture)["optional_counter"] == usual


def test_files_fill_in_what_the_flags_leave_open(lab):
    session = write(lab, "session.xml", '<session version="1" sample_rate="low" duration="600" '
                    'buffer_mode="streaming" capture_command="pwd" stop_gator="yes"/>')
    text = ('<configurations revision="3"><configuration counter="filesystem_mine"/>'
            '</configurations>')
    recording = lab.start_local_record(
        "--stacks", "fp", "-r", "normal", "-w", "/", "-s", session, "-c", write(lab, "c.xml", text),
        "-E", write(lab, "mine.xml", EVENTS))
    facts = Capture(recording.wait()).properties
    assert (facts["rate"], facts["duration"], recording.process.stdout) == ("1009", "600", "/\n")
    (row,) = (row for row in lab.report(recording.capture, "counters")
              if row["counter"] == "filesystem_mine")
    assert row["max"] == int(open("/proc/sys/kernel/pid_max").read())
    assert (lab.folder / "c.xml").read_text() == text


@pytest.mark.parametrize("flag", ["-s", "-c", "-e", "-E", "-P"])
def test_a_bad_file_stops_gatord_before_it_starts(lab, flag):
    mode = LOCAL if flag == "-s" else ["--listen", "127.0.0.1", "-p", 0]
    failure = lab.gatord(*mode, flag, write(lab, "bad.xml", "\n<a><b></a>"), status=None)
    assert failure.status in (1, 2) and "bad.xml:2: " in failure.stderr and not failure.stdout
    assert (lab.folder / "bad.xml").exists()


def test_probe_report_runs_nothing_and_overwrites_nothing(lab):
    report = lab.folder / "probe_report.json"
    lab.gatord("-J", *LOCAL, "-C", 'no"thing', "-A", "touch", "ran")
    assert os.listdir(lab.folder) == [report.name]
    found = json.loads(report.read_text())
    assert found["capture_starts"] and found["board"]["kernel"] == os.uname().release
    assert 'no-counter:no"thing' in {finding["code"] for finding in found["findings"]}
    assert [each["name"] for each in found["counters"] if each["available"]] == (
        lab.gatord("-R", "counters").stdout.splitlines())

    report.unlink()
    report.symlink_to(write(lab, "precious", "kept"))
    assert "--force" in lab.gatord("-J", "-i", os.getpid(), status=1).stderr
    lab.gatord("--probe-report", "--force", "--counter", "nothing", "-i", os.getpid())
    found = json.loads(report.read_text())
    assert not found["capture_starts"] and "no counter 'nothing'" in found["error"]
    assert (lab.folder / "precious").read_text() == "kept"
