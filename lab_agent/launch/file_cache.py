"""The files that jobs have needed, kept by hash under a size cap."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from benchmark.core.durable import move_durably
from benchmark.core.errors import LabError
from lab_agent.deadline import Deadline
from lab_agent.locks import acquired

# Gives the bytes of the file with a hash.
Source = Callable[[str, Deadline], Iterable[bytes]]

# Jobs get hard links. Every cached file has this time of change, so any other time shows that a
# program wrote to it.
_UNTOUCHED = 10**9


class FileCache:
    def __init__(self, folder: Path, capacity: int, source: Source) -> None:
        self.folder = folder
        self.capacity = capacity
        self.source = source

    def link(self, sha256: str, target: Path, deadline: Deadline) -> Path:
        """Put the file at `target`, fetching it if need be. The link keeps it from eviction."""
        if _intact(target):
            return target
        target.unlink(missing_ok=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / sha256
        with acquired(self._lock(sha256), deadline):
            fetched = not _intact(path)
            if fetched:
                self._fetch(sha256, path, deadline)
            os.utime(path, (time.time(), _UNTOUCHED))
            target.hardlink_to(path)
        if fetched:
            self.evict()
        return target

    def evict(self) -> None:
        """Remove the files used longest ago, until the rest fit."""
        files = []
        for path in self.folder.glob("?" * 64):
            with suppress(FileNotFoundError):
                files.append((path.stat(), path))
        excess = sum(stat.st_size for stat, _ in files) - self.capacity
        for stat, path in sorted(files, key=lambda file: file[0].st_atime):
            is_in_use = stat.st_nlink > 1
            if excess > 0 and not is_in_use:
                with suppress(Timeout), self._lock(path.name).acquire(blocking=False):
                    path.unlink(missing_ok=True)
                    excess -= stat.st_size

    def _lock(self, sha256: str) -> FileLock:
        return FileLock(self.folder / f"{sha256[:2]}.lock")

    def _fetch(self, sha256: str, path: Path, deadline: Deadline) -> None:
        # One partial file for each lock, so a crash cannot leave them piling up.
        partial = self.folder / f"{sha256[:2]}.partial"
        digest = hashlib.sha256()
        partial.unlink(missing_ok=True)
        try:
            with partial.open("wb") as file:
                for chunk in self.source(sha256, deadline):
                    deadline.remaining()
                    digest.update(chunk)
                    file.write(chunk)
            if digest.hexdigest() != sha256:
                actual = digest.hexdigest()[:12]
                raise LabError(f"The file {sha256[:12]} arrived changed: its hash is {actual}.")
            partial.chmod(0o555)
            # Else a power cut could leave an empty file that passes for intact.
            move_durably(partial, path)
        finally:
            partial.unlink(missing_ok=True)


def _intact(path: Path) -> bool:
    try:
        stat = path.stat()
    except FileNotFoundError:
        return False
    return stat.st_mtime == _UNTOUCHED and stat.st_mode & 0o777 == 0o555
