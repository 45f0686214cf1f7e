"""The `count=` lines in which `benchmark_model` gives the statistics of a series of runs."""

import re

from benchmark.parsers.findings import Findings, Statistics
from benchmark.parsers.log import COUNT, NUMBER

_COUNT = re.compile(rf"(?:^|: )count=({COUNT})(?= first=| curr=|$)")
_FIGURE = re.compile(rf" (curr|min|max|avg|std|median|p95)=({NUMBER})")

# By the tool's word for each.
STATISTICS = {
    "avg": "mean",
    "min": "p0",
    "max": "p100",
    "std": "stdev",
    "median": "p50",
    "p95": "p95",
}


def read_counts(line: str, found: Findings) -> Statistics | None:
    count = _COUNT.search(line)
    if not count:
        if line.startswith("count="):
            found.skipped += 1
        return None
    runs = count[1]
    figures = {name: float(value) for name, value in _FIGURE.findall(line)}
    statistics: Statistics = {"num_runs": int(runs)}
    latest = figures.pop("curr", None)
    if latest is not None and (runs == "1" or "all same" in line):
        statistics |= {"mean": latest, "p0": latest, "p50": latest, "p100": latest, "stdev": 0}
    elif "std" in figures:
        for name, value in figures.items():
            statistics[STATISTICS[name]] = value
    elif runs != "0":
        found.skipped += 1
    return statistics
