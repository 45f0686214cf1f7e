"""Gives a launch on the host files that are no hard links, at the cost of one copy for each job.

`onnx.load` refuses external data that has a second link, and a confined job must not reach the
cache. A copy is moved into each launch's folder, and back afterwards to the job's spares.
"""

import hashlib
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lab_agent.devices.base import LocalFile


def may_be_external_data(files: Sequence[LocalFile]) -> set[str]:
    """The names of all that lies beside an ONNX model, whose weights may have any name."""
    names = {file.name for file in files}
    models = {name for name in names if name.lower().endswith(".onnx")}
    if not models:
        return set()
    return names - models


@dataclass(frozen=True)
class Loan:
    """A copy that lies in a launch's folder, and is kept as `spare` between launches."""

    target: Path
    spare: Path
    state: tuple[int, ...]

    def take_back(self) -> None:
        """A copy that the launch changed stays, and is removed with its folder."""
        with suppress(OSError):
            if _state(self.target) == self.state:
                self.target.replace(self.spare)


def lend_copy(file: LocalFile, target: Path, spares: Path) -> Loan:
    name_hash = hashlib.sha256(file.name.encode()).hexdigest()[:16]
    spare = spares / f"{file.sha256}.{name_hash}"
    if spare.exists():
        spare.replace(target)
    else:
        shutil.copy2(file.path, target)
    return Loan(target, spare, _state(target))


def _state(path: Path) -> tuple[int, ...]:
    stat = os.lstat(path)
    return stat.st_ino, stat.st_nlink, stat.st_mode, stat.st_size, stat.st_mtime_ns
