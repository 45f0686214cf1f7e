"""The times that onnx-mlir's `RunONNXModel.py` prints for each iteration."""

import re

from benchmark.parsers.findings import Findings, Format, Statistics
from benchmark.parsers.log import NUMBER, Log

_TIME = re.compile(rf"\d++(?:st|nd|rd|th) (warmup|iteration)[:,] *+({NUMBER}),? seconds")
_STATISTIC = re.compile(rf"(min|max|mean|stdev),? ({NUMBER})")
_NAMES = {"min": "p0", "max": "p100", "mean": "mean", "stdev": "stdev"}


def read(log: Log, found: Findings) -> None:
    for line in log.lines():
        if time := _TIME.match(line):
            kind, seconds = time.groups()
            metric = "warmup_time" if kind == "warmup" else "latency"
            found.samples(metric, "s", [float(seconds)])
        elif line.startswith("Statistics") and "(excluding warmup)" in line:
            # It stands only in an excerpt that has no iterations.
            statistics: Statistics = {}
            for name, value in _STATISTIC.findall(line):
                statistics[_NAMES[name]] = float(value)
            found.summary("latency", "s", statistics)


FORMAT = Format("onnx-mlir-run", ("1st iteration", "th iteration", "(excluding warmup)"), read)
