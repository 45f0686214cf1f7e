"""Settles a comparison whose sides are one and the same, with no launch."""

import mmap

from benchmark.core.jobs.plan import CompareOptions
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry, map_files
from benchmark.core.spec.node import Location
from benchmark.core.verdicts.builds import Build
from benchmark.core.verdicts.comparison import Comparison, Verdict
from lab_agent.frameworks.builtin import BARE
from lab_agent.launch.builds import build_files
from lab_agent.launch.context import JobContext
from lab_agent.launch.stage import SIDE_VARIABLE


def needs_no_launch(
    context: JobContext, control: Cell, treatment: Cell, options: CompareOptions
) -> bool:
    """The same bytes under the same names, the same settings, and no way to learn their side."""
    if options.measure_identical:
        return False
    if _without_file_names(control) != _without_file_names(treatment):
        return False
    return not _asks_for_its_side(context, treatment)


def identical_comparison(
    context: JobContext, control: Cell, treatment: Cell, options: CompareOptions
) -> Comparison:
    return Comparison(
        identifier=treatment.test.identifier,
        net_name=treatment.model.name,
        params=treatment.params,
        metric=treatment.test.primary_metric[:200] or "latency",
        device=context.device.info.kind,
        primary=True,
        identical=True,
        verdict=Verdict.SAME,
        change=0,
        low=0,
        high=0,
        margin=options.margin,
        pairs=0,
        control=None,
        treatment=None,
        control_build=Build(files=build_files(context, control, with_sizes=False)),
        treatment_build=Build(files=build_files(context, treatment, with_sizes=False)),
    )


def _without_file_names(cell: Cell) -> dict[str, object]:
    def unnamed(at: Location, entry: FileEntry) -> FileEntry:
        location = entry.location if entry.is_generated else ""
        return entry.model_copy(update={"given_as": "", "location": location, "md5": ""})

    names = {}
    if cell.model.kind == BARE:
        # A bare model is named after its file.
        names = {"model": {"name"}, "test": {"identifier"}}
    return map_files(cell, unnamed).model_dump(exclude=names)


def _asks_for_its_side(context: JobContext, cell: Cell) -> bool:
    """One build can hold both variants, and choose by the variable that names its side."""
    if SIDE_VARIABLE in cell.model_dump_json(exclude_unset=True):
        return True
    # A built-in runner is the only code that runs a bare model, unless the user gives some.
    if cell.model.kind == BARE and not cell.program and not cell.runtime_library:
        return False
    for _, entry in cell.files():
        if any(_mentions_side(context, sha256) for sha256 in entry.contents.values()):
            return True
    return False


def _mentions_side(context: JobContext, sha256: str) -> bool:
    path = context.fetch(sha256)
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return data.find(SIDE_VARIABLE.encode()) >= 0
