"""What an attempt has to tell the server, kept on disk until the server has it."""

import hashlib
import shutil
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from benchmark.core.durable import move_durably

Kind = Literal["log", "update", "batch", "outcome"]
# The server would not take an entry, or met a fault of its own with it.
Loss = Literal["refused", "faulted"]


class Spool:
    """A folder for one attempt, whose entries' names sort in the order of sending."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.attempt = int(folder.name)
        self._count = max((int(entry.name[:8]) for entry in self.entries()), default=0)

    def entries(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*"))

    def add(self, kind: Kind, message: BaseModel) -> None:
        self._draft().write_text(message.model_dump_json(), encoding="utf-8")
        # Losing the last lines of a log to a power cut is not worth a wait for the disk.
        self._commit(f".{kind}", durable=kind != "log")

    def add_file(self, path: Path) -> str:
        shutil.copyfile(path, self._draft())
        with self._draft().open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        self._commit(f"-{sha256}.file", durable=True)
        return sha256

    def set_aside(self, entry: Path, loss: Loss) -> None:
        """Note that an entry was not stored.

        The note outlasts the agent and takes no disk space.
        """
        entry.replace(self.folder / loss)

    def has(self, loss: Loss) -> bool:
        return (self.folder / loss).exists()

    def discard(self) -> None:
        # The last goes first, so that a crash cannot leave an outcome without what came before it.
        for entry in reversed(self.entries()):
            entry.unlink()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _draft(self) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / "draft"

    def _commit(self, ending: str, durable: bool) -> None:
        self._count += 1
        entry = self.folder / f"{self._count:08}{ending}"
        if durable:
            move_durably(self._draft(), entry)
        else:
            self._draft().rename(entry)
