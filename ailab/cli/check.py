"""`ailab check`."""

from pathlib import Path

import click

from ailab.cli.display.output import say, show, show_json
from ailab.cli.options.reports import json_option
from ailab.cli.options.target import matrix_option, target_options
from ailab.cli.options.values import PATH
from ailab.planning import plans
from benchmark.core.errors import UserError


@click.command()
@click.argument("specs", nargs=-1, required=True, type=PATH, metavar="SPEC...")
@target_options
@matrix_option
@json_option
def check(
    specs: tuple[Path, ...],
    program: Path | None,
    settings: dict[str, str],
    matrix: dict[str, list[str]],
    root: Path | None,
    as_json: bool,
) -> int:
    """Validate specs and their local files, with no download and no run."""
    checked: list[dict[str, object]] = []
    status = 0
    for path in specs:
        try:
            notes = plans.check(path, program=program, settings=settings, matrix=matrix, root=root)
        except UserError as error:
            say(f"Error: {error}")
            checked.append({"path": str(path), "ok": False, "error": str(error), "notes": []})
            status = error.exit_status
            continue
        checked.append({"path": str(path), "ok": True, "error": None, "notes": notes})
        if not as_json:
            _show_valid(path, notes)
    if as_json:
        show_json({"specs": checked})
    return status


def _show_valid(path: Path, notes: list[str]) -> None:
    line = f"{path}: ok"
    if notes:
        line += f" ({'; '.join(notes)})"
    show(line)
