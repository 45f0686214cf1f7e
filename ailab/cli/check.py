"""`ailab check`."""

from pathlib import Path

import click

from ailab.cli.display.output import json_option, say, show, show_json
from ailab.cli.options.shared import PATH, target_options
from ailab.planning import plans
from benchmark.core.errors import UserError


@click.command()
@click.argument("specs", nargs=-1, required=True, type=PATH, metavar="SPEC...")
@target_options
@json_option
def check(
    specs: tuple[Path, ...],
    program: Path | None,
    settings: dict[str, str],
    root: Path | None,
    as_json: bool,
) -> int:
    """Validate specs and their local files, with no download and no run."""
    checked = []
    for path in specs:
        notes, error = [], None
        try:
            notes = plans.check(path, program=program, settings=settings, root=root)
        except UserError as fault:
            error = str(fault)
            say(f"Error: {error}")
        if not (error or as_json):
            show(f"{path}: ok" + (f" ({'; '.join(notes)})" if notes else ""))
        checked.append({"path": str(path), "ok": not error, "error": error, "notes": notes})
    if as_json:
        show_json({"specs": checked})
    return 0 if all(spec["ok"] for spec in checked) else 2
