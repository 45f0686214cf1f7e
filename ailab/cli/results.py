"""`ailab results`."""

import codecs
import csv
import io
import sys
from collections.abc import Iterator, Mapping
from itertools import chain, islice

import click

from ailab.cli.display.output import json_option, say, show_json, show_table
from ailab.cli.display.tables import show_results
from ailab.cli.jobs import explain_number
from ailab.cli.options.shared import Count
from ailab.client.remote import Client
from ailab.planning.arguments import whole_number
from benchmark.core.results.executorch_records import FailedJob, v3_records
from benchmark.core.results.result import Result
from benchmark.core.results.spreadsheet import unguarded
from benchmark.core.results.statistics import STATISTICS
from benchmark.core.units import format_statistic

_TABLE_ROWS = 50


@click.command()
@click.argument("filters", nargs=-1, metavar="[ID] [COLUMN=VALUE]...")
@click.option("--id", "user_identifier", metavar="ID", help="Only this submission's.")
@click.option("--job", type=Count(1), help="Only this job's.")
@click.option("--model", "net_name", metavar="NAME", help="Only this model's.")
@click.option("--device", metavar="KIND", help="Only those from this kind of device.")
@click.option("--metric", metavar="NAME", help="Only this metric, such as latency.")
@click.option("--commit", metavar="SHA", help="Only this commit's.")
@click.option(
    "--scope",
    type=click.Choice(["net", "operator", "op_type"]),
    help="Whole models, operators or their types. Default: all, but net in a table.",
)
@click.option("--sort", metavar="COLUMN", help="Order by this column. -p50 puts the slowest first.")
@click.option(
    "--limit",
    type=Count(1),
    help=f"The most to print. Default: all, but {_TABLE_ROWS} in a table with no ID.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json", "csv", "executorch-v3"]),
    default="table",
    help="Default: table.",
)
@click.option("--csv", "as_csv", is_flag=True, help="The same as --format csv.")
@json_option
def results(
    filters: tuple[str, ...],
    limit: int | None,
    form: str,
    as_csv: bool,
    as_json: bool,
    **named: object,
) -> None:
    """Print stored results: those of a submission, or the newest that match the filters of the visualize page."""
    form = "json" if as_json else "csv" if as_csv else form
    asked = {column: [str(value)] for column, value in named.items() if value is not None}
    words = [given for given in filters if "=" not in given]
    if extra := words[0 if "user_identifier" in asked else 1 :]:
        raise click.UsageError(
            f"\"{extra[0]}\" would be a second ID. A filter is COLUMN=VALUE: metric=latency, or 'where=p50>500ms'.\n"
            "For several submissions, repeat user_identifier=ID."
        )
    for given in filters:
        column, equals, value = given.partition("=")
        asked.setdefault(column if equals else "user_identifier", []).append(
            value if equals else given
        )
    for text in asked.pop("limit", ()):
        most = whole_number(text, "limit", least=1)
        limit = min(most, limit or most)
    if of_one_run := bool(asked.keys() & {"user_identifier", "job"}):
        asked.setdefault("sort", ["id"])
    if capped := form == "table" and not (limit or of_one_run):
        limit = _TABLE_ROWS
    if form == "table" and not asked.keys() & {"scope", "type", "op_type"}:
        asked["scope"] = ["net"]
    client = Client()
    is_exported = form == "csv" or (form == "table" and any(asked.get("columns", ())))
    # The server writes those rows itself, so the first only shows whether there are any.
    found = client.results(**asked, limit=1 if is_exported else limit)
    first = list(islice(found, 1))
    found = chain(first, found)
    if form == "csv":
        sys.stdout.writelines(_exported(client, asked, limit))
    elif form == "json":
        show_json({"results": list(found)})
    elif form == "executorch-v3":
        _show_records(client, list(found), asked)
    elif first:
        if is_exported:
            count = _show_columns("".join(_exported(client, asked, limit)))
        else:
            rows = list(found)
            show_results(rows, always=["Model", "Device"])
            count = len(rows)
        if capped and count == limit:
            say(f"These are the first {limit}. Raise --limit for any more.")
    if not first:
        wanted = " ".join(
            f"{key}={value}" for key in asked if key != "sort" for value in asked[key]
        )
        say(
            f"No results match {wanted}."
            if wanted
            else "No results are stored. Make some with `ailab run`."
        )
        if words:
            explain_number(client, words[0], f"--job {words[0]}")


def _exported(client: Client, asked: Mapping[str, list[str]], limit: int | None) -> Iterator[str]:
    pieces = client.connection.stream("/api/v1/results.csv", {**asked, "limit": limit})
    return codecs.iterdecode(pieces, "utf-8")


def _show_columns(exported: str) -> int:
    """Print the columns that were asked for, and give the number of rows."""
    reader = csv.DictReader(io.StringIO(exported, newline=""))
    header = [name for name in reader.fieldnames or () if name != "unit"]
    rows = [[_cell(name, row[name], row["unit"]) for name in header] for row in reader]
    show_table(header, rows, right=[name for name in header if name in STATISTICS])
    return len(rows)


def _cell(column: str, text: str, unit: str) -> str:
    if not text or column not in STATISTICS:
        return unguarded(text) or "–"
    return format_statistic(column, float(text), unit)


def _show_records(client: Client, found: list[Result], asked: dict[str, list[str]]) -> None:
    """A job that failed has a record too, so that its absence from a dashboard is not taken for success."""
    jobs = [client.job(int(job)) for job in asked.get("job", ())]
    jobs += [
        job
        for name in asked.get("user_identifier", ())
        for job in client.jobs(user_identifier=name)
    ]
    failed = {job.id: job for job in jobs if job.status.exit_status}.values()
    systems = {
        device.kind: f"{device.facts.os} {device.facts.os_version}".strip()
        for device in client.devices()
    }
    show_json(
        v3_records(
            found,
            [FailedJob(j.name, j.device, systems.get(j.device, ""), j.error or "") for j in failed],
        )
    )
