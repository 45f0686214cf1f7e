"""`ailab import`."""

from datetime import datetime
from pathlib import Path

import click

from ailab.cli.display.output import counted, say, show, show_json
from ailab.cli.options.annotation import annotation_options
from ailab.cli.options.reports import json_option
from ailab.cli.options.tool_logs import log_options
from ailab.cli.options.values import parse_past
from ailab.client.importing.storing import Imported, Overrides, import_path
from ailab.client.remote import Client
from ailab.planning.revision import find_revision
from benchmark.core.results.annotation import Annotation
from benchmark.parsers import FORMATS

_NOTES_SHOWN = 20


@click.command("import", epilog=f"Parsers: {', '.join(FORMATS)}.")
@click.argument("path", type=click.Path(path_type=Path, allow_dash=True))
@log_options
@click.option(
    "--model", metavar="NAME", help="The model that a log is of. Default: the one that it names."
)
@click.option("--device", metavar="KIND", help="The kind of device that it ran on.")
@click.option(
    "--id", "identifier", metavar="ID", help="Name the submission. Default: its own, else a number."
)
@click.option("--commit", metavar="SHA", help="The commit that was measured.")
@click.option("--branch", metavar="NAME", help="The branch of --commit that the results go under.")
@click.option(
    "--time",
    metavar="WHEN",
    callback=parse_past,
    help="When a log was measured, as 2026-01-31 or 2026-01-31T14:00. Default: now.",
)
@annotation_options
@json_option
def import_(
    path: Path,
    format: str | None,
    warmup: int,
    model: str | None,
    device: str | None,
    identifier: str | None,
    commit: str | None,
    branch: str | None,
    time: datetime | None,
    labels: dict[str, str],
    note: str,
    as_json: bool,
) -> None:
    """Store results on the server.

    PATH is a tool's log (- for standard input), the --out folder of a local run, a dumpdata file
    of FAI-PEP's results, or the folder of its local reporter.

    An import that the same user repeats with the same options stores nothing new. Another user,
    or other options, can store a second copy.
    """
    if branch and not commit:
        raise click.UsageError("--branch goes with --commit.")
    revision = find_revision(commit, branch) if commit else None
    annotation = Annotation(labels=labels, note=note)
    overrides = Overrides(device, identifier, revision, model, time, annotation)
    imported = import_path(Client(), path, overrides, format, warmup)
    for remark in imported.notes[:_NOTES_SHOWN]:
        say(f"Note: {remark}")
    if imported.duplicate and (labels or note):
        say("Note: Stored results keep their labels and their note. `ailab label` changes those.")
    if as_json:
        show_json(_document(imported))
        return
    results = counted(imported.count, "result")
    if imported.duplicate:
        show(f"Nothing new: the server already has the {results}.")
    else:
        show(f"Imported {results}.")
    show(f"Result URL => {imported.result_url}")


def _document(imported: Imported) -> dict[str, object]:
    identifiers = imported.user_identifiers
    identifier = identifiers[0] if len(identifiers) == 1 else None
    return {
        "user_identifier": identifier,
        "result_url": imported.result_url,
        "count": imported.count,
        "duplicate": imported.duplicate,
        "notes": imported.notes,
    }
