"""sysroot.py ABI: prints the folder of the libraries that a static gatord links."""

import sys
from pathlib import Path

from boards import packages
from boards.errors import Failure

PACKAGES = ("libc6-dev", "libmbedtls-dev", "libzstd-dev")


def sysroot(abi: str) -> Path:
    return packages.tree("sysroot", "amd64" if abi == "x86_64" else abi, PACKAGES)


if __name__ == "__main__":
    try:
        print(sysroot(sys.argv[1]))
    except Failure as failure:
        print(failure, file=sys.stderr)
        sys.exit(failure.status)
