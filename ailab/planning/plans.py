"""Turns specs into plans, finding every mistake that can be found before anything is sent or run."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from ailab.planning.arguments import Settings, settings_as_text
from ailab.planning.inputs import inputs_used, with_inputs
from ailab.planning.sources import Sources
from ailab.planning.targets import SpecFile, blaming, read_target
from benchmark.core.errors import UserError, did_you_mean, field_path
from benchmark.core.jobs.budgets import refuse_unclear_budgets
from benchmark.core.jobs.plan import Plan
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import SETTABLE, expand
from benchmark.core.spec.files import FileEntry, is_url, map_files
from benchmark.core.spec.misspelt import COUNTS, refuse_misspelt
from benchmark.core.spec.node import Location, walk
from benchmark.core.spec.placeholders import PLACEHOLDER, SHELL_PIECES, Placeholders
from benchmark.core.spec.sections import ANY_ABI
from benchmark.core.spec.typos import placeholders_in, refuse_typos
from benchmark.core.spec.unhonoured import unhonoured
from lab_agent.frameworks import recipe_for
from lab_agent.frameworks.dropped import refuse_dropped
from lab_agent.frameworks.onnx_perf_test_sizes import with_sizes

_STARTS_PROGRAM = re.compile(r"""(^|[;&|(\n])[ \t]*(exec +)?["']?\{program\}""")


@dataclass
class Work:
    """One plan for each spec, where their files lie on this machine, and what the user should be told."""

    plans: list[Plan]
    paths: dict[str, Path]
    notes: list[str] = field(default_factory=list)


def plan(
    target: str | Path,
    *,
    program: str | Path | None = None,
    settings: Settings | None = None,
    root: str | Path | None = None,
) -> Work:
    """The work that a spec, a suite or a model file stands for. `program` replaces the spec's own."""
    specs, texts = read_target(Path(target)), settings_as_text(settings)
    work = plan_specs(specs, program=program, settings=texts, root=root)
    refuse_unused(texts, specs, work)
    return work


def plan_specs(
    specs: Sequence[SpecFile],
    *,
    program: str | Path | None,
    settings: Mapping[str, str],
    root: str | Path | None,
) -> Work:
    _find_program(program)
    sources, plans, notes = Sources(root), [], []
    for file in specs:
        with blaming(file.path):
            cells = _cells(file, program, settings)
            resolved = [_resolved(cell, file.path.parent, sources) for cell in cells]
            used = placeholders_in(file.spec)
            plans.append(Plan(cells=[with_sizes(cell, sources.paths, used) for cell in resolved]))
            notes += [f"{file.path}: {note}." for note in _doubts(file, cells)]
    return Work(plans, sources.paths, notes + sources.notes)


def check(
    target: str | Path,
    *,
    program: str | Path | None = None,
    settings: Settings | None = None,
    root: str | Path | None = None,
) -> list[str]:
    """Validate a target with no download and no run. Gives notes on what a run would still need."""
    _find_program(program)
    sources, notes = Sources(root), []
    for file in read_target(Path(target)):
        with blaming(file.path):
            cells = _cells(file, program, settings_as_text(settings))
            notes += _doubts(file, cells)
            for cell in cells:
                if _lacks_program(cell):
                    notes.append("needs --program")
                for at, entry in cell.files():
                    location = Placeholders(cell, {}).text(entry.location)
                    if entry.is_generated or is_url(location):
                        continue
                    if names := PLACEHOLDER.findall(location):
                        notes += [f"needs --set {name}=..." for name in names]
                    elif location.startswith("//") and not root:
                        notes.append("needs --root-model-dir")
                    else:
                        _resolve(cell, at, entry, file.path.parent, sources)
    return list(dict.fromkeys(notes))


def _find_program(program: str | Path | None) -> None:
    if program and not os.path.isfile(program):
        raise UserError(f"The program {program} does not exist, or is not a file.")


def _cells(file: SpecFile, program: str | Path | None, settings: Mapping[str, str]) -> list[Cell]:
    spec, settings = with_inputs(file.spec, settings)
    if program:
        given = FileEntry(filename=Path(program).name, location=os.path.abspath(program))
        spec = spec.model_copy(update={"program": {ANY_ABI: given}})
    cells = expand(spec, settings)
    extra_keys = {key for _, node in walk(spec) for key in node.model_extra or ()}
    # A misspelt "commands" is a better thing to hear of than the lack of commands that follows from it.
    read: set[str] = {"meta"}
    taken: dict[int, set[str]] = {cell.position: set() for cell in cells}
    faults = []
    for cell in cells:
        try:
            with _in_field(("tests", cell.position)):
                recipe = recipe_for(cell)
                _check_parser(cell)
                refuse_unclear_budgets(cell)
                for command in recipe.commands:
                    Placeholders(cell, {}).shell(command)
            read.update(filter(recipe.reads, extra_keys))
            taken[cell.position].update(
                filter(recipe.reads, (*extra_keys, *settings, *cell.params, *COUNTS)),
                PLACEHOLDER.findall(" ".join(recipe.commands)),
            )
        except UserError as fault:
            faults.append(fault)
    refuse_typos(spec, read)
    if faults:
        raise faults[0]
    refuse_misspelt(spec, cells, taken)
    used = placeholders_in(spec)
    for cell in cells:
        with _in_field(("tests", cell.position)):
            refuse_dropped(cell, recipe_for(cell), spec.tests[cell.position].matrix, used)
    return cells


def _doubts(file: SpecFile, cells: Sequence[Cell]) -> list[str]:
    """What will not be done as the spec's author may expect."""
    notes = [*file.notes, *(note.removesuffix(".") for cell in cells for note in unhonoured(cell))]
    if file.spec.default_args:
        notes.append('"default_args" holds flags of run_bench, which only that command reads')
    return list(dict.fromkeys(notes))


def _check_parser(cell: Cell) -> None:
    if cell.test.parser:
        from benchmark.parsers import FORMATS

        if cell.test.parser not in FORMATS:
            known = did_you_mean(cell.test.parser, FORMATS) or f" Known: {', '.join(FORMATS)}."
            raise UserError(f'parser "{cell.test.parser}" is not a format.{known}')


def _lacks_program(cell: Cell) -> bool:
    uses = any("{program}" in command for command in recipe_for(cell).commands)
    return uses and not cell.program and cell.value("program") is None


def _resolved(cell: Cell, folder: Path, sources: Sources) -> Cell:
    if _lacks_program(cell):
        raise UserError(
            f'tests[{cell.position}] runs {{program}}. Give it with --program, or as "program" in the spec.'
        )
    return map_files(cell, lambda at, entry: _resolve(cell, at, entry, folder, sources))


def _resolve(
    cell: Cell, at: Location, entry: FileEntry, folder: Path, sources: Sources
) -> FileEntry:
    if entry.is_generated:
        return entry
    names = Placeholders(cell, {})
    place = (
        ("tests", cell.position, *at[1:])
        if at[0] == "test"
        else at[:1]
        if at == ("program", ANY_ABI)
        else at
    )
    with _in_field(place):
        # A path that the user typed with --set is relative to where it was typed.
        if (first := PLACEHOLDER.match(entry.location)) and first[1] in cell.settings:
            folder = Path()
        # A real path may hold braces, so one that exists is taken as it is.
        location = (
            entry.location
            if os.path.exists(folder / entry.location)
            else names.text(entry.location)
        )
        if (missing := PLACEHOLDER.search(location)) and not os.path.exists(folder / location):
            raise UserError(f'"{location}" needs a value: give --set {missing[1]}=...')
        entry = entry.model_copy(update={"location": location})
        path = sources.locate(entry, folder)
        started = at[0] == "program" and any(map(_STARTS_PROGRAM.search, recipe_for(cell).commands))
        if started and not is_url(location) and not path.stat().st_mode & 0o111:
            raise UserError(f"{path} is not executable. Run: chmod +x {path}")
        return sources.resolve(entry, path)


@contextmanager
def _in_field(at: Location) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{field_path(at)}: {error}") from None


def refuse_unused(settings: Mapping[str, str], specs: Sequence[SpecFile], work: Work) -> None:
    """A setting that nothing reads is a typing mistake, and the run would measure something else than was meant."""
    if not settings:
        return
    known = {*SETTABLE, *SHELL_PIECES}.union(*(placeholders_in(file.spec) for file in specs))
    for cell in (cell for one in work.plans for cell in one.cells):
        recipe = recipe_for(cell)
        known |= {
            *cell.params,
            *filter(recipe.reads, settings),
            *PLACEHOLDER.findall(" ".join(recipe.commands)),
        }
        known |= inputs_used(cell, recipe.commands)
    if unused := [key for key in settings if key not in known]:
        raise UserError(
            f'--set {unused[0]}: nothing in the spec uses "{unused[0]}".{did_you_mean(unused[0], known)}'
        )
