"""Refuses what a spec asks of a binary that the lab's command line for it cannot say.

The run would otherwise measure something else than was meant, under the name of what was meant.
"""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.typos import placeholders_in
from lab_agent.frameworks.options import Options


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
