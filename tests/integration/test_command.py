"""How gatord launches a command: as whom, with what, and how it ends."""

import os
import pwd
import signal
from pathlib import Path

import pytest

from harness import is_running, require_perf, require_root, require_tools, wait_until


def run_on(lab, daemon, script, *args, status=0):
    recording = lab.start_record(*daemon.target, *args, "--", "sh", "-c", script)
    recording.wait(status)
    return recording.process.stdout


def test_a_hosts_command_runs_as_nobody_with_nothing_of_the_daemon(lab):
    require_root()
    require_tools("setpriv")
    with open(os.devnull) as leaked:
        daemon = lab.start_daemon("--allow-command", env={"SECRET": "x"},
                                  pass_fds=[leaked.fileno()],
                                  wrapper=["setpriv", "--inh-caps=+sys_admin",
                                           "--ambient-caps=+sys_admin"])
    nobody = pwd.getpwnam("nobody")
    status = run_on(lab, daemon, "exec cat /proc/self/status")
    fields = {name: value.split() for name, _, value in
              (line.partition(":") for line in status.splitlines())}
    assert set(fields["Uid"]) == {str(nobody.pw_uid)}
    assert set(fields["Gid"]) == set(fields["Groups"]) == {str(nobody.pw_gid)}
    for name in ("CapInh", "CapPrm", "CapEff", "CapAmb", "SigBlk", "SigIgn"):
        assert int(fields[name][0], 16) == 0, name
    assert run_on(lab, daemon, "ls /proc/$$/fd; true").split() == ["0", "1", "2"]
    assert "SECRET" not in run_on(lab, daemon, "env")
    assert not run_on(lab, daemon, f"cat {daemon.key_file}", status=4)


@pytest.mark.parametrize("how", ["sudo", "run-as"])
def test_the_board_chooses_the_user_and_the_command_starts_at_home(lab, how):
    require_root()
    user = pwd.getpwnam("daemon")
    daemon = (lab.start_daemon("-a", "--run-as", "daemon") if how == "run-as" else
              lab.start_daemon("-a", env={"SUDO_UID": user.pw_uid, "SUDO_GID": user.pw_gid}))
    output = run_on(lab, daemon, "id -un; echo $HOME; pwd -P > /dev/stdout")
    assert output.split() == ["daemon", user.pw_dir, os.path.realpath(user.pw_dir)]


def test_an_unknown_user_is_refused(lab):
    failure = lab.gatord("--listen", "127.0.0.1", "-a", "--run-as", "no-such-user", status=1)
    assert "there is no user 'no-such-user'" in failure.stderr


def test_a_local_command_has_the_callers_folder_environment_and_input(lab):
    (lab.folder / "input").write_text("from a file\n")
    with open(lab.folder / "input") as stdin:
        gatord = lab.gatord("-o", "c.gcap", "-A", "sh", "-c", "pwd; echo $A $GHARIAL_KEY; cat",
                            env={"A": "kept", "GHARIAL_KEY": "dropped"}, stdin=stdin)
    assert gatord.stdout.splitlines() == [str(lab.folder), "kept", "from a file"]


@pytest.mark.parametrize("script, status", [("exit 7", 7), ("kill -SEGV $$", 128 + signal.SIGSEGV)])
def test_a_failed_command_gives_status_4_and_keeps_the_capture(lab, script, status):
    capture = lab.record_locally("-A", "sh", "-c", script, status=4)
    assert lab.health(capture)["command_status"] == status


def test_a_script_without_an_interpreter_line_goes_to_the_shell(lab):
    script = lab.folder / "script"
    script.write_text('echo "$1"\n')
    script.chmod(0o755)
    assert lab.gatord("-o", "c.gcap", "-A", "./script", "a  b").stdout == "a  b\n"


@pytest.mark.parametrize("name, message", [
    ("no-such-command", "command not found"),
    ("./missing", "No such file"),
    ("./text", "make it executable"),
    ("./orphan", "interpreter"),
    ("./foreign", "another kind of machine"),
])
def test_a_command_that_cannot_run_gets_one_line(lab, name, message):
    (lab.folder / "text").write_text("true\n")
    (lab.folder / "orphan").write_text("#!/no/such/shell\n")
    program = bytearray(Path("/bin/true").read_bytes())
    program[18:20] = (0x7777).to_bytes(2, "little")  # e_machine
    (lab.folder / "foreign").write_bytes(program)
    for executable in ("orphan", "foreign"):
        (lab.folder / executable).chmod(0o755)
    failure = lab.gatord("-o", "c.gcap", "-A", name, status=1)
    assert message in failure.stderr and failure.stderr.count("\n") == 1
    assert not (lab.folder / "c.gcap").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stubborn_process_group_ends_with_the_capture(lab, number):
    recording = lab.start_local_record(
        "-A", "sh", "-c", "trap '' TERM; sleep 600 & echo child $!; wait")
    child = int(recording.process.wait_for_line(r"child (\d+)")[1])
    recording.process.stop(number, status=0 if number == signal.SIGINT else None)
    wait_until(lambda: not is_running(child), "the end of the command's child")


def test_what_a_finished_command_left_running_is_left_alone(lab):
    gatord = lab.gatord("-o", "c.gcap", "-A", "sh", "-c", "sleep 600 & echo $!")
    assert is_running(int(gatord.stdout))


@pytest.mark.parametrize("args, message", [
    (["--counter", "cycles"], "needs -o"),
    (["-o", "c.gcap", "-i", "1", "-p", "1"], "no use with -o"),
    (["-o", "c.gcap", "-r", "fast", "-A", "true"], "--sample-rate wants"),
    (["-o", "c.gcap", "--stacks", "none", "ls"], "after -A"),
    (["-o", "c.gcap", "-A"], "-A needs a value"),
    (["--run-as", "nobody"], "needs --allow-command"),
    (["--allow"], "--allow"),
    (["-p", "65536"], "--port wants"),
])
def test_bad_usage_gets_one_line(lab, args, message):
    failure = lab.gatord(*args, status=2)
    assert message in failure.stderr and failure.stderr.count("\n") == 1


def test_help_and_version(lab):
    assert "Example:" in lab.gatord("--help").stdout
    assert lab.gatord("--version").stdout.split()[1] == lab.gharial("--version").stdout.split()[1]


def test_a_chatty_command_waits_for_a_stalled_host_and_costs_no_samples(lab, daemon):
    require_perf()
    script = f"head -c 50000000 /dev/zero & {lab.workload('busy')} 1; touch spun; wait"
    recording = lab.start_record(*daemon.target, "--cwd", lab.folder, "--", "sh", "-c", script)
    recording.process.send_signal(signal.SIGSTOP)
    wait_until((lab.folder / "spun").exists, "the end of the spinning")
    recording.process.send_signal(signal.SIGCONT)
    health = lab.health(recording.wait())
    assert health["samples"] > 900 and "fast enough" not in str(health["findings"])
    assert len(recording.process.stdout) == 50000000
