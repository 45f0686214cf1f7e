"""`ailab follow`."""

from pathlib import Path

import click

from ailab.cli.display.conclusion import conclude
from ailab.cli.display.submission import follow_submission
from ailab.cli.options.reports import json_option, summary_options
from ailab.client.remote import Client


@click.command()
@click.argument("identifier", metavar="ID")
@summary_options
@json_option
def follow(identifier: str, markdown: Path | None, junit: Path | None, as_json: bool) -> int:
    """Reattach to the submission ID, wait for its jobs and print their results."""
    client = Client()
    report = follow_submission(client, client.submission(identifier))
    return conclude(report, as_json, markdown, junit)
