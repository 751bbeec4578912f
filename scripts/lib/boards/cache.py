"""Folders that are made once and then shared by every checkout, under XDG_CACHE_HOME."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = CACHE_HOME / "gharial-boards"


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other processes from working on the same path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def path_for(name: str, recipe: object) -> Path:
    return FOLDER / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:12]}"


def folder(name: str, recipe: object, fill: Callable[[Path], None]) -> Path:
    """The folder that fill() makes. `recipe` holds all that its content depends on."""
    path = path_for(name, recipe)
    if path.exists():
        return path
    with locked(path):
        if not path.exists():
            draft = Path(f"{path}.draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            fill(draft)
            draft.rename(path)
    return path
