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
_PERCENTILES = {f"{name} Latency": name.lower() for name in ("P50", "P90", "P95", "P99")}
_PERCENTILES |= {"Min Latency": "p0", "Max Latency": "p100"}
_LABELS = "|".join([*_VALUES, *_COUNTS, *_MEANS, *_PERCENTILES])
_LINE = re.compile(rf"({_LABELS})(?::| is) *+({NUMBER})?(.?)")
# A time has its unit after it, unless the line is cut.
_TIMES = (*_MEANS, *_PERCENTILES, "Session creation time cost", "First inference time cost")
# With no result file, these come a second time in the same run.
_REPEATED = ("Avg CPU usage", "Peak working set size")
# A row of the result file: the model's folder, seconds, peak memory, CPU usage and the run's number.
_ROW = re.compile(rf",({NUMBER}),\d{{1,20}}+,-?\d{{1,6}}+,(\d{{1,12}}+)$")


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "onnxruntime"
    run: dict[str, float] = {}
    rows: list[tuple[int, float]] = []
    for line in log.lines():
        if "," in line and (row := _ROW.search(line[-100:])):
            rows.append((int(row[2]), float(row[1])))
        elif match := _LINE.match(line):
            if rows and match[1] in _PERCENTILES:
                continue
            if match[2] is None or (match[1] in _TIMES and not match[3]):
                found.skip(line)
                continue
            if match[1] in run and match[1] not in _REPEATED:
                _report(run, found)
                run = {}
            run.setdefault(match[1], float(match[2]))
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
    latency: Statistics = {
        name: run[label] * 1000 for label, name in _PERCENTILES.items() if label in run
    }
    latency["mean"] = next((run[label] for label in _MEANS if label in run), None)
    if any(latency.values()):
        latency["num_runs"] = next((run[label] for label in _COUNTS if label in run), None)
        found.summary("latency", "ms", latency)
    elif "Session creation time cost" in run:
        found.cut_short()
    for label, (metric, unit) in _VALUES.items():
        if label in run:
            found.value(metric, unit, run[label])


FORMAT = Format("onnxruntime", (" time cost", "P50 Latency"), read, drops_warmup=True)
