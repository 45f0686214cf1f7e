"""`ailab hide`."""

import click

from ailab.cli.display.output import show, show_json
from ailab.cli.options.named_jobs import name_options
from ailab.cli.options.named_run import named_run
from ailab.cli.options.reports import json_option
from ailab.client.remote import Client


@click.command()
@name_options
@click.option("--undo", is_flag=True, help="Bring it back.")
@json_option
def hide(
    name: str | None, job: int | None, identifier: str | None, undo: bool, as_json: bool
) -> None:
    """Leave ID out of charts, histories and alerts. Nothing of it is deleted.

    ID is a submission's identifier, or a job's number.
    """
    client = Client()
    view = client.hide(named_run(client, name, job, identifier), hidden=not undo)
    if as_json:
        show_json(view)
    elif undo:
        show(f"{view.title} is back in the charts and the alerts.")
    else:
        show(f"{view.title} is hidden from the charts and the alerts. --undo brings it back.")
