"""`ailab delete`."""

import sys

import click

from ailab.cli.display.output import say, show, show_json
from ailab.cli.options.named_jobs import name_options
from ailab.cli.options.named_run import named_run
from ailab.cli.options.reports import json_option
from ailab.client.remote import Client
from benchmark.core.errors import UserError


@click.command()
@name_options
@click.option("--yes", is_flag=True, help="Do not ask.")
@json_option
def delete(
    name: str | None, job: int | None, identifier: str | None, yes: bool, as_json: bool
) -> None:
    """Delete ID for good, with its results, logs, artifacts and alerts.

    ID is a submission's identifier, or a job's number. The command says what will go, and asks.
    To take a run out of the charts and keep it, use `ailab hide`.
    """
    client = Client()
    run = named_run(client, name, job, identifier)
    view = client.describe(run)
    say(f"{view.title}, by {view.user}, has {view.contents}.")
    if not (yes or sys.stdin.isatty()):
        raise UserError(
            "Nothing was deleted. Add --yes to delete it for good, or use `ailab hide`."
        )
    if not (yes or click.confirm("Delete it for good?", err=True)):
        raise UserError("Nothing was deleted.")
    deleted = client.delete(run)
    if as_json:
        show_json(deleted)
    else:
        show(f"Deleted {deleted}.")
