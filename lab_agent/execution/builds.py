"""The files that make a cell's build: its program and its model."""

import hashlib
from collections.abc import Sequence

from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from benchmark.core.verdicts.builds import BuildFile, Role
from lab_agent.launch.context import JobContext


def build_files(context: JobContext, cell: Cell, with_sizes: bool = True) -> list[BuildFile]:
    """A size is read from the file, which may have to be fetched for it."""
    program = cell.program_for(context.device.info)
    # The file under the key "model" comes first, since it gives its name to them all.
    model = sorted(cell.model.files.items(), key=lambda item: item[0] != "model")
    roles: dict[Role, list[FileEntry]] = {
        "program": [program] if program else [],
        "model": [entry for _, entry in model],
    }
    files = []
    for role, entries in roles.items():
        if not (hashes := _hashes(entries)):
            continue
        size = (
            sum(context.fetch(sha256).stat().st_size for sha256 in hashes) if with_sizes else None
        )
        renamed = (entry.given_as for entry in entries if entry.given_as)
        name = next(renamed, entries[0].filename)
        sha256 = hashes[0] if len(hashes) == 1 else _joint_hash(hashes)
        files.append(BuildFile(role=role, name=name, sha256=sha256, size=size))
    return files


def model_hash(cell: Cell) -> str:
    hashes = _hashes(list(cell.model.files.values()))
    return _joint_hash(hashes) if hashes else ""


def _hashes(entries: Sequence[FileEntry]) -> list[str]:
    by_name = {name: sha256 for entry in entries for name, sha256 in entry.contents.items()}
    return list(by_name.values())


def _joint_hash(hashes: Sequence[str]) -> str:
    return hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest()
