"""Turns specs into plans, finding every mistake that can be found before anything runs."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ailab.planning import hub
from ailab.planning.arguments import Settings, settings_as_text
from ailab.planning.cell_files import CellFiles
from ailab.planning.cells import RunnableCell, checked_cells
from ailab.planning.inputs import inputs_used
from ailab.planning.program_libraries import with_libraries
from ailab.planning.sources import Sources
from ailab.planning.sweeps import Matrix, swept
from ailab.planning.targets import SpecFile, blaming, read_target
from benchmark.core.errors import UserError, did_you_mean
from benchmark.core.jobs.plan import Plan
from benchmark.core.spec.expand import GROUP, SETTABLE
from benchmark.core.spec.placeholders import SHELL_PIECES
from benchmark.core.spec.typos import placeholders_in
from benchmark.core.spec.unsupported import unsupported_notes
from lab_agent.frameworks.binaries.onnx_perf_test_sizes import with_sizes
from lab_agent.frameworks.builtin import BARE


@dataclass
class Work:
    """One plan for each spec, where their files lie on this machine, and notes for the user."""

    plans: list[Plan]
    paths: dict[str, Path]
    notes: list[str] = field(default_factory=list)


def plan(
    target: str | Path | Sequence[str | Path],
    *,
    program: str | Path | None = None,
    settings: Settings | None = None,
    matrix: Matrix | None = None,
    root: str | Path | None = None,
) -> Work:
    """The work that a spec, a suite or a model file stands for, or a list of them.

    `program` replaces the spec's own.
    """
    specs = _read_targets([target] if isinstance(target, str | os.PathLike) else target)
    texts = settings_as_text(settings)
    return plan_specs(specs, program=program, settings=texts, matrix=matrix, root=root)


def _read_targets(targets: Sequence[str | Path]) -> list[SpecFile]:
    """Model files of one name are known by their paths, so that their results stay apart."""
    if not targets:
        raise UserError("Name a spec or a model file.")
    specs = []
    for path in dict.fromkeys(Path(target) for target in targets):
        specs += read_target(path)
    if len(targets) == 1:
        return specs
    names = Counter(file.spec.model.name for file in specs)
    for number, file in enumerate(specs):
        model = file.spec.model
        if model.kind == BARE and names[model.name] > 1:
            model = model.model_copy(update={"name": str(file.path)[-200:]})
            specs[number] = replace(file, spec=file.spec.model_copy(update={"model": model}))
    return specs


def plan_specs(
    specs: Sequence[SpecFile],
    *,
    program: str | Path | None,
    settings: Mapping[str, str],
    root: str | Path | None,
    matrix: Matrix | None = None,
    allow_unused_settings: bool = False,
) -> Work:
    _require_program(program)
    sources = Sources(root)
    plans = []
    notes = []
    planned: list[RunnableCell] = []
    for written in specs:
        file, own_settings = swept(written, settings, matrix)
        with blaming(file.path):
            runnables = checked_cells(file.spec, program, own_settings)
            _refuse_unused_axes(matrix or {}, file, runnables)
            resolved = _resolve_files(file, runnables, sources)
            plans.append(Plan(cells=[runnable.cell for runnable in resolved]))
        notes += [f"{file.path}: {note}." for note in _doubts(file, runnables)]
        planned += resolved
    if settings and not allow_unused_settings:
        _refuse_unused(settings, specs, planned)
    return Work(plans, sources.paths, notes + sources.notes)


def check(
    target: str | Path,
    *,
    program: str | Path | None = None,
    settings: Settings | None = None,
    matrix: Matrix | None = None,
    root: str | Path | None = None,
) -> list[str]:
    """Validate a target with no download and no run. Gives notes on what a run would still need."""
    _require_program(program)
    if hub.is_hub_address(target):
        hub.HubFile.parse(target).require_model()
        return ["needs a download"]
    sources = Sources(root)
    notes = []
    for written in read_target(Path(target)):
        file, own_settings = swept(written, settings_as_text(settings), matrix)
        with blaming(file.path):
            runnables = checked_cells(file.spec, program, own_settings)
            _refuse_unused_axes(matrix or {}, file, runnables)
            notes += _doubts(file, runnables)
            for runnable in runnables:
                notes += CellFiles(runnable, file, sources).check()
    return list(dict.fromkeys(notes))


def _require_program(program: str | Path | None) -> None:
    if program and not os.path.isfile(program):
        raise UserError(f"The program {program} does not exist, or is not a file.")


def _resolve_files(
    file: SpecFile, runnables: Sequence[RunnableCell], sources: Sources
) -> list[RunnableCell]:
    """Each cell gets its files' hashes, and the input sizes that only its model's file can give."""
    used = placeholders_in(file.spec)
    resolved = []
    for runnable in runnables:
        cell = CellFiles(runnable, file, sources).resolve()
        cell = with_sizes(cell, runnable.recipe, sources.paths, used)
        if runnable.recipe.check_model:
            runnable.recipe.check_model(cell, sources.paths)
        if runnable.recipe.libraries_of:
            cell = with_libraries(cell, runnable.recipe.libraries_of, sources)
        resolved.append(RunnableCell(cell, runnable.recipe))
    return resolved


def _doubts(file: SpecFile, runnables: Sequence[RunnableCell]) -> list[str]:
    """What will not be done as the spec's author may expect."""
    notes = list(file.notes)
    for runnable in runnables:
        notes += [note.removesuffix(".") for note in unsupported_notes(runnable.cell)]
    if file.spec.default_args:
        notes.append('"default_args" holds flags of run_bench, which only that command reads')
    return list(dict.fromkeys(notes))


def _refuse_unused_axes(matrix: Matrix, file: SpecFile, runnables: Sequence[RunnableCell]) -> None:
    """The same work would be measured several times, under the names of different work."""
    known = {*SETTABLE, *SHELL_PIECES, *placeholders_in(file.spec)}
    for runnable in runnables:
        known.update(runnable.names_read(matrix))
        known.update(runnable.placeholders())
    for key in matrix:
        if key not in known:
            hint = did_you_mean(key, known)
            raise UserError(f'--matrix {key}: nothing in the spec uses "{key}".{hint}')


def _refuse_unused(
    settings: Mapping[str, str], specs: Sequence[SpecFile], runnables: Sequence[RunnableCell]
) -> None:
    """A setting that nothing reads is a typing mistake, and the wrong work would be measured."""
    known = {*SETTABLE, *SHELL_PIECES, GROUP}
    for file in specs:
        known.update(placeholders_in(file.spec))
    for runnable in runnables:
        known.update(runnable.cell.params)
        known.update(runnable.names_read(settings))
        known.update(runnable.placeholders())
        known.update(inputs_used(runnable.cell, runnable.recipe.commands))
    for key in settings:
        if key not in known:
            hint = did_you_mean(key, known)
            raise UserError(f'Nothing in the spec uses the setting "{key}".{hint}')
