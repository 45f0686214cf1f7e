"""`ailab jobs`, `ailab logs` and `ailab cancel`."""

from collections.abc import Callable
from typing import TypeVar

import click

from ailab.cli.display.output import json_option, plain, say, show_json, show_table
from ailab.cli.options.shared import Count
from ailab.client.remote import Client
from benchmark.core.errors import UserError
from benchmark.core.protocol.client_messages import JobView
from benchmark.core.status import Status
from lab_agent.service.server_api import Refused

T = TypeVar("T")

_NEWEST = 50

_job_option = click.option(
    "--job", type=Count(1), help="A job's number, where NAME would be unclear."
)
_id_option = click.option(
    "--id",
    "identifier",
    metavar="ID",
    help="A submission's identifier, where NAME would be unclear.",
)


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
    """List the newest jobs, or those of the submission ID."""
    client = Client()
    if not (limit or name or identifier):
        limit = _NEWEST
    filters |= {"user_identifier": name or identifier, "status": ",".join(status)}
    # One more shows whether any are left out.
    found = client.jobs(**filters, limit=limit and limit + 1)
    _show(found[:limit], as_json)
    if limit and len(found) > limit:
        say(f"These are the newest {limit:,}. Raise --limit for more.")
    if name and not found:
        explain_number(client, name, f"`ailab logs --job {name}` or `ailab results --job {name}`")


def explain_number(client: Client, word: str, instead: str) -> None:
    """Submissions and jobs both go by numbers, so one that names no submission was likely meant as a job's."""
    asked = {"user_identifier": word, "limit": 1}
    # Imported results have an identifier but no job.
    if word.isdecimal() and not (client.jobs(**asked) or any(client.results(**asked))):
        say(
            f"{word} was taken as a submission's ID, and none has it. For job number {word}, use {instead}."
        )


@click.command()
@click.argument("name", required=False)
@_job_option
@_id_option
@click.option("-f", "--follow", is_flag=True, help="Go on until the job has ended.")
@json_option
def logs(
    name: str | None, job: int | None, identifier: str | None, follow: bool, as_json: bool
) -> None:
    """Print the log of NAME: a job's number, or a submission's identifier."""
    client = Client()
    found = _named_jobs(client, name, job, identifier)
    if as_json:
        show_json(
            {
                "logs": [
                    {"job": one.id, "text": "".join(client.logs(one.id, follow=follow))}
                    for one in found
                ]
            }
        )
        return
    for one in found:
        if len(found) > 1:
            say(f"Job {one.id}, {one.name} on {one.device}:")
        for text in client.logs(one.id, follow=follow):
            click.echo(plain(text), nl=False)
        if not (follow or one.attempts):
            say(f"Job {one.id} has no log: it has not started.")


@click.command()
@click.argument("name", required=False)
@_job_option
@_id_option
@json_option
def cancel(name: str | None, job: int | None, identifier: str | None, as_json: bool) -> None:
    """Cancel NAME: a submission's identifier, or a job's number. Jobs that have ended stay as they are."""
    client = Client()
    found = _named_jobs(client, name, job, identifier)
    _show(
        [client.cancel_job(found[0].id)]
        if len(found) == 1
        else client.cancel(found[0].user_identifier),
        as_json,
    )


def _named_jobs(
    client: Client, name: str | None, job: int | None, identifier: str | None
) -> list[JobView]:
    if job:
        return [client.job(job)]
    if identifier:
        return client.submission(identifier).jobs
    if not name:
        raise click.UsageError("Name a job or a submission. `ailab jobs` lists them.")
    submitted = _unless_absent(lambda: client.submission(name).jobs)
    numbered = (
        _unless_absent(lambda: [client.job(int(name))])
        if name.isdecimal() and len(name) < 18
        else None
    )
    if submitted and numbered and [one.id for one in submitted] != [numbered[0].id]:
        raise UserError(f"{name} is both a job and a submission. Say --job {name} or --id {name}.")
    if found := submitted or numbered:
        return found
    raise UserError(f'There is no job or submission "{name}". `ailab jobs` lists them.')


def _unless_absent(find: Callable[[], T]) -> T | None:
    try:
        return find()
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return None


def _show(found: list[JobView], as_json: bool) -> None:
    if as_json:
        show_json({"jobs": found})
    elif not found:
        say("No jobs match. Submit one with `ailab run`.")
    else:
        header = ["Job", "Submission", "Model", "Device", "User", "Queued", "Status", "Why"]
        show_table(header, map(_row, found), right=["Job"], spare=["User", "Queued"])


def _row(job: JobView) -> list[str]:
    queued = f"{job.queued_at.astimezone():%F %R}" if job.queued_at else ""
    why = job.waiting or (job.error or "").partition("\n")[0][:100]
    return [
        str(job.id),
        job.user_identifier,
        job.name,
        job.device,
        job.user,
        queued,
        job.status,
        why,
    ]
