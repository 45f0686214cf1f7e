"""`ailab report`: the statistics of a tool's log, with no server."""

from collections.abc import Sequence
from itertools import islice

import click

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import say, show, show_json
from ailab.cli.display.tables import describe_test, param_words, show_results, show_summary
from ailab.cli.options.reports import json_option
from ailab.cli.options.tool_logs import log_options
from benchmark.core.errors import UserError
from benchmark.core.results.keys import TestKey
from benchmark.core.results.result import Result
from benchmark.core.units import format_quantity
from benchmark.parsers import FORMATS, Parsed
from benchmark.parsers.log_files import read_log

_MESSAGES_SHOWN = 20
_TYPE_TABLES_SHOWN = 4


@click.command(epilog=f"Parsers: {', '.join(FORMATS)}.")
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
    results = []
    for measurement in parsed.measurements:
        results.append(Result.of(measurement, conditions=parsed.conditions, **origin))
    messages = [*parsed.notes[:_MESSAGES_SHOWN], *parsed.failures[:_MESSAGES_SHOWN]]
    if as_json:
        show_json(_document(parsed, results))
        for message in messages:
            say(message)
    else:
        _show(parsed, results)
        if messages:
            show()
            show("\n".join(messages))
    if parsed.skipped:
        lines = "line was" if parsed.skipped == 1 else "lines were"
        say(f"Warning: {parsed.skipped:,} broken {lines} skipped.")


def _document(parsed: Parsed, results: Sequence[Result]) -> dict[str, object]:
    return {
        "results": results,
        "format": parsed.format,
        "conditions": parsed.conditions,
        "notes": parsed.notes,
        "skipped": parsed.skipped,
        "failures": parsed.failures,
    }


def _heading(parsed: Parsed, results: Sequence[Result]) -> str:
    parts: list[object] = [parsed.format]
    # The tables leave out a name that every row shares.
    for field in ("net_name", "identifier"):
        names = {getattr(result, field) for result in results}
        if len(names) == 1:
            parts += names
    parts += [parsed.conditions.get("device"), parsed.conditions.get("os")]
    return ", ".join(str(part) for part in parts if part)


def _show(parsed: Parsed, results: Sequence[Result]) -> None:
    show(_heading(parsed, results), bold=True)
    show()
    if any(result.scope == "net" for result in results):
        show_summary(results)
    else:
        operators = [result for result in results if result.scope == "operator"]
        show_results(operators or results, always=["Name"])
    tests: dict[TestKey, list[Result]] = {}
    for result in results:
        if result.scope == "op_type" and result.metric == "latency":
            tests.setdefault(result.key.test, []).append(result)
    for types in islice(tests.values(), _TYPE_TABLES_SHOWN):
        show()
        if len(tests) > 1:
            first = types[0]
            show(describe_test(first.identifier, first.net_name, *param_words(first)))
        _show_types(types, results, like_onnx_mlir=parsed.format == "onnx-mlir")


def _show_types(types: list[Result], results: Sequence[Result], like_onnx_mlir: bool) -> None:
    """onnx-mlir's own report is in one unit, and takes its percents of the whole run.

    So they need not add up to 100.
    """

    def format_time(microseconds: float) -> str:
        if like_onnx_mlir:
            return f"{microseconds:.3f} us"
        return format_quantity(microseconds, types[0].unit)

    whole_runs = []
    if like_onnx_mlir:
        for result in results:
            if result.scope == "net" and result.metric == "latency":
                whole_runs.append(result)
    total = sum(_time(result) for result in whole_runs or types)

    rows = []
    for result in sorted(types, key=_time, reverse=True):
        time = _time(result)
        count = format_quantity(result.calls, "count")
        average = format_time(time / result.calls) if result.calls else "–"
        share = f"{time / total:.1%}" if total else "–"
        rows.append([result.type, count, average, format_time(time), share])
    total_title = "Whole run" if whole_runs else "Total"
    rows.append([total_title, "", "", format_time(total), ""])
    figures = ["Count", "Average", "Cumulative", "Percent"]
    show_table(["Operator type", *figures], rows, right=figures)


def _time(result: Result) -> float:
    if result.trimmed_mean is None:
        return result.typical or 0
    return result.trimmed_mean
