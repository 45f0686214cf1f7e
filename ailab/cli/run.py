"""`ailab run`."""

from pathlib import Path
from typing import Any

import click

from ailab.cli.display.conclusion import conclude
from ailab.cli.options.destination import Destination, destination_options
from ailab.cli.options.headings import LongCommand
from ailab.cli.options.reports import json_option, summary_options
from ailab.cli.options.target import matrix_option, target_options
from ailab.cli.options.values import PATH
from ailab.planning.plans import plan


@click.command(cls=LongCommand)
@click.argument("targets", nargs=-1, required=True, type=PATH, metavar="TARGET...")
@target_options
@matrix_option
@destination_options
@summary_options
@json_option
def run(
    targets: tuple[Path, ...],
    program: Path | None,
    settings: dict[str, str],
    matrix: dict[str, list[str]],
    root: Path | None,
    markdown: Path | None,
    junit: Path | None,
    as_json: bool,
    **where: Any,
) -> int:
    """Benchmark each TARGET: a spec, a suite of specs, or a model file."""
    destination = Destination(**where)
    work = plan(targets, program=program, settings=settings, matrix=matrix, root=root)
    report = destination.run(work)
    return conclude(report, as_json, markdown, junit)
