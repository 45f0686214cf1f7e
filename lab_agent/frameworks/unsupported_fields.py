"""Refuses what a spec asks of a binary that the lab's command line for it cannot say.

The run would otherwise measure something else than was meant, under the name of what was meant.
"""

from collections.abc import Collection

from benchmark.core.errors import UserError, did_you_mean
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import SETTABLE
from benchmark.core.spec.placeholder_typos import COUNTS
from benchmark.core.spec.placeholders import SHELL_PIECES
from benchmark.core.spec.typos import placeholders_in
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe

# Some recipe takes each of these, so no author means one as a key of their own.
_OPTIONS = (
    *COUNTS,
    "threads",
    "provider",
    "runtime",
    "runtime_version",
    "runtime_library",
    "accelerator",
    "gpu",
    "method",
    "prompt_tokens",
    "generated_tokens",
    "context_depth",
    "only_testing",
    "operators",
)
_TAKEN_BY_THE_LAB = {*SETTABLE, *SHELL_PIECES}.difference(COUNTS)
# FAI-PEP writes -1 for a count that is not given.
_NOT_GIVEN = (None, "", -1, "-1")


def refuse_dropped(
    cell: Cell, recipe: Recipe, matrix: Collection[str], used: Collection[str]
) -> None:
    """`used` has the placeholders of the spec as written: a cell has some of them filled in."""
    runs_program = any("{program}" in command for command in recipe.commands)
    if cell.commands or not runs_program:
        return
    for name in (*_OPTIONS, *matrix):
        if name in used or name in _TAKEN_BY_THE_LAB or recipe.reads(name):
            continue
        # In a power test, "method" is how power is measured.
        if name == "method" and cell.test.is_power_test:
            continue
        # A binary that cannot time operators does what is asked.
        if name == "operators" and cell.value(name) is False:
            continue
        if cell.value(name) not in _NOT_GIVEN:
            hint = did_you_mean(name, [option for option in _OPTIONS if recipe.reads(option)])
            raise UserError(
                f'"{name}" would not reach the program. Remove it, or pass it on as {{{name}}} '
                f'in "flags" or in a command of your own.{hint}'
            )


def refuse_fields(cell: Cell, tool: str, *names: str) -> None:
    """For a test's fields, such as `inputs`, that the tool has no flag for."""
    for name in names:
        # The test may name such a file itself, as {input_files.KEY}.
        if getattr(cell.test, name) and name not in placeholders_in(cell):
            raise UserError(f'"{name}" would not reach {tool}. Remove it.')


def refuse_other_warmup(options: Options, tool: str) -> None:
    """For a tool that always makes one warm-up run."""
    if options.count("warmup") not in (None, 1):
        raise UserError(f'{tool} always makes one warm-up run. Remove "warmup", or make it 1.')
