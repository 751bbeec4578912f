"""Writes the archive that Linux unpacks at boot: "newc" cpio, with every file owned by root."""

import itertools
import os
import stat
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO


class Archive:
    """The kernel reads archives that follow each other as one, so this may append to a file."""

    def __init__(self, file: BinaryIO):
        self._file = file
        self._inodes = itertools.count(1)
        self._folders = {PurePosixPath("/")}

    def _write(self, name: str, mode: int, data: bytes = b"") -> None:
        encoded = os.fsencode(name) + b"\0"
        fields = (next(self._inodes), mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(encoded), 0)
        header = b"070701" + b"".join(b"%08x" % field for field in fields) + encoded
        for part in (header, data):
            self._file.write(part + bytes(-len(part) % 4))

    def _add(self, path: str, mode: int, data: bytes = b"") -> None:
        for parent in reversed(PurePosixPath(path).parents):
            if parent not in self._folders:
                self._folders.add(parent)
                self._write(str(parent), stat.S_IFDIR | 0o755)
        self._write(path, mode, data)

    def add_file(self, path: str, data: bytes, permissions: int = 0o644) -> None:
        self._add(path, stat.S_IFREG | permissions, data)

    def add_link(self, path: str, target: str) -> None:
        self._add(path, stat.S_IFLNK | 0o777, os.fsencode(target))

    def add_tree(self, path: str, root: Path, without: tuple[str, ...]) -> None:
        """`without` has glob patterns of what to leave out."""
        for source in _walk(root, without):
            name = str(path / source.relative_to(root))
            if source.is_symlink():
                self.add_link(name, os.readlink(source))
            else:
                self.add_file(name, source.read_bytes(),
                              0o755 if source.stat().st_mode & stat.S_IXUSR else 0o644)

    def finish(self) -> None:
        self._write("TRAILER!!!", 0)


def _walk(folder: Path, without: tuple[str, ...]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if any(map(path.match, without)):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _walk(path, without)
        else:
            yield path
