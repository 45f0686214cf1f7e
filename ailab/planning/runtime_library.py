"""Makes the file that the option runtime_library names a file of its cell, to be uploaded."""

from pydantic import ValidationError

from ailab.planning.file_names import changed_cell
from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from lab_agent.frameworks.options import Options
from lab_agent.runtimes.catalog import parse_version


def with_runtime_library(cell: Cell) -> Cell:
    """Also refuses a wrong runtime_version, before anything is sent."""
    options = Options(cell)
    version = options.text("runtime_version")
    if version:
        version = parse_version(version)
    location = options.text("runtime_library")
    if not location:
        return cell
    if version:
        raise UserError("Both runtime_version and runtime_library are given. Keep one.")
    try:
        entry = FileEntry.model_validate(location)
    except ValidationError:
        raise UserError(
            f'runtime_library should name a library, an AAR or a wheel (it is "{location:.60}").'
        ) from None

    # The placeholder tells whether the path was typed, and so what it is relative to.
    if "runtime_library" in (*cell.settings, *cell.params):
        entry = entry.model_copy(update={"location": "{runtime_library}"})
    return changed_cell(cell, runtime_library=entry)
