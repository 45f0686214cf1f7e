"""Bounds what jobs add to the store of runtimes, since each may ask for another release.

An archive that the operator has fetched or put there is never removed.
"""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MOST_BYTES = 10 * 10**9
# No job lasts this long, so none is still running on a build that has been idle for longer.
_IDLE_SECONDS = 7 * 86400
_DISPOSABLE = "disposable"


class _Entry(NamedTuple):
    last_use: float
    size: int
    path: Path


def set_disposable(archive: Path, disposable: bool) -> None:
    mark = archive.parent / _DISPOSABLE / archive.name
    if disposable:
        mark.parent.mkdir(exist_ok=True)
        mark.touch()
    else:
        mark.unlink(missing_ok=True)


def note_use(build: Path) -> None:
    # The store may be one that this account can only read.
    with suppress(OSError):
        os.utime(build)


def trim(store: Path) -> None:
    """Remove the builds and the disposable archives that were used longest ago."""
    archives = [store / mark.name for mark in store.glob(f"{_DISPOSABLE}/*")]
    entries = []
    for path in [*archives, *store.glob("unpacked/*")]:
        # Another worker may be trimming too.
        with suppress(FileNotFoundError):
            entries.append(_entry(path))
    excess = sum(entry.size for entry in entries) - MOST_BYTES
    for last_use, size, path in sorted(entries):
        if excess <= 0 or last_use > time.time() - _IDLE_SECONDS:
            return
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
            set_disposable(path, False)
        excess -= size


def _entry(path: Path) -> _Entry:
    files = path.iterdir() if path.is_dir() else [path]
    return _Entry(path.stat().st_mtime, sum(file.stat().st_size for file in files), path)
