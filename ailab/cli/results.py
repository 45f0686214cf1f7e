"""`ailab results`."""

import codecs
import csv
import io
import sys
from collections.abc import Iterator, Mapping, Sequence

import click

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import say, show_json
from ailab.cli.display.tables import show_results
from ailab.cli.options.named_jobs import job_numbered
from ailab.cli.options.reports import json_option
from ailab.cli.options.values import Count
from ailab.client.remote import Client
from ailab.planning.arguments import whole_number
from benchmark.core.results import throughput
from benchmark.core.results.executorch_records import FailedJob, v3_records
from benchmark.core.results.spreadsheet import unguarded
from benchmark.core.results.statistics import STATISTICS
from benchmark.core.units import format_quantity, format_statistic

_TABLE_ROWS = 50

# The values that are asked of each column.
Query = dict[str, list[str]]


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
    metavar="FORMAT",
    help="What to print: table, json, csv or executorch-v3. Default: table.",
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
    """Print stored results: those of ID, or the newest that match.

    ID is a submission's identifier, or a job's number. The filters are those of the visualize page.
    """
    if as_json:
        form = "json"
    elif as_csv:
        form = "csv"
    query, bare_id = _read_query(filters, named)
    for text in query.pop("limit", ()):
        most = whole_number(text, "limit", least=1)
        limit = min(most, limit or most)
    if _is_of_one_run(query):
        query.setdefault("sort", ["time"])

    client = Client()
    if bare_id and query["user_identifier"] == [bare_id] and job_numbered(client, bare_id):
        query.setdefault("job", query.pop("user_identifier"))
    found_any = _FORMS[form](client, query, limit)
    if not found_any:
        _explain_no_match(query)
        if "hidden" not in query and _has_results(client, query | {"hidden": ["only"]}):
            say("Hidden runs do. Add hidden=include to see them.")


def _read_query(filters: Sequence[str], named: Mapping[str, object]) -> tuple[Query, str | None]:
    """The query, and the word among the filters that was taken for an ID."""
    query: Query = {}
    for column, given in named.items():
        if given is not None:
            query[column] = [str(given)]
    bare_id = None
    for word in filters:
        column, equals, value = word.partition("=")
        if equals:
            query.setdefault(column, []).append(value)
        elif bare_id is None and named["user_identifier"] is None:
            bare_id = word
            query.setdefault("user_identifier", []).append(word)
        else:
            raise click.UsageError(
                f'"{word}" would be a second ID. '
                "A filter is COLUMN=VALUE: metric=latency, or 'where=p50>500ms'.\n"
                "For several submissions, repeat user_identifier=ID."
            )
    return query, bare_id


def _is_of_one_run(query: Query) -> bool:
    return "user_identifier" in query or "job" in query


def _explain_no_match(query: Query) -> None:
    wanted = []
    for column, values in query.items():
        if column != "sort":
            wanted += [f"{column}={value}" for value in values]
    if wanted:
        say(f"No results match {' '.join(wanted)}.")
    else:
        say("No results are stored. Make some with `ailab run`.")


def _print_table(client: Client, query: Query, limit: int | None) -> bool:
    is_capped = not (limit or _is_of_one_run(query))
    if is_capped:
        limit = _TABLE_ROWS
    if query.keys().isdisjoint({"scope", "type", "op_type"}):
        query["scope"] = ["net"]
    if any(query.get("columns", ())):
        if not _has_results(client, query):
            return False
        count = _show_columns("".join(_exported(client, query, limit)))
    else:
        found = list(client.results(**query, limit=limit))
        if not found:
            return False
        show_results(found, always=["Model", "Device"])
        count = len(found)
    if is_capped and count == limit:
        say(f"These are the first {limit}. Raise --limit for any more.")
    return True


def _print_json(client: Client, query: Query, limit: int | None) -> bool:
    found = list(client.results(**query, limit=limit))
    show_json({"results": found})
    return bool(found)


def _print_csv(client: Client, query: Query, limit: int | None) -> bool:
    found_any = _has_results(client, query)
    sys.stdout.writelines(_exported(client, query, limit))
    return found_any


def _print_executorch_records(client: Client, query: Query, limit: int | None) -> bool:
    found = list(client.results(**query, limit=limit))
    show_json(v3_records(found, _failed_jobs(client, query)))
    return bool(found)


# Each prints the results that match, and gives whether there were any.
_FORMS = {
    "table": _print_table,
    "json": _print_json,
    "csv": _print_csv,
    "executorch-v3": _print_executorch_records,
}


def _has_results(client: Client, query: Query) -> bool:
    return any(client.results(**query, limit=1))


def _exported(client: Client, query: Query, limit: int | None) -> Iterator[str]:
    """The server writes the CSV itself."""
    pieces = client.connection.stream("/api/v1/results.csv", {**query, "limit": limit})
    return codecs.iterdecode(pieces, "utf-8")


def _show_columns(exported: str) -> int:
    """Print the columns that were asked for, and give the number of rows."""
    reader = csv.DictReader(io.StringIO(exported, newline=""))
    header = [name for name in reader.fieldnames or () if name != "unit"]
    rows = []
    for row in reader:
        rows.append([_cell(name, row[name], row["unit"]) for name in header])
    show_table(header, rows, right=[*STATISTICS, *throughput.UNITS])
    return len(rows)


def _cell(column: str, text: str, unit: str) -> str:
    if text and column in throughput.UNITS:
        return format_quantity(float(text), throughput.UNITS[column])
    if not text or column not in STATISTICS:
        return unguarded(text) or "–"
    return format_statistic(column, float(text), unit)


def _failed_jobs(client: Client, query: Query) -> list[FailedJob]:
    """Each gets a record too, so that its absence from a dashboard is not taken for success."""
    jobs = [client.job(int(number)) for number in query.get("job", ())]
    for identifier in query.get("user_identifier", ()):
        jobs += client.jobs(user_identifier=identifier)
    systems = {}
    for device in client.devices():
        systems[device.kind] = f"{device.facts.os} {device.facts.os_version}".strip()
    failed = {}
    for job in jobs:
        if job.status.exit_status:
            system = systems.get(job.device, "")
            failed[job.id] = FailedJob(job.name, job.device, system, job.error or "")
    return list(failed.values())
