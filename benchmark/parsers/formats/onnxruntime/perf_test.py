"""`onnxruntime_perf_test`: what it prints, and its result file."""

import re

from benchmark.parsers.errors import ParseError
from benchmark.parsers.findings import Findings, Format, Statistics
from benchmark.parsers.log import NUMBER, Log

# Each label's metric, or its statistic of the latency, and the unit in which it is printed.
_VALUES = {
    "Session creation time cost": ("load_time", "s"),
    "First inference time cost": ("warmup_time", "ms"),
    "Number of inferences per second": ("throughput", "1/s"),
    "Avg CPU usage": ("cpu_usage", "%"),
    "Peak working set size": ("peak_memory", "B"),
}
_COUNTS = ("Total inference requests", "Total iterations", "Runs")
_MEANS = ("Average inference time cost total", "Average inference time cost", "Average time cost")
_PERCENTILES = {
    "P50 Latency": "p50",
    "P90 Latency": "p90",
    "P95 Latency": "p95",
    "P99 Latency": "p99",
    "Min Latency": "p0",
    "Max Latency": "p100",
}
_LABELS = "|".join([*_VALUES, *_COUNTS, *_MEANS, *_PERCENTILES])
_LINE = re.compile(rf"({_LABELS})(?::| is) *+({NUMBER})?(.?)")
# A time has its unit after it, unless the line is cut.
_TIMES = (*_MEANS, *_PERCENTILES, "Session creation time cost", "First inference time cost")
# With no result file, these come a second time in the same run.
_REPEATED = ("Avg CPU usage", "Peak working set size")
# A row of the result file: the model's folder, seconds, peak memory, CPU usage and the run's
# number.
_ROW = re.compile(rf",({NUMBER}),\d{{1,20}}+,-?\d{{1,6}}+,(\d{{1,12}}+)$")


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "onnxruntime"
    run: dict[str, float] = {}
    rows: list[tuple[int, float]] = []
    for line in log.lines():
        if "," in line and (row := _ROW.search(line[-100:])):
            seconds, number = row.groups()
            rows.append((int(number), float(seconds)))
        elif match := _LINE.match(line):
            label, figure, next_character = match.groups()
            if rows and label in _PERCENTILES:
                continue
            if figure is None or (label in _TIMES and not next_character):
                found.skip(line)
                continue
            if label in run and label not in _REPEATED:
                _report(run, found)
                run = {}
            run.setdefault(label, float(figure))
        elif line.startswith("Run failed"):
            found.fail(line)
    _report(run, found)
    if rows:
        _report_rows(rows, found)
    elif found.warmup:
        found.note("No warm-up was dropped: the log holds summaries, not samples.")


def _report_rows(rows: list[tuple[int, float]], found: Findings) -> None:
    seconds = [cost for number, cost in rows if number >= found.warmup]
    if not seconds:
        raise ParseError(f"A warm-up of {found.warmup} leaves none of the {len(rows)} samples.")
    found.samples("latency", "s", seconds)
    if found.warmup and any(seconds):
        # The rate that the tool prints counts the runs that were dropped.
        found.value("throughput", "1/s", len(seconds) / sum(seconds))


def _report(run: dict[str, float], found: Findings) -> None:
    latency: Statistics = {}
    for label, name in _PERCENTILES.items():
        if label in run:
            # These are printed in s, and the mean in ms.
            latency[name] = run[label] * 1000
    latency["mean"] = _first_of(_MEANS, run)
    if any(latency.values()):
        latency["num_runs"] = _first_of(_COUNTS, run)
        found.summary("latency", "ms", latency)
    elif "Session creation time cost" in run:
        found.cut_short()
    for label, (metric, unit) in _VALUES.items():
        if label in run:
            found.value(metric, unit, run[label])


def _first_of(labels: tuple[str, ...], run: dict[str, float]) -> float | None:
    """A figure that versions of the tool label differently."""
    for label in labels:
        if label in run:
            return run[label]
    return None


FORMAT = Format("onnxruntime", (" time cost", "P50 Latency"), read, drops_warmup=True)
