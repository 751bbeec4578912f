"""Host and board on two machines: network namespaces of the test's own."""

import hashlib
import subprocess

import pytest

from harness import GATORD, require_perf, require_tools, wire
from harness.network import make_network
from harness.terminal import Terminal


class Bench:
    """A board that runs gatord with its default port and addresses, and a host."""

    def __init__(self, lab):
        self.host, self.board = make_network(lab)
        self.key_file = lab.new_path("key")
        self.gatord = lab.start(GATORD, "--key-file", self.key_file, "--allow-command",
                                wrapper=self.board.wrapper)
        self.gatord.wait_for_line("Gator ready")
        self.key = self.key_file.read_text().strip()
        self.on_host = dict(wrapper=self.host.wrapper)


@pytest.fixture
def bench(lab):
    return Bench(lab)


def s_client(lab, bench, *args):
    require_tools("openssl")
    return lab.start("openssl", "s_client", "-connect", f"{bench.board.ipv4}:8080", "-quiet",
                     *args, stdout=subprocess.PIPE, **bench.on_host)


@pytest.mark.parametrize("form", ["{0.ipv4}", "[{0.ipv6}]:8080"])
def test_host_profiles_the_board_by_ip_address(lab, bench, form):
    require_perf()
    target = form.format(bench.board)
    lab.gharial("pair", target, "--key-file", bench.key_file, **bench.on_host)
    capture = lab.record(target, "--", lab.workload("split"), 1, **bench.on_host)
    assert lab.report(capture)[0]["function"] == "sixty"
    assert not lab.health(capture)["capture_cut"]


@pytest.mark.parametrize("with_identity", [False, True])
def test_openssl_gets_hello_with_the_key(lab, bench, with_identity):
    digest = hashlib.sha256(b"gharial-psk-identity" + bytes.fromhex(bench.key)).hexdigest()
    identity = ["-psk_identity", f"gharial1-{digest[:16]}"] if with_identity else []
    with s_client(lab, bench, "-tls1_2", "-psk", bench.key, *identity).popen.stdout as output:
        kind, payload = next(wire.read_frames(output))
    assert kind == wire.HELLO
    assert {("role", "board"), ("capability", "command")} <= set(wire.parse_properties(payload))


@pytest.mark.parametrize("args", [[], ["-tls1_2"], ["-tls1_2", "-psk", "ab" * 16]])
def test_openssl_gets_nothing_without_the_key(lab, bench, args):
    client = s_client(lab, bench, *args)
    with client.popen.stdout as output:
        assert output.read() == b""
    assert "alert" in client.wait(1).stderr


def test_second_host_learns_who_holds_the_board(lab, bench):
    target = [bench.board.ipv4, "--key-file", bench.key_file]
    first = lab.start_record(*target, "--", "sleep", 1000, **bench.on_host)
    second = lab.gharial("record", *target, "--", "true", status=1, wrapper=bench.board.wrapper)
    assert f" at {bench.host.ipv4} began a capture " in second.stderr
    first.stop()


def test_board_is_known_after_its_address_changes(lab, bench):
    lab.gharial("pair", bench.board.ipv4, "--key-file", bench.key_file, **bench.on_host)
    bench.board.ip(f"address delete {bench.board.ipv4}/24 dev eth0")
    bench.board.ip("address add 192.0.2.77/24 dev eth0")
    moved = lab.gharial("record", "192.0.2.77", "--", "true", **bench.on_host)
    assert "paired at another address" in moved.stderr


def test_banner_tells_how_to_pair(lab):
    _, board = make_network(lab)
    key_file = lab.new_path("key")
    with Terminal() as terminal:
        gatord = lab.start(GATORD, "--key-file", key_file, wrapper=board.wrapper,
                           **terminal.options)
        terminal.wait_for("Gator ready")
        gatord.stop()
        for expected in (board.ipv6, key_file.read_text().strip(), f"gharial pair {board.ipv4}\r"):
            assert expected in terminal.text


@pytest.mark.parametrize("target, cause, remedy", [
    ("192.0.2.2:9", "Connection refused", "start gatord"),
    ("192.0.2.50", "timed out", "firewall"),
    ("198.51.100.1", "unreachable", "on the network"),
    ("board.invalid", "cannot find the host board.invalid", "IP address"),
])
def test_unreachable_board_gets_one_line(lab, target, cause, remedy):
    host, _ = make_network(lab)
    host.ip("neighbour add 192.0.2.50 lladdr 02:00:00:00:00:50 dev eth0")  # Nobody will answer.
    failed = lab.gharial("record", target, "--", "true", status=1, wrapper=host.wrapper)
    (line,) = failed.stderr.splitlines()
    assert cause in line and remedy in line
    assert not list(lab.folder.glob("*.gcap"))
