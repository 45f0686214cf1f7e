"""Bounds what jobs add to the store of runtimes, since each may ask for another release.

An archive that the operator has fetched or put there is never removed.
"""

import os
import shutil
import time
from collections.abc import Iterable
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
    if disposable:
        _mark(archive).parent.mkdir(exist_ok=True)
        _mark(archive).write_text(_identity(archive))
    else:
        _mark(archive).unlink(missing_ok=True)


def note_use(build: Path, archives: Iterable[Path]) -> None:
    for path in [build, *map(_mark, archives)]:
        # An archive may have no mark, and the store may be one that this account can only read.
        with suppress(OSError):
            os.utime(path)


def trim(store: Path) -> None:
    """Remove the builds and the disposable archives that were used longest ago."""
    entries = _entries(store)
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


def _entries(store: Path) -> list[_Entry]:
    entries = []
    for build in store.glob("unpacked/*"):
        # Another worker may be trimming too.
        with suppress(FileNotFoundError):
            size = sum(file.stat().st_size for file in build.iterdir())
            entries.append(_Entry(build.stat().st_mtime, size, build))
    for mark in store.glob(f"{_DISPOSABLE}/*"):
        archive = store / mark.name
        with suppress(FileNotFoundError):
            # The operator may have put a file of their own in the download's place.
            if mark.read_text() == _identity(archive):
                entries.append(_Entry(mark.stat().st_mtime, archive.stat().st_size, archive))
    return entries


def _mark(archive: Path) -> Path:
    return archive.parent / _DISPOSABLE / archive.name


def _identity(archive: Path) -> str:
    stat = archive.stat()
    return f"{stat.st_size} {stat.st_mtime_ns}"
