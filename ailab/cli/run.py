"""`ailab run`."""

from pathlib import Path
from typing import Any

import click

from ailab.cli.display.conclusion import conclude
from ailab.cli.options.destination import Destination, destination_options
from ailab.cli.options.headings import LongCommand
from ailab.cli.options.reports import json_option, summary_options
from ailab.cli.options.target import target_options
from ailab.cli.options.values import PATH
from ailab.planning.plans import plan


@click.command(cls=LongCommand)
@click.argument("target", type=PATH)
@target_options
@destination_options
@summary_options
@json_option
def run(
    target: Path,
    program: Path | None,
    settings: dict[str, str],
    root: Path | None,
    markdown: Path | None,
    junit: Path | None,
    as_json: bool,
    **where: Any,
) -> int:
    """Benchmark TARGET: a spec, a suite of specs, or a model file."""
    destination = Destination(**where)
    work = plan(target, program=program, settings=settings, root=root)
    report = destination.run(work)
    return conclude(report, as_json, markdown, junit)
