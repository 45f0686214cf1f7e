"""Adds the shared libraries that a user's program loads to those that are pushed with it."""

from collections.abc import Callable, Mapping
from pathlib import Path

from ailab.planning.file_names import changed_cell
from ailab.planning.sources import Sources
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry


def with_libraries(
    cell: Cell, libraries_of: Callable[[Path], Mapping[str, Path]], sources: Sources
) -> Cell:
    """For a cell whose files are resolved. The spec's own libraries outrank those that are found.

    The builds for several ABIs would share one folder on the device, so they are left alone.
    """
    programs = list(cell.program.values())
    if len(programs) != 1 or not programs[0].sha256:
        return cell
    libraries = list(cell.model.libraries)
    listed = {entry.filename for entry in libraries}
    for name, path in libraries_of(sources.paths[programs[0].sha256]).items():
        if name not in listed:
            libraries.append(sources.resolve(FileEntry(filename=name), path))
    if len(libraries) == len(listed):
        return cell
    return changed_cell(cell, model=cell.model.model_copy(update={"libraries": libraries}))
