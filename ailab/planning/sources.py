"""Finds the files that a spec names, checks them, and learns their hashes."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from ailab.planning import downloads
from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.spec.files import FileEntry, is_url
from benchmark.core.units import format_quantity
from lab_agent.execution.url_files import verify


@dataclass
class Sources:
    """`root` is what `//` stands for. `paths` gathers where each resolved file lies, by its hash."""

    root: str | Path | None = None
    paths: dict[str, Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _digests: dict[tuple[Path, str], str] = field(default_factory=dict)
    _downloads: set[Path] = field(default_factory=set)

    def locate(self, entry: FileEntry, folder: Path) -> Path:
        """Where an entry's file lies on this machine, once a URL has been downloaded."""
        location = entry.location or entry.filename
        if is_url(location):
            return self._download(entry)
        if location.startswith("//"):
            if not self.root:
                raise UserError(
                    f'"{location}" begins with //. Say what that stands for with --root-model-dir.'
                )
            folder, location = Path(self.root), location[2:]
        path = folder / os.path.expanduser(location)
        if not os.path.exists(path):
            cure = (
                'Write "/" between folders.'
                if "\\" in location
                else "Paths are relative to the spec."
            )
            raise UserError(f"{path} does not exist. {cure}")
        return path

    def resolve(self, entry: FileEntry, path: Path) -> FileEntry:
        """The entry as the server sees it: by hash, with no word of where it lay."""
        if path.is_dir():
            files = sorted(file for file in path.rglob("*") if file.is_file())
            found: dict[str, object] = {
                "members": {file.relative_to(path).as_posix(): self.add(file) for file in files}
            }
        else:
            found = {"sha256": self.add(path)}
            verify(entry, entry.location or path, lambda algorithm: self._digest(path, algorithm))
        return FileEntry.model_validate(
            entry.model_dump(exclude_unset=True, exclude={"location", "sha256"}) | found
        )

    def add(self, path: Path) -> str:
        if not path.is_file():
            raise UserError(f"{path} is not a regular file.")
        if (size := path.stat().st_size) > limits.UPLOAD_BYTES:
            raise UserError(
                f"{path} is {format_quantity(size, 'B')}, past the limit of {limits.UPLOAD_BYTES >> 30} GiB."
            )
        sha256 = self._digest(path, "sha256")
        self.paths[sha256] = path
        return sha256

    def _digest(self, path: Path, algorithm: str) -> str:
        if (path, algorithm) not in self._digests:
            try:
                with path.open("rb") as file:
                    self._digests[path, algorithm] = hashlib.file_digest(
                        file, algorithm
                    ).hexdigest()
            except OSError as error:
                raise UserError(f"{path} cannot be read: {error.strerror}.") from None
        return self._digests[path, algorithm]

    def _download(self, entry: FileEntry) -> Path:
        path = downloads.copy_of(entry)
        # Once is enough for all the cells that name it.
        if path not in self._downloads:
            self.notes += downloads.bring_up_to_date(entry)
            self._downloads.add(path)
        return path
