"""sysroot.py ABI: prints the folder of the libraries that a static gatord links."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Union

from boards import cache, packages, sources
from boards.errors import Failure

PACKAGES = ("libc6-dev", "libmbedtls-dev", "libzstd-dev")
TOOLCHAINS = Path(__file__).resolve().parents[2] / "cmake/toolchains"
XML_FLAGS = ("-Os -DNDEBUG -fstack-protector-strong -ffunction-sections -fdata-sections "
             "-fno-asynchronous-unwind-tables -fno-unwind-tables")
XML_FEATURES = ("THREADS",)


def run(*argv: Union[Path, str]) -> None:
    result = subprocess.run(argv, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if result.returncode:
        raise Failure(f"cannot build the sysroot:\n{result.stdout[-4000:]}")


def add_libxml2(abi: str, root: Path) -> None:
    """Debian's own static libxml2 needs 33 MB of ICU. This one is the bare parser."""
    source = sources.tree("libxml2")
    print(f"building libxml2 for {abi}", file=sys.stderr)
    features = set(re.findall(r"option\(\s*LIBXML2_WITH_(\w+)",
                              (source / "CMakeLists.txt").read_text()))
    with tempfile.TemporaryDirectory() as build:
        run("cmake", "-S", source, "-B", build, *(["-GNinja"] if shutil.which("ninja") else []),
            f"-DCMAKE_TOOLCHAIN_FILE={TOOLCHAINS / abi}.cmake", f"-DCMAKE_SYSROOT={root}",
            f"-DCMAKE_INSTALL_PREFIX={root}/usr", "-DCMAKE_INSTALL_LIBDIR=lib",
            "-DBUILD_SHARED_LIBS=OFF", "-DCMAKE_BUILD_TYPE=MinSizeRel",
            f"-DCMAKE_C_FLAGS_MINSIZEREL={XML_FLAGS}",
            *(f"-DLIBXML2_WITH_{name}={name in XML_FEATURES}" for name in features))
        run("cmake", "--build", build, "--parallel", str(os.cpu_count() or 1))
        run("cmake", "--install", build, "--component", "development")


def sysroot(abi: str) -> Path:
    debian = packages.tree("sysroot", "amd64" if abi == "x86_64" else abi, PACKAGES)

    def fill(root: Path) -> None:
        run("cp", "--archive", "--link", f"{debian}/.", root)
        add_libxml2(abi, root)

    return cache.folder(f"static-{abi}", (debian.name, XML_FLAGS, XML_FEATURES), fill)


if __name__ == "__main__":
    try:
        print(sysroot(sys.argv[1]))
    except Failure as failure:
        print(failure, file=sys.stderr)
        sys.exit(failure.status)
