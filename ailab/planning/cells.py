"""Expands a spec into its cells, finds each cell's recipe, and refuses the spec's mistakes."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ailab.planning.inputs import with_inputs
from ailab.planning.runtime_library import with_runtime_library
from benchmark.core.errors import UserError, did_you_mean, field_path
from benchmark.core.jobs.budgets import refuse_unclear_budgets
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import expand
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.node import Location, walk
from benchmark.core.spec.placeholder_typos import COUNTS, refuse_placeholder_typos
from benchmark.core.spec.placeholders import PLACEHOLDER, Placeholders
from benchmark.core.spec.sections import ANY_ABI, Spec
from benchmark.core.spec.typos import placeholders_in, refuse_typos
from lab_agent.frameworks import recipe_for
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.unsupported_fields import refuse_dropped


@dataclass(frozen=True)
class RunnableCell:
    """A cell with the recipe that launches it."""

    cell: Cell
    recipe: Recipe

    @classmethod
    def of(cls, cell: Cell) -> "RunnableCell":
        return cls(cell, recipe_for(cell))

    @property
    def runs_program(self) -> bool:
        return any("{program}" in command for command in self.recipe.commands)

    @property
    def lacks_program(self) -> bool:
        is_given = bool(self.cell.program) or self.cell.value("program") is not None
        return self.runs_program and not (is_given or self.recipe.own_program)

    def names_read(self, names: Iterable[str]) -> set[str]:
        """Those of the names that the recipe takes as options."""
        return {name for name in names if self.recipe.reads(name)}

    def placeholders(self) -> list[str]:
        """The names in braces in the recipe's commands."""
        return PLACEHOLDER.findall(" ".join(self.recipe.commands))


def with_program(spec: Spec, program: str | Path) -> Spec:
    """The spec with this program, for every ABI, in place of its own."""
    entry = FileEntry(filename=Path(program).name, location=os.path.abspath(program))
    return spec.model_copy(update={"program": {ANY_ABI: entry}})


def checked_cells(
    spec: Spec, program: str | Path | None, settings: Mapping[str, str]
) -> list[RunnableCell]:
    """The spec's cells, once every mistake that shows without opening its files is ruled out."""
    spec, settings = with_inputs(spec, settings)
    if program:
        spec = with_program(spec, program)

    runnables = []
    faults = []
    for cell in expand(spec, settings):
        try:
            runnables.append(_checked(cell))
        except UserError as fault:
            faults.append(fault)
    # Typos come first: a misspelt "commands" is a better thing to hear of than the lack of
    # commands that follows from it.
    extra_keys = _extra_keys(spec)
    read = {"meta"}
    for runnable in runnables:
        read |= runnable.names_read(extra_keys)
    refuse_typos(spec, read)
    if faults:
        raise faults[0]

    _refuse_placeholder_typos_options(spec, runnables, [*extra_keys, *settings, *COUNTS])
    _refuse_dropped_options(spec, runnables)
    return runnables


@contextmanager
def in_field(at: Location) -> Iterator[None]:
    """Put a field's path in front of the errors that its value causes."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{field_path(at)}: {error}") from None


def _checked(cell: Cell) -> RunnableCell:
    with in_field(("tests", cell.position)):
        runnable = RunnableCell.of(cell)
        if cell.test.parser:
            _refuse_unknown_parser(cell.test.parser)
        refuse_unclear_budgets(cell)
        for command in runnable.recipe.commands:
            # Filling a command refuses a placeholder that cannot stand where it does.
            Placeholders(cell, {}).shell(command)
        if runnable.recipe.reads("runtime_library"):
            runnable = replace(runnable, cell=with_runtime_library(cell))
    return runnable


def _refuse_unknown_parser(parser: str) -> None:
    # The parsers take 70 ms to import, and few specs name one.
    from benchmark.parsers import FORMATS

    if parser not in FORMATS:
        known = did_you_mean(parser, FORMATS) or f" Known: {', '.join(FORMATS)}."
        raise UserError(f'parser "{parser}" is not a format.{known}')


def _extra_keys(spec: Spec) -> set[str]:
    """The keys that the author added to the spec's own fields."""
    keys: set[str] = set()
    for _, node in walk(spec):
        keys.update(node.model_extra or ())
    return keys


def _refuse_placeholder_typos_options(
    spec: Spec, runnables: Sequence[RunnableCell], offered: Sequence[str]
) -> None:
    taken_by_test: dict[int, set[str]] = {}
    for runnable in runnables:
        taken = taken_by_test.setdefault(runnable.cell.position, set())
        taken.update(runnable.names_read([*offered, *runnable.cell.params]))
        taken.update(runnable.placeholders())
    cells = [runnable.cell for runnable in runnables]
    refuse_placeholder_typos(spec, cells, taken_by_test)


def _refuse_dropped_options(spec: Spec, runnables: Sequence[RunnableCell]) -> None:
    used = placeholders_in(spec)
    for runnable in runnables:
        position = runnable.cell.position
        with in_field(("tests", position)):
            refuse_dropped(runnable.cell, runnable.recipe, spec.tests[position].matrix, used)
