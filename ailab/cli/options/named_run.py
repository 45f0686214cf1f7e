"""Finds the run that ID stands for: a job, a submission or an import."""

import click

from ailab.cli.options.named_jobs import may_be_job_number
from ailab.client.remote import Client
from benchmark.core.errors import UserError
from lab_agent.service.server_api import Refused


def named_run(
    client: Client, name: str | None, job: int | None, identifier: str | None
) -> int | str:
    """A job's number, or a submission's identifier."""
    given = [choice for choice in (name, job, identifier) if choice]
    if len(given) != 1:
        raise click.UsageError("Name one job or one submission. `ailab jobs` lists them.")
    if not (name and may_be_job_number(name)):
        return given[0]
    if not _exists(client, int(name)):
        return name
    if _exists(client, name):
        raise UserError(f"{name} is both a job and a submission. Say --job {name} or --id {name}.")
    return int(name)


def _exists(client: Client, run: int | str) -> bool:
    try:
        client.describe(run)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return False
    return True
