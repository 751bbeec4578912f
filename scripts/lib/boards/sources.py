"""Debian's source packages, fetched without root from where apt has the binary ones."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from . import cache, packages
from .errors import NotOffered


class SourceApt(packages.Apt):
    """Few machines list source packages, so this asks each of their main archives for them."""

    def __init__(self, state: Path):
        super().__init__("amd64", state)
        archives = self._run("apt-get", "indextargets", "--no-release-info", "--format",
                             "$(REPO_URI) $(RELEASE) $(COMPONENT)", "Identifier: Packages")
        keys = ",".join(map(str, Path("/usr/share/keyrings").glob("*-archive-keyring.gpg")))
        signed = f"[signed-by={keys}] " if keys else ""
        listed = state / "sources.list"
        listed.write_text("".join(f"deb-src {signed}{archive}\n"
                                  for archive in set(archives.splitlines())
                                  if archive.endswith(" main")))
        self._options += [f"-oDir::Etc::sourcelist={listed}", "-oDir::Etc::sourceparts=-"]
        self.update([])

    def versions(self, name: str) -> list[str]:
        table = self._run("apt-cache", "madison", name, check=False)
        return re.findall(r"\| *(\S+) *\|.* Sources$", table, re.M)

    def unpack(self, name: str, version: str, folder: Path) -> bool:
        self._run("apt-get", "source", "--download-only", f"{name}={version}", check=False)
        description = self._archives / f"{name}_{version.split(':')[-1]}.dsc"
        shutil.rmtree(folder, ignore_errors=True)
        return not subprocess.run(["dpkg-source", "-x", description, folder],
                                  capture_output=True).returncode


def tree(name: str) -> Path:
    """The unpacked source, with Debian's patches."""
    def fill(root: Path) -> None:
        print(f"fetching the source of {name}", file=sys.stderr)
        apt = SourceApt(root / "apt")
        # A mirror can list an update before it has the files.
        for version in apt.versions(name):
            if apt.unpack(name, version, root / name):
                shutil.rmtree(root / "apt")
                return
            print(f"cannot fetch or unpack the source of {name} {version}", file=sys.stderr)
        raise NotOffered(f"apt finds no source of {name}. Check the network. On a system other "
                         "than Debian 12, set GHARIAL_APT_SOURCES to a file with its sources.")

    release = Path(packages.SOURCES or "/etc/os-release").read_text()
    return cache.folder(f"source-{name}", release, fill) / name
