"""`ailab report`: the statistics of a tool's log, with no server."""

from collections.abc import Sequence
from itertools import islice

import click

from ailab.cli.display.output import json_option, say, show, show_json, show_table
from ailab.cli.display.tables import show_results, show_summary
from ailab.cli.options.shared import log_options
from benchmark.core.errors import UserError
from benchmark.core.results.keys import TestKey
from benchmark.core.results.result import Result
from benchmark.core.spec.node import as_text
from benchmark.core.units import format_quantity
from benchmark.parsers import FORMATS, Parsed
from benchmark.parsers.log_files import read_log

_MESSAGES_SHOWN = 20
_TYPE_TABLES_SHOWN = 4


@click.command(epilog=f"Formats: {', '.join(FORMATS)}.")
@click.argument("file")
@log_options
@json_option
def report(file: str, format: str | None, warmup: int, as_json: bool) -> None:
    """Read a benchmark tool's log and print its statistics. FILE is - for standard input."""
    parsed = read_log(file, format=format, warmup=warmup)
    if not parsed.measurements:
        raise UserError(
            f"{file}: The log holds no results. {' '.join(parsed.failures[:_MESSAGES_SHOWN])}"
        )
    origin = {name: str(parsed.conditions.get(name, "")) for name in ("device", "framework")}
    results = [Result.of(m, conditions=parsed.conditions, **origin) for m in parsed.measurements]
    if as_json:
        facts = {
            name: getattr(parsed, name)
            for name in ("format", "conditions", "notes", "skipped", "failures")
        }
        show_json({"results": results} | facts)
    else:
        _show(parsed, results)
    for message in [*parsed.notes[:_MESSAGES_SHOWN], *parsed.failures[:_MESSAGES_SHOWN]]:
        (say if as_json else show)(message)
    if parsed.skipped:
        say(
            f"Warning: {parsed.skipped:,} broken {'line was' if parsed.skipped == 1 else 'lines were'} skipped."
        )


def _show(parsed: Parsed, results: Sequence[Result]) -> None:
    # The tables leave out a name that every row shares.
    shared = [
        {getattr(result, field) for result in results} for field in ("net_name", "identifier")
    ]
    names = [name for found in shared if len(found) == 1 for name in found]
    heading = [parsed.format, *names, *map(parsed.conditions.get, ("device", "os"))]
    show(", ".join(str(part) for part in heading if part), bold=True)
    show()
    if any(result.scope == "net" for result in results):
        show_summary(results)
    else:
        show_results(
            [result for result in results if result.scope == "operator"] or results, always=["Name"]
        )
    tests: dict[TestKey, list[Result]] = {}
    for result in results:
        if result.scope == "op_type" and result.metric == "latency":
            tests.setdefault(result.key.test, []).append(result)
    for types in islice(tests.values(), _TYPE_TABLES_SHOWN):
        show()
        if len(tests) > 1:
            params = [f"{name}={as_text(value)}" for name, value in types[0].params.items()]
            show(" ".join(filter(None, [types[0].identifier, types[0].net_name, *params])))
        _show_types(types, results, like_onnx_mlir=parsed.format == "onnx-mlir")
    if parsed.notes or parsed.failures:
        show()


def _show_types(types: list[Result], results: Sequence[Result], like_onnx_mlir: bool) -> None:
    """onnx-mlir's own report is in one unit, and takes percents of the whole run, so that they need not add to 100."""

    def time(us: float) -> str:
        return f"{us:.3f} us" if like_onnx_mlir else format_quantity(us, types[0].unit)

    whole = [
        result
        for result in results
        if like_onnx_mlir and (result.scope, result.metric) == ("net", "latency")
    ]
    total = sum(map(_time, whole or types))
    rows = [
        [
            result.type,
            format_quantity(result.calls, "count"),
            time(_time(result) / result.calls) if result.calls else "–",
            time(_time(result)),
            f"{_time(result) / total:.1%}" if total else "–",
        ]
        for result in sorted(types, key=_time, reverse=True)
    ]
    rows.append(["Whole run" if whole else "Total", "", "", time(total), ""])
    header = ["Operator type", "Count", "Average", "Cumulative", "Percent"]
    show_table(header, rows, right=header[1:])


def _time(result: Result) -> float:
    return (result.typical or 0) if result.trimmed_mean is None else result.trimmed_mean
