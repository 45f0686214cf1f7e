"""`ailab label`."""

import click

from ailab.cli.display.output import show, show_json
from ailab.cli.options.annotation import label_option
from ailab.cli.options.named_jobs import name_options
from ailab.cli.options.named_run import named_run
from ailab.cli.options.reports import json_option
from ailab.client.remote import Client
from benchmark.core.results.annotation import describe_labels


@click.command()
@name_options
@label_option
@click.option("--remove", multiple=True, metavar="KEY", help="Remove a label. May be repeated.")
@click.option("--note", metavar="TEXT", help='Replace the note. "" removes it.')
@json_option
def label(
    name: str | None,
    job: int | None,
    identifier: str | None,
    labels: dict[str, str],
    remove: tuple[str, ...],
    note: str | None,
    as_json: bool,
) -> None:
    """Show or change the labels and the note of ID.

    ID is a submission's identifier, or a job's number. Labels that are not named stay.
    """
    client = Client()
    run = named_run(client, name, job, identifier)
    if labels or remove or note is not None:
        view = client.label(run, dict.fromkeys(remove) | labels, note=note)
    else:
        view = client.describe(run)
    if as_json:
        show_json(view)
        return
    show(f"{view.title}: {describe_labels(view.labels) or 'no labels'}")
    if view.note:
        show(f"Note: {view.note}")
