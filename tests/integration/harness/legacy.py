"""A network namespace for a test of Arm's sockets, since each namespace has only one set."""

import re
import subprocess
import sys
from pathlib import Path

from .needs import require_namespaces, require_tools
from .network import Machine
from .paths import ROOT

LIGHT = ["--stacks", "none", "--no-scheduling"]


class Island:
    """Give `options` to any method of the Lab to run a program here."""

    def __init__(self, lab):
        require_namespaces()
        require_tools("ip", "nsenter")
        self.lab = lab
        self.machine = Machine(lab, 1)
        self.machine.ip("link set lo up")
        self.options = dict(wrapper=self.machine.wrapper, env={"GHARIAL_LEGACY_ANNOTATIONS": None})
        lab.reachable(ROOT / "tests/integration/legacy_client.py")

    @staticmethod
    def program(code):
        """The words that run some Python, with all of legacy_client.py at hand."""
        code = re.sub(r"(?m)^ {8}", "", code)
        return [sys.executable, "-BS", "-c", f"from legacy_client import *\n{code}"]

    def start(self, code, user=None):
        become = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups"] if user else []
        return self.lab.start(*become, *self.program(code), stdin=subprocess.PIPE, **self.options)

    def start_daemon(self, *args):
        return self.lab.start_daemon(*args, **self.options)

    def start_record(self, *args):
        return self.lab.start_record(*LIGHT, *args, **self.options)

    def record(self, code, *args):
        """The capture of a program that `gatord -o` launches, and all that was printed."""
        recording = self.lab.start_local_record(*LIGHT, *args, "-A", *self.program(code),
                                                **self.options)
        return recording.wait(), recording.process

    def names(self):
        """The abstract names that are listened on."""
        rows = map(str.split, self._table("unix"))
        return {row[7][1:] for row in rows if row[3] == "00010000" and row[7][0] == "@"}

    def ports(self):
        """What listens on TCP, as the kernel's hex for the address and a port."""
        rows = map(str.split, self._table("tcp") + self._table("tcp6"))
        places = (row[1].split(":") for row in rows if row[3] == "0A")
        return {(address, int(port, 16)) for address, port in places}

    def _table(self, name):
        path = Path(f"/proc/{self.machine.pid}/net/{name}")
        return path.read_text().splitlines()[1:] if path.exists() else []


def tell(process, line):
    process.popen.stdin.write(f"{line}\n".encode())
    process.popen.stdin.flush()


def texts(lab, capture, *args):
    return [row["text"] for row in lab.report(capture, "log", *args)]


def legacy_findings(lab, capture):
    return [each for each in lab.health(capture)["findings"] if each["code"].startswith("legacy")]
