"""`ailab logs`."""

import click

from ailab.cli.display.output import plain, say, show_json
from ailab.cli.options.named_jobs import name_options, named_jobs
from ailab.cli.options.reports import json_option
from ailab.client.remote import Client
from benchmark.core.protocol.client_messages import JobView


@click.command()
@name_options
@click.option("-f", "--follow", is_flag=True, help="Go on until the job has ended.")
@json_option
def logs(
    name: str | None, job: int | None, identifier: str | None, follow: bool, as_json: bool
) -> None:
    """Print the log of ID: a submission's identifier, or a job's number."""
    client = Client()
    jobs = named_jobs(client, name, job, identifier)
    if as_json:
        _show_as_json(client, jobs, follow)
    else:
        _show_as_text(client, jobs, follow)


def _show_as_json(client: Client, jobs: list[JobView], follow: bool) -> None:
    found = []
    for job in jobs:
        text = "".join(client.logs(job.id, follow=follow))
        found.append({"job": job.id, "text": text})
    show_json({"logs": found})


def _show_as_text(client: Client, jobs: list[JobView], follow: bool) -> None:
    for job in jobs:
        if len(jobs) > 1:
            say(f"Job {job.id}, {job.name} on {job.device}:")
        for text in client.logs(job.id, follow=follow):
            click.echo(plain(text), nl=False)
        if not (follow or job.attempts):
            say(f"Job {job.id} has no log: it has not started.")
