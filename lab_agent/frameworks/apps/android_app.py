"""Benchmarks that are Android apps: install, start the activity, and collect the results."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.command_line import words
from lab_agent.frameworks.recipe import Recipe

_SCRIPT = "_app/android_app.sh"


@dataclass(frozen=True)
class App:
    package: str
    activity: str
    # In the app's own folder. With none, the app reports to logcat.
    result_file: str = ""

    @classmethod
    def of(cls, cell: Cell, result_file: str = "") -> Self:
        """The app that `model.app` names. Its own result_file outranks the one given here."""
        app = cell.model.app
        assert app
        return cls(app.package, app.activity, str(cell.value("app.result_file") or result_file))


def app_recipe(cell: Cell, app: App, plain: Recipe, as_extras: bool = False) -> Recipe:
    """`plain`, with its program started as an app.

    The program's arguments go to `am start` if `as_extras`, and else into the benchmark.json that
    FAI-PEP's apps read.
    """
    starts = [command for command in plain.commands if _starts_program(command)]
    if len(starts) != 1:
        raise UserError(
            "is an app (model.app), so exactly one of its commands must begin with {program}."
        )
    if cell.env and len(plain.commands) == 1:
        raise UserError('"env" would not reach the app, which Android starts. Remove it.')

    passing = "extras" if as_extras else "json"
    launcher = words("sh", _SCRIPT, app.package, app.activity, app.result_file, passing)
    commands = []
    for command in plain.commands:
        if _starts_program(command):
            command = f"{launcher} {command}"
        commands.append(command)
    return replace(
        plain,
        commands=commands,
        profile_commands=(),
        files={_SCRIPT: Path(__file__).with_name("android_app.sh")},
        result_files=["_app/results"],
        platforms=("android",),
        app=app.package,
    )


def _starts_program(command: str) -> bool:
    return command.lstrip().startswith("{program}")
