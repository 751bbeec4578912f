"""Pairing: how the host gets a board's key, and what it remembers."""

import signal
import stat

import pytest

from harness import GATORD, GHARIAL
from harness.terminal import Terminal

WRONG_KEY = "ab" * 16


@pytest.fixture
def boards(lab):
    return lab.home / ".config/gharial/boards"


def record(lab, address, **options):
    return lab.gharial("record", address, "--", "true", **options)


def restart(lab, daemon, key_file):
    """Puts a daemon with another key on this one's port."""
    daemon.process.stop()
    lab.start(GATORD, "--listen", daemon.host, "-p", daemon.port, "--key-file", key_file,
              "--allow-command").wait_for_line("Gator ready")


@pytest.mark.parametrize("source", ["file", "variable", "input"])
def test_pairing_remembers_the_key_privately(lab, daemon, boards, source):
    with open(daemon.key_file) as key_input:
        args, options = {"file": (daemon.target, {}),
                         "variable": ([daemon.address], {"env": {"GHARIAL_KEY": daemon.key}}),
                         "input": ([daemon.address], {"stdin": key_input})}[source]
        paired = lab.gharial("pair", *args, **options)
    assert "paired with" in paired.stderr and daemon.key not in paired.stderr
    assert stat.S_IMODE(boards.stat().st_mode) == 0o600
    record(lab, daemon.address)


def test_key_given_to_record_is_not_remembered(lab, daemon, boards):
    record(lab, daemon.address, env={"GHARIAL_KEY": daemon.key})
    assert not boards.exists()
    (line,) = record(lab, daemon.address, status=1).stderr.splitlines()
    assert f"not paired yet; run gharial pair {daemon.address}" in line


@pytest.mark.parametrize("key, message", [(WRONG_KEY, "wrong key"), ("abc", "32 hex digits")])
@pytest.mark.parametrize("command", [["pair"], ["record", "--pid", 1]])
def test_bad_key_gets_one_line(lab, daemon, boards, command, key, message):
    failed = lab.gharial(*command, daemon.address, env={"GHARIAL_KEY": key}, status=1)
    (line,) = failed.stderr.splitlines()
    assert message in line and key not in line
    assert not boards.exists()


def test_key_is_never_an_argument(lab, daemon):
    assert daemon.key not in lab.gharial("pair", daemon.address, daemon.key, status=2).stderr


def test_files_that_others_can_read_are_refused(lab, daemon, boards):
    lab.gharial("pair", *daemon.target)
    boards.chmod(0o644)
    assert f"chmod 600 {boards}" in record(lab, daemon.address, status=1).stderr
    daemon.key_file.chmod(0o640)
    assert f"chmod 600 {daemon.key_file}" in lab.gharial("pair", *daemon.target, status=1).stderr


def test_damaged_list_of_boards_names_the_line(lab, daemon, boards):
    lab.gharial("pair", *daemon.target)
    boards.write_text(f"{boards.read_text()}{daemon.key} pi\n")
    failed = record(lab, daemon.address, status=1)
    assert f"line 3 of {boards}" in failed.stderr and daemon.key not in failed.stderr


def test_prompt_hides_the_key_and_forgives_mistakes(lab, daemon):
    with Terminal() as terminal:
        pair = lab.start(GHARIAL, "pair", daemon.address, **terminal.options)
        for attempt, key in enumerate(["oops", WRONG_KEY, daemon.key], 1):
            terminal.wait_for("Key of ", attempt)
            terminal.type(f"{key}\n")
        pair.wait()
        assert terminal.echoes
        assert "wrong key" in terminal.text and "paired with" in terminal.text
        assert not any(key in terminal.text for key in ("oops", WRONG_KEY, daemon.key))

    with Terminal() as terminal:
        lab.run(GHARIAL, "pair", daemon.address, **terminal.options)
        assert "already paired" in terminal.text


def test_interrupted_prompt_restores_the_echo(lab, daemon):
    with Terminal() as terminal:
        pair = lab.start(GHARIAL, "pair", daemon.address, **terminal.options)
        terminal.wait_for("Key of ")
        assert not terminal.echoes
        terminal.type("\x03")
        pair.wait(-signal.SIGINT)
        assert terminal.echoes


def test_record_pairs_on_first_use_at_a_terminal(lab, daemon):
    with Terminal() as terminal:
        first = lab.start(GHARIAL, "record", daemon.address, "--", "true", **terminal.options)
        terminal.wait_for("Key of ")
        terminal.type(f"{daemon.key}\n")
        first.wait()
    record(lab, daemon.address)


def test_boards_that_swap_addresses_are_both_still_known(lab):
    first, second = lab.start_daemon("-a"), lab.start_daemon("-a")
    lab.gharial("pair", *first.target)
    lab.gharial("pair", *second.target)
    restart(lab, first, second.key_file)
    restart(lab, second, first.key_file)
    for address in (first.address, second.address):
        assert "paired at another address" in record(lab, address).stderr
        assert "paired" not in record(lab, address).stderr


def test_board_with_a_new_key_is_paired_again(lab, daemon, boards):
    lab.gharial("pair", *daemon.target)
    new_key_file = lab.new_path("key")
    restart(lab, daemon, new_key_file)
    (line,) = record(lab, daemon.address, status=1).stderr.splitlines()
    assert "has a different key" in line and "gharial pair" in line

    with Terminal() as terminal:
        again = lab.start(GHARIAL, "record", daemon.address, "--", "true", **terminal.options)
        terminal.wait_for("(?s)has a different key.*Key of ")
        terminal.type(new_key_file.read_text())
        again.wait()
    assert daemon.key not in boards.read_text()
    record(lab, daemon.address)


def test_pairings_at_the_same_time_are_all_kept(lab, boards):
    daemons = [lab.start_daemon() for _ in range(6)]
    for pair in [lab.start(GHARIAL, "pair", *daemon.target) for daemon in daemons]:
        pair.wait()
    assert all(daemon.key in boards.read_text() for daemon in daemons)
