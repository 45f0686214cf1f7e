"""hyperfine: what it prints, and its exports as JSON, CSV and Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic import Field

from benchmark.core import limits
from benchmark.core.fields import Message, Number, Scalar
from benchmark.core.units import stored_unit
from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.log import COUNT, NUMBER, Log
from benchmark.parsers.readers import markdown
from benchmark.parsers.readers.csv_rows import csv_rows
from benchmark.parsers.readers.json_objects import objects, validated

# A terminal may have garbled "µ" and the signs between the figures.
_TIME = re.compile(rf"({NUMBER}) ((?:m|u|[^\s\da-z]{{1,4}}+)?s)\b")
_HEADING = re.compile(r"Benchmark #?\d++: (.+)")
_RUNS = re.compile(rf"({COUNT}) runs")
_MEAN_COLUMN = re.compile(r"Mean \[(\S{0,4}s)\]")
_CSV_MARKS = ("stddev,", "stddev;", "stddev\t", '"stddev",', '"stddev";')
_FAILED = "Command terminated with non-zero exit code"


class _Exported(Message):
    """Times are in seconds."""

    command: str
    mean: Number
    stddev: Number | None = None
    median: Number | None = None
    min: Number | None = None
    max: Number | None = None
    user: Number | None = None
    system: Number | None = None
    times: list[Number] = Field(default_factory=list)
    # null is a signal.
    exit_codes: list[int | None] = Field(default_factory=list)
    parameters: dict[str, Scalar] = Field(default_factory=dict)


@dataclass
class _Printed:
    """Times are in us."""

    command: str = ""
    latency: Statistics = field(default_factory=dict)
    cpu_times: list[float] = field(default_factory=list)
    failed: bool = False


def read(log: Log, found: Findings) -> None:
    """A log may hold several forms of the same results. The fullest is read."""
    exported = list(validated(_Exported, _exported(log, found), found))
    for result in exported:
        _report_exported(result, found)
    if exported:
        return
    if log.holds("Time (mean ", "Time (abs ", _FAILED):
        for printed in _printed(log, found):
            _report_printed(printed, found)
    else:
        _read_table(log, found)


def _exported(log: Log, found: Findings) -> Iterator[object]:
    if log.holds('"stddev"') and log.holds('"command"'):
        for record in objects(log, found):
            results = record.get("results")
            if not isinstance(results, list):
                # A file that is cut gives its whole results singly.
                results = [record]
            for result in results:
                if isinstance(result, dict) and "command" in result:
                    yield result
    if log.holds(*_CSV_MARKS):
        for row in csv_rows(log, found, "stddev"):
            if "command" in row:
                yield row | {"parameters": _parameters(row)}


def _parameters(row: dict[str, str]) -> dict[str, str]:
    prefix = "parameter_"
    return {name.removeprefix(prefix): row[name] for name in row if name.startswith(prefix)}


def _report_exported(result: _Exported, found: Findings) -> None:
    if any(code != 0 for code in result.exit_codes):
        _fail(result.command, found)
        return
    case = Case(result.command[: limits.NAME_LENGTH], params=pairs(result.parameters))
    if result.times:
        found.samples("latency", "s", result.times, case)
    else:
        statistics: Statistics = {
            "mean": result.mean,
            "stdev": result.stddev,
            "p0": result.min,
            "p50": result.median,
            "p100": result.max,
        }
        found.summary("latency", "s", statistics, case)
    for metric, seconds in (("user_time", result.user), ("system_time", result.system)):
        if seconds is not None:
            found.value(metric, "s", seconds, case)


def _printed(log: Log, found: Findings) -> Iterator[_Printed]:
    result = _Printed()
    for line in log.lines():
        heading = _HEADING.match(line)
        is_time = line.startswith(("Time (mean ", "Time (abs "))
        if heading or (is_time and result.latency):
            yield result
            result = _Printed(heading[1] if heading else "")
        if is_time or line.startswith("Range (min "):
            try:
                _take_times(line, result)
            except ValueError:
                found.skip(line)
        elif "Ignoring non-zero exit code" in line or _FAILED in line:
            result.failed = True
    yield result


def _take_times(line: str, result: _Printed) -> None:
    wall, _, cpu = line.partition("[User")
    if line.startswith("Range"):
        result.latency["p0"], result.latency["p100"] = _times(wall)
        if runs := _RUNS.search(line):
            result.latency["num_runs"] = int(runs[1])
    elif line.startswith("Time (abs"):
        (result.latency["mean"],) = _times(wall)
        result.latency["num_runs"] = 1
    else:
        result.latency["mean"], result.latency["stdev"] = _times(wall)
    result.cpu_times += _times(cpu)


def _report_printed(result: _Printed, found: Findings) -> None:
    case = Case(result.command[: limits.NAME_LENGTH])
    if result.failed:
        _fail(result.command, found)
    elif "mean" in result.latency:
        found.summary("latency", "us", result.latency, case)
        for metric, us in zip(("user_time", "system_time"), result.cpu_times, strict=False):
            found.value(metric, "us", us, case)
    elif result.command:
        found.cut_short(result.command)


def _is_header(columns: list[str]) -> bool:
    return len(columns) > 3 and bool(_MEAN_COLUMN.match(columns[1]))


def _read_table(log: Log, found: Findings) -> None:
    for row in markdown.rows(log, found, _is_header):
        # Columns that have one title count once, which may leave the row short.
        if len(row) < 4:
            found.skipped += 1
            continue
        command_column, mean_column, min_column, max_column, *_ = row
        mean = markdown.mean_and_stdev(row[mean_column])
        fastest = markdown.mean_and_stdev(row[min_column])
        slowest = markdown.mean_and_stdev(row[max_column])
        if not (mean and fastest and slowest):
            found.skipped += 1
            continue
        statistics = mean | {"p0": fastest["mean"], "p100": slowest["mean"]}
        unit = mean_column.removeprefix("Mean [").removesuffix("]")
        case = Case(row[command_column][: limits.NAME_LENGTH])
        found.summary("latency", _unit(unit), statistics, case)


def _fail(command: str, found: Findings) -> None:
    found.fail(f"{command} exited with an error, so its times are left out.")


def _times(text: str) -> list[float]:
    """The times in a text, in us."""
    times = []
    for figure, unit in _TIME.findall(text):
        _, factor = stored_unit(_unit(unit))
        times.append(float(figure) * factor)
    return times


def _unit(printed: str) -> str:
    return printed if printed in ("s", "ms") else "us"


_MARKS = ("Time (mean ", "Time (abs ", _FAILED, '"stddev"', *_CSV_MARKS, "| Mean [")
FORMAT = Format("hyperfine", _MARKS, read)
