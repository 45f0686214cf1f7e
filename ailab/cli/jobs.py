"""`ailab jobs`."""

import click

from ailab.cli.display.jobs import show_jobs
from ailab.cli.display.output import say
from ailab.cli.options.named_jobs import job_numbered
from ailab.cli.options.reports import json_option
from ailab.cli.options.values import Count
from ailab.client.remote import Client
from benchmark.core.status import Status

_NEWEST = 50


@click.command()
@click.argument("name", required=False, metavar="[ID]")
@click.option("--id", "identifier", metavar="ID", help="Only this submission's.")
@click.option(
    "--status",
    multiple=True,
    metavar="STATE",
    type=click.Choice([status.value for status in Status], case_sensitive=False),
    help=f"Only those in this state: {', '.join(Status)}. May be repeated.",
)
@click.option("--user", metavar="NAME", help="Only this user's.")
@click.option("--device", metavar="KIND", help="Only those for this kind of device.")
@click.option("--queue", metavar="NAME", help="Only those in this queue.")
@click.option(
    "--limit",
    type=Count(1),
    help=f"The most to list. Default: {_NEWEST}, but all of a submission's.",
)
@json_option
def jobs(
    name: str | None,
    identifier: str | None,
    status: tuple[str, ...],
    limit: int | None,
    as_json: bool,
    **filters: object,
) -> None:
    """List the newest jobs, or those of ID: a submission's identifier, or a job's number."""
    client = Client()
    if not (limit or name or identifier):
        limit = _NEWEST
    filters |= {"user_identifier": name or identifier, "status": ",".join(status)}
    # One more shows whether any are left out.
    asked = limit + 1 if limit else None
    found = client.jobs(**filters, limit=asked)
    if name and not found and (job := job_numbered(client, name)):
        of_submission = client.jobs(**filters | {"user_identifier": job.user_identifier})
        found = [listed for listed in of_submission if listed.id == job.id]
    show_jobs(found[:limit], as_json)
    if limit and len(found) > limit:
        say(f"These are the newest {limit:,}. Raise --limit for more.")
