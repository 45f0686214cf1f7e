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
            found.samples(
                "warmup_time" if time[1] == "warmup" else "latency", "s", [float(time[2])]
            )
        elif line.startswith("Statistics") and "(excluding warmup)" in line:
            # It stands only in an excerpt that has no iterations.
            statistics: Statistics = {
                _NAMES[name]: float(value) for name, value in _STATISTIC.findall(line)
            }
            found.summary("latency", "s", statistics)


FORMAT = Format("onnx-mlir-run", ("1st iteration", "th iteration", "(excluding warmup)"), read)
