"""`ailab examples`."""

import shutil
from importlib import resources
from pathlib import Path

import click

from ailab.cli.display.output import say
from benchmark.core.errors import UserError


@click.command()
@click.argument("folder", default="examples", type=click.Path(path_type=Path))
def examples(folder: Path) -> None:
    """Copy the example specs, programs and models into a new FOLDER. Default: examples."""
    if folder.exists():
        raise UserError(f"{folder} exists. Name a new folder.")
    with resources.as_file(resources.files("ailab.examples")) as source:
        shutil.copytree(source, folder, ignore=shutil.ignore_patterns("__*"))
    say(f"Wrote {folder}. Try: ailab run {folder / 'softmax.yaml'} --local")
