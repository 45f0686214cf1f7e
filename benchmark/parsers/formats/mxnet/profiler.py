"""The table of MXNet's `profiler.dumps()`."""

import re

from benchmark.parsers.findings import Case, Findings, Format, Part, Statistics, pairs
from benchmark.parsers.log import Log

_COLUMN = re.compile(r"Total Count|(?:Min|Max|Avg) (?:Time|Use)|Time")
_STORAGE = "Memory: "


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "mxnet"
    section = ""
    previous = ""
    columns: list[str] = []
    peaks: list[tuple[str, float]] = []
    for line in log.lines():
        if line.startswith("====="):
            section = previous
            columns = []
        elif line.startswith("Name ") and "Total Count" in line:
            columns = [column.split()[0] for column in _COLUMN.findall(line)]
        elif columns and line[-1].isdigit() and _is_wanted(line, section):
            name, *cells = line.rsplit(None, len(columns))
            try:
                row = dict(zip(columns, map(float, cells), strict=True))
                if name.startswith(_STORAGE):
                    peaks.append((name.removeprefix(_STORAGE), row["Max"]))
                else:
                    _report_operator(name, row, found)
            except (ValueError, KeyError):
                found.skip(line)
        previous = line
    _report_peaks(peaks, found)


def _report_peaks(peaks: list[tuple[str, float]], found: Findings) -> None:
    several = len({storage for storage, _ in peaks}) > 1
    for storage, peak in peaks:
        case = Case(params=pairs({"storage": storage})) if several else Case()
        # Storage is in kB, even where old versions head the columns "ms".
        found.summary("peak_memory", "kB", {"mean": peak, "p100": peak}, case)


def _is_wanted(row: str, section: str) -> bool:
    """Whether a row is of storage or of an operator."""
    return row.startswith(_STORAGE) or section.lower() in ("", "operator", "custom operator")


def _report_operator(name: str, row: dict[str, float], found: Findings) -> None:
    statistics: Statistics = {
        "num_runs": row["Total"],
        "mean": row["Avg"],
        "p0": row["Min"],
        "p100": row["Max"],
    }
    found.note(
        "MXNet does not count passes: latency is that of one call, "
        "and total_time that of all the calls."
    )
    found.summary("latency", "ms", statistics, part=Part("operator", name))
    found.value("total_time", "ms", row["Time"], part=Part("operator", name))


FORMAT = Format("mxnet-profile", ("Total Count ",), read)
