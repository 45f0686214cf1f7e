"""The files that make a cell's build: its program, its model and its own runtime library."""

import hashlib
from collections.abc import Collection, Iterable

from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from benchmark.core.verdicts.builds import BuildFile, Role
from lab_agent.launch.context import JobContext


def build_files(context: JobContext, cell: Cell, with_sizes: bool = True) -> list[BuildFile]:
    """A size is read from the file, which may have to be fetched for it."""
    files = []
    for role, entries in _entries_by_role(context, cell).items():
        hashes = list(files_by_name(entries).values())
        if not hashes:
            continue
        size = None
        if with_sizes:
            size = sum(context.fetch(sha256).stat().st_size for sha256 in hashes)
        sha256 = hashes[0] if len(hashes) == 1 else _joint_hash(hashes)
        files.append(BuildFile(role=role, name=_name(entries), sha256=sha256, size=size))
    return files


def model_hash(cell: Cell) -> str:
    hashes = files_by_name(cell.model.files.values()).values()
    return _joint_hash(hashes) if hashes else ""


def files_by_name(entries: Iterable[FileEntry]) -> dict[str, str]:
    """The hash of each file. An entry that is a folder has several."""
    hashes: dict[str, str] = {}
    for entry in entries:
        hashes |= entry.contents
    return hashes


def _entries_by_role(context: JobContext, cell: Cell) -> dict[Role, list[FileEntry]]:
    roles: dict[Role, list[FileEntry]] = {"program": [], "model": []}
    program = cell.program_for(context.device.info)
    if program:
        # Two builds may differ only in a library, where the program is a thin front to it.
        roles["program"] = [program, *cell.model.libraries]
    for key, entry in cell.model.files.items():
        if key == "model":
            # It comes first, since it gives its name to them all.
            roles["model"].insert(0, entry)
        else:
            roles["model"].append(entry)
    if cell.runtime_library:
        roles["runtime"] = [cell.runtime_library]
    return roles


def _name(entries: list[FileEntry]) -> str:
    """As the user called it, where it was given another name or came from the model hub."""
    for entry in entries:
        if entry.given_as:
            return entry.given_as
    return entries[0].filename


def _joint_hash(hashes: Collection[str]) -> str:
    return hashlib.sha256("".join(sorted(hashes)).encode()).hexdigest()
