"""Refuses a cell that its device cannot run, or that its agent may not."""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.placeholders import SHELL_PIECES
from lab_agent.devices.programs import check_program
from lab_agent.frameworks.recipe import Recipe
from lab_agent.launch.context import JobContext


def admit(context: JobContext, cell: Cell, recipe: Recipe) -> None:
    """The server has checked some of this, but the agent's operator decides what its host runs."""
    device = context.device
    info = device.info

    unmet = cell.unmet_by(info.model_copy(update={"host_commands": context.host_commands}))
    if unmet:
        raise UserError(f"{info.kind} cannot run it: it {unmet}.")

    if recipe.platforms and info.platform not in recipe.platforms:
        wanted = " or ".join(recipe.platforms)
        raise UserError(
            f"{info.kind} cannot run it: its program is for {wanted}. Choose such a device."
        )

    if device.runs_on_host and not context.host_commands and not is_harmless(cell, recipe):
        raise UserError(
            "Its commands would run on the agent's host. Start the agent with --host-commands."
        )

    needs_python = any("{python}" in command for command in recipe.commands)
    if needs_python and not device.python:
        raise UserError(f"{info.kind} has no Python, which its commands use as {{python}}.")

    program = cell.program_for(info)
    if program and program.sha256:
        check_program(program.filename, context.fetch(program.sha256), info)


def is_harmless(cell: Cell, recipe: Recipe) -> bool:
    """Whether its commands only hand the submitter's program to a phone."""
    return recipe.safe_on_host and not _has_own_shell_text(cell)


def _has_own_shell_text(cell: Cell) -> bool:
    if cell.commands or cell.env or cell.test.asan:
        return True
    return any(cell.value(name) for name in SHELL_PIECES)
