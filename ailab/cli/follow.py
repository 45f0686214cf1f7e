"""`ailab follow`."""

from pathlib import Path

import click

from ailab.cli.display.conclusion import conclude
from ailab.cli.display.submission import follow_submission
from ailab.cli.options.named_jobs import job_numbered
from ailab.cli.options.reports import json_option, summary_options
from ailab.client.remote import Client


@click.command()
@click.argument("identifier", metavar="ID")
@summary_options
@json_option
def follow(identifier: str, markdown: Path | None, junit: Path | None, as_json: bool) -> int:
    """Reattach to ID, wait for its jobs and print their results.

    ID is a submission's identifier, or a job's number.
    """
    client = Client()
    job = job_numbered(client, identifier)
    submission = client.submission(job.user_identifier if job else identifier)
    if job:
        submission = submission.model_copy(update={"jobs": [job]})
    report = follow_submission(client, submission)
    return conclude(report, as_json, markdown, junit)
