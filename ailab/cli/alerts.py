"""`ailab alerts`."""

import click

from ailab.cli.display.output import say, show, show_json
from ailab.cli.options.reports import json_option
from ailab.cli.options.values import Count
from ailab.client.remote import Client
from benchmark.core.protocol.client_messages import AlertView


@click.group(invoke_without_command=True)
@click.option(
    "--all", "everything", is_flag=True, help="Also those that were acknowledged or dismissed."
)
@json_option
@click.pass_context
def alerts(context: click.Context, everything: bool, as_json: bool) -> None:
    """List the newest open alerts."""
    if not context.invoked_subcommand:
        client = Client()
        _show(client, client.alerts(everything=everything), as_json)


@alerts.command()
@click.argument("numbers", nargs=-1, required=True, type=Count(1), metavar="NUMBER...")
@json_option
def acknowledge(numbers: tuple[int, ...], as_json: bool) -> None:
    """Say that someone has seen to these alerts."""
    client = Client()
    _show(client, [client.acknowledge(number) for number in numbers], as_json)


def _show(client: Client, found: list[AlertView], as_json: bool) -> None:
    if as_json:
        show_json({"alerts": found})
        return
    if not found:
        say("No alerts.")
    for alert in found:
        show(f"Alert {alert.id}, {alert.created_at.astimezone():%F %R}: {alert.title}", bold=True)
        detail = alert.detail
        if alert.acknowledged_at:
            detail += f" Acknowledged by {alert.acknowledged_by}."
        show(f"  {detail}")
        if alert.origin:
            show(f"  {alert.origin}")
        show(f"  {client.server}{alert.path}")
        if alert.comparison_path:
            show(f"  Comparison: {client.server}{alert.comparison_path}")
