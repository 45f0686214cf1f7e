"""Finds the jobs that ID stands for, which is a job's number or a submission's identifier."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from ailab.cli.options.headings import together
from ailab.cli.options.values import Count
from ailab.client.remote import Client
from benchmark.core.errors import UserError
from benchmark.core.protocol.client_messages import JobView
from lab_agent.service.server_api import Refused

# The arguments of `named_jobs`.
name_options = together(
    click.argument("name", required=False, metavar="ID"),
    click.option("--job", type=Count(1), help="A job's number, where ID would be unclear."),
    click.option(
        "--id",
        "identifier",
        metavar="ID",
        help="A submission's identifier, where ID would be unclear.",
    ),
)


def may_be_job_number(word: str) -> bool:
    return word.isdecimal() and len(word) < 18


def named_jobs(
    client: Client, name: str | None, job: int | None, identifier: str | None
) -> list[JobView]:
    if job:
        return [client.job(job)]
    if identifier:
        return client.submission(identifier).jobs
    if not name:
        raise click.UsageError("Name a job or a submission. `ailab jobs` lists them.")

    submitted = []
    with _unless_absent():
        submitted = client.submission(name).jobs
    numbered = []
    if may_be_job_number(name):
        with _unless_absent():
            numbered = [client.job(int(name))]
    if not (submitted or numbered):
        raise UserError(f'There is no job or submission "{name}". `ailab jobs` lists them.')
    numbers = {found.id for found in submitted + numbered}
    if submitted and numbered and len(numbers) > 1:
        raise UserError(f"{name} is both a job and a submission. Say --job {name} or --id {name}.")
    return submitted or numbered


def job_numbered(client: Client, word: str) -> JobView | None:
    """The job of this number, unless a submission or an import has the number as its identifier."""
    if not may_be_job_number(word):
        return None
    with _unless_absent():
        client.describe(word)
        return None
    with _unless_absent():
        return client.job(int(word))
    return None


@contextmanager
def _unless_absent() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        if refusal.status != 404:
            raise
