"""The options that say in which forms a command reports."""

import os
from pathlib import Path

import click

from ailab.cli.options.headings import together

_NEW_FILE = click.Path(path_type=Path, dir_okay=False, readable=False, writable=True)


def _creatable(ctx: click.Context, param: click.Parameter, path: Path | None) -> Path | None:
    """A file that cannot be written is better found before the run than after it."""
    if not path or path.exists():
        return path
    folder = path.absolute().parent
    while not folder.exists():
        folder = folder.parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise click.BadParameter(
            f"{path} cannot be made, since {folder} is not a folder that you can write to."
        )
    return path


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
summary_options = together(
    click.option(
        "--markdown",
        type=_NEW_FILE,
        callback=_creatable,
        help="Write a summary for a pull request.",
    ),
    click.option(
        "--junit", type=_NEW_FILE, callback=_creatable, help="Write JUnit XML for a CI service."
    ),
)
