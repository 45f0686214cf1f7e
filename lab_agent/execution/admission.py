"""Refuses a cell that its device cannot run, or that its agent may not."""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.placeholders import SHELL_PIECES
from lab_agent.devices.programs import check_program
from lab_agent.frameworks.recipe import Recipe
from lab_agent.launch.context import JobContext


def admit(context: JobContext, cell: Cell, recipe: Recipe) -> None:
    """The server has checked some of this, but it is the agent's operator who decides what runs on the host."""
    device, info = context.device, context.device.info
    if unmet := cell.unmet_by(info.model_copy(update={"host_commands": context.host_commands})):
        raise UserError(f"{info.kind} cannot run it: it {unmet}.")
    if recipe.platforms and info.platform not in recipe.platforms:
        wanted = " or ".join(recipe.platforms)
        raise UserError(
            f"{info.kind} cannot run it: its program is for {wanted}. Choose such a device."
        )
    harmless = recipe.safe_on_host and not _has_own_shell_text(cell)
    if device.runs_on_host and not context.host_commands and not harmless:
        raise UserError(
            "Its commands would run on the agent's host. Start the agent with --host-commands."
        )
    if not device.python and any("{python}" in command for command in recipe.commands):
        raise UserError(
            f"{info.kind} has no Python for a built-in runner. Give a binary with --program."
        )
    if (program := cell.program_for(info)) and program.sha256:
        check_program(program.filename, context.fetch(program.sha256), info)


def _has_own_shell_text(cell: Cell) -> bool:
    return any([cell.commands, *map(cell.value, SHELL_PIECES), cell.env, cell.test.asan])
