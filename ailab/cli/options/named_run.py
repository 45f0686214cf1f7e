"""Finds the run that ID stands for: a job, a submission or an import."""

import click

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
    if not (name and name.isdecimal() and len(name) < 18 and _exists(client, int(name))):
        return given[0]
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
