"""`ailab cancel`."""

import click

from ailab.cli.display.jobs import show_jobs
from ailab.cli.options.named_jobs import name_options, named_jobs
from ailab.cli.options.reports import json_option
from ailab.client.remote import Client


@click.command()
@name_options
@json_option
def cancel(name: str | None, job: int | None, identifier: str | None, as_json: bool) -> None:
    """Cancel ID: a submission's identifier, or a job's number. Jobs that have ended stay as
    they are.
    """
    client = Client()
    jobs = named_jobs(client, name, job, identifier)
    if len(jobs) == 1:
        cancelled = [client.cancel_job(jobs[0].id)]
    else:
        cancelled = client.cancel(jobs[0].user_identifier)
    show_jobs(cancelled, as_json)
