"""Kernel modules for a board's kernel, built on this machine without root."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import cache, packages
from .errors import Failure, NotOffered
from .models import TRIPLETS, Model

KERNEL_ARCHITECTURES = {"arm64": "arm64", "armhf": "arm"}


def _release(model: Model) -> str:
    kernel_tree = packages.kernel_tree(model.abis[0], model.kernel)
    return next(kernel_tree.glob("usr/lib/modules/*")).name


def _build_tree(model: Model) -> Path:
    """The headers, with the build's tools where their links expect them."""
    release = _release(model)

    def fill(root: Path) -> None:
        try:
            headers = packages.header_tree(model.abis[0], release)
        except NotOffered as failure:
            raise NotOffered(f"{failure} If that kernel has left the archive, delete "
                             f"{cache.FOLDER} to get a newer one.") from failure
        shutil.copytree(headers / "usr/src", root / "src", symlinks=True)
        scripts = (root / f"src/linux-headers-{release}/scripts").readlink()
        tools = packages.kbuild_tree(scripts.parent.name)
        (root / "lib").symlink_to(tools / "usr/lib")

    return cache.folder(f"linux-{release}", (model.abis[0], release), fill)


def build(model: Model, name: str, sources: Sequence[Path]) -> Path:
    """The module NAME.ko, from NAME.c or from a Kbuild file and all that it needs.

    The sources are copied side by side. It is built again only when one of them has changed.
    """
    abi, release = model.abis[0], _release(model)
    files = {"Kbuild": f"obj-m := {name}.o\n".encode(),
             **{source.name: source.read_bytes() for source in sources}}

    def fill(folder: Path) -> None:
        tree = _build_tree(model) / "src"
        common = next(path for path in tree.iterdir() if re.search(r"-common(-rt)?$", path.name))
        for file_name, content in files.items():
            (folder / file_name).write_bytes(content)
        # The architecture's own Makefile names an absolute path, and BTF would need pahole.
        make = subprocess.run(
            ["make", "-C", common, f"O={tree}/linux-headers-{release}", f"M={folder}",
             f"ARCH={KERNEL_ARCHITECTURES[abi]}", f"CROSS_COMPILE={TRIPLETS[abi]}-",
             "CONFIG_DEBUG_INFO_BTF_MODULES=", "KCFLAGS=-Werror", "modules"],
            text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if make.returncode:
            raise Failure(f"cannot build {name}.ko for Linux {release}:\n{make.stdout}")

    return cache.folder(f"module-{name}", (release, files), fill) / f"{name}.ko"
