"""What all the launches of one cell on one device have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from benchmark.core.errors import UserError
from benchmark.core.results.result import MaybeSide
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks import recipe_for
from lab_agent.launch.batch_builder import BatchBuilder
from lab_agent.launch.context import JobContext
from lab_agent.launch.workspace import Workspace


def host_root(scratch: Path, side: MaybeSide) -> Path:
    """Where a cell's folder on the agent's host lies."""
    return scratch / (side or "cell")


class Setup:
    """A comparison has one for each side. The recipe is resolved here, and nowhere later."""

    def __init__(self, context: JobContext, cell: Cell, side: MaybeSide = "") -> None:
        self.context = context
        self.cell = cell
        self.side = side
        self.recipe = recipe_for(cell)
        self.workspace = Workspace(context, cell, self.recipe, host_root(context.scratch, side))
        self.batch = BatchBuilder(context, cell, self.recipe, side)
        self.runner = self.recipe.runner(self.workspace) if self.recipe.runner else None
        self.is_at_fault = False

    @property
    def can_profile(self) -> bool:
        """Whether a further launch times the operators."""
        # It would first wait for the device to cool, and so say nothing of the heat.
        if self.cell.duration:
            return False
        if self.runner:
            return self.runner.profiles
        return bool(self.recipe.profile_commands)

    @property
    def program_name(self) -> str:
        """What an error calls the program."""
        program = self.workspace.program
        if program:
            return program.given_as or program.filename
        if self.workspace.own_program:
            return PurePosixPath(self.workspace.own_program.path).name
        if self.cell.commands:
            return "The command"
        return "The runner"

    @contextmanager
    def blame_on_error(self) -> Iterator[None]:
        """Note that an error from within is this side's, and not the other's."""
        try:
            yield
        except UserError:
            self.is_at_fault = True
            raise
