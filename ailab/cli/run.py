"""`ailab run` and `ailab follow`."""

from pathlib import Path
from typing import Any

import click

from ailab.cli.display.conclusion import conclude
from ailab.cli.display.output import json_option
from ailab.cli.options.destination import Destination, destination_options, follow_submission
from ailab.cli.options.shared import PATH, LongCommand, summary_options, target_options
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
    report = destination.run(plan(target, program=program, settings=settings, root=root))
    return conclude(report, as_json, markdown, junit)


@click.command()
@click.argument("identifier", metavar="ID")
@summary_options
@json_option
def follow(identifier: str, markdown: Path | None, junit: Path | None, as_json: bool) -> int:
    """Reattach to the submission ID, wait for its jobs and print their results."""
    from ailab.client.remote import Client

    client = Client()
    return conclude(
        follow_submission(client, client.submission(identifier)), as_json, markdown, junit
    )
