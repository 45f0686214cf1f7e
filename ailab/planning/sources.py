"""Finds the files that a spec names, checks them, and learns their hashes."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ailab.planning import downloads, hub
from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.spec.files import FileEntry, is_url
from benchmark.core.units import format_quantity
from lab_agent.checksums import verify


@dataclass
class Sources:
    """`root` is what `//` stands for. `paths` gathers each resolved file, by its hash."""

    root: str | Path | None = None
    paths: dict[str, Path] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _digests: dict[tuple[Path, str], str] = field(default_factory=dict)
    _downloads: set[Path] = field(default_factory=set)
    _hub: hub.Downloads = field(default_factory=hub.Downloads)

    def locate(self, entry: FileEntry, folder: Path) -> Path:
        """Where an entry's file lies on this machine, once a URL has been downloaded."""
        location = entry.location or entry.filename
        if is_url(location):
            return self._download(entry)
        if hub.is_hub_address(location):
            return self._hub.fetch(hub.HubFile.parse(location))
        if location.startswith("//"):
            if not self.root:
                raise UserError(
                    f'"{location}" begins with //. Say what that stands for with --root-model-dir.'
                )
            folder = Path(self.root)
            location = location.removeprefix("//")
        path = folder / os.path.expanduser(location)
        if os.path.exists(path):
            return path
        if "\\" in location:
            raise UserError(f'{path} does not exist. Write "/" between folders.')
        raise UserError(f"{path} does not exist. Paths are relative to the spec.")

    def resolve(self, entry: FileEntry, path: Path) -> FileEntry:
        """The entry as the server sees it: by hash, with no word of where it lay."""
        fields = entry.model_dump(exclude_unset=True, exclude={"location", "sha256"})
        if path.is_dir():
            fields["members"] = self._add_folder(path)
        else:
            fields["sha256"] = self._add_file(path)
            verify(entry, entry.location or path, partial(self._digest, path))
        # The address with its commit is the name by which results know the file.
        hub_file = hub.HubFile.of_copy(path)
        if hub_file:
            fields["given_as"] = str(hub_file)
        return FileEntry.model_validate(fields)

    def _add_folder(self, folder: Path) -> dict[str, str]:
        """The hash of each file, by its path within the folder."""
        members = {}
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                members[path.relative_to(folder).as_posix()] = self._add_file(path)
        return members

    def _add_file(self, path: Path) -> str:
        if not path.is_file():
            raise UserError(f"{path} is not a regular file.")
        size = path.stat().st_size
        if size > limits.UPLOAD_BYTES:
            limit = f"{limits.UPLOAD_BYTES >> 30} GiB"
            raise UserError(f"{path} is {format_quantity(size, 'B')}, past the limit of {limit}.")
        sha256 = self._digest(path, "sha256")
        self.paths[sha256] = path
        return sha256

    def _digest(self, path: Path, algorithm: str) -> str:
        if (path, algorithm) not in self._digests:
            try:
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, algorithm)
            except OSError as error:
                raise UserError(f"{path} cannot be read: {error.strerror}.") from None
            self._digests[path, algorithm] = digest.hexdigest()
        return self._digests[path, algorithm]

    def _download(self, entry: FileEntry) -> Path:
        path = downloads.copy_of(entry)
        # Once is enough for all the cells that name it.
        if path not in self._downloads:
            self.notes += downloads.bring_up_to_date(entry)
            self._downloads.add(path)
        return path
