"""`ailab prune`. It works on the database itself, so it runs where the server does."""

from dataclasses import asdict
from datetime import timedelta

import click

from ailab.cli.display.output import counted, say, show, show_json
from ailab.cli.options.headings import Decorator
from ailab.cli.options.reports import json_option
from ailab.cli.options.values import parse_duration
from ailab.server.preparation import open_database, using_database

# A younger file may be one that a client has uploaded, and whose job it has yet to submit.
_YOUNGEST = timedelta(hours=1)
_OLDEST = timedelta(days=36500)


def _parse_age(ctx: click.Context, param: click.Parameter, text: str | None) -> timedelta | None:
    seconds = parse_duration(ctx, param, text)
    if seconds is None:
        return None
    if not _YOUNGEST.total_seconds() <= seconds <= _OLDEST.total_seconds():
        raise click.BadParameter("give an age between an hour and 100 years, such as 90d.")
    return timedelta(seconds=seconds)


def _age_option(name: str, help: str) -> Decorator:
    return click.option(name, metavar="AGE", callback=_parse_age, help=help)


@click.command()
@_age_option("--older-than", "Prune all four kinds from this age on, such as 90d.")
@_age_option("--samples", "Prune the samples of operators. Their statistics stay.")
@_age_option("--logs", "Prune jobs' logs.")
@_age_option("--artifacts", "Prune jobs' artifacts.")
@_age_option("--files", "Prune models, programs and other files that nothing needs.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and remove nothing.")
@json_option
def prune(
    older_than: timedelta | None, dry_run: bool, as_json: bool, **given: timedelta | None
) -> None:
    """Remove old details. The server may keep running.

    Whole-model history stays, and so does all that an alert rests on. With no age, this applies
    the AILAB_KEEP_* settings. Run it where the server runs, with its settings.
    """
    open_database()
    # Django's models can be imported only once it is set up.
    from benchmark.operations import retention

    ages = retention.Ages(**{kind: age or older_than for kind, age in given.items()})
    if ages == retention.Ages():
        ages = retention.Ages.of_settings()
    if ages == retention.Ages():
        say("No age is set, so everything is kept. Try: ailab prune --older-than 90d --dry-run")
    with using_database():
        pruned = retention.prune(ages, dry_run)
    if as_json:
        show_json(asdict(pruned) | {"dry_run": dry_run})
        return
    verb = "Would remove" if dry_run else "Removed"
    show(
        f"{verb} the samples of {counted(pruned.samples, 'operator result')}, "
        f"{counted(pruned.logs, 'log')}, {counted(pruned.artifacts, 'artifact')} "
        f"and {counted(pruned.files, 'file')}."
    )
