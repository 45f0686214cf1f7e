"""`caffe time`."""

import re
from collections import defaultdict

from benchmark.parsers.findings import WHOLE, Case, Findings, Format, Part, pairs
from benchmark.parsers.log import COUNT, NUMBER, Log
from benchmark.parsers.readers.operator_tables import UniqueNames

_TIME = rf": ({NUMBER}) (ms|milliseconds)\.?$"
_LAYER = re.compile(rf"\s(forward|backward){_TIME}")
_PASS = re.compile(rf"(?:Average )?(Forward pass|Backward pass|Forward-Backward){_TIME}")
_ITERATION = re.compile(rf"Iteration: \d++ forward-backward time{_TIME}")
_ITERATIONS = re.compile(rf"Testing for ({COUNT}) iterations")
_FIELD = re.compile(r'(name|type): "?([^"]{1,500}+)"?$')
_METRICS = {
    "forward": "latency",
    "backward": "backward_latency",
    "Forward pass": "latency",
    "Backward pass": "backward_latency",
    "Forward-Backward": "forward_backward_latency",
}


class _Net:
    """The net's name and its layers' types, from the dump of its definition."""

    def __init__(self) -> None:
        self.name = ""
        self.types: dict[str, str] = {}
        self._layer: dict[str, str] = {}
        self._depth = 0

    def take(self, line: str) -> None:
        if line.endswith("{"):
            self._depth += 1
        elif line == "}":
            self._depth -= 1
            if self._depth == 0:
                self.types[self._layer.get("name", "")] = self._layer.get("type", "")
                self._layer = {}
        elif self._depth < 2 and (field := _FIELD.match(line)):
            key, value = field.groups()
            if self._depth:
                self._layer[key] = value
            elif key == "name":
                self.name = value


class _Reader:
    """The runs of a log, fed a line at a time."""

    def __init__(self, found: Findings) -> None:
        self._found = found
        self._net = _Net()
        self._mode = ""
        self._iterations: int | None = None
        self._case = Case()
        self._unfinished = False
        # The layers' names so far, forward and backward.
        self._names: defaultdict[str, UniqueNames] = defaultdict(UniqueNames)

    def take(self, line: str) -> None:
        # Every line with a time holds "forward" or "backward".
        if "ward" not in line:
            self._take_set_up(line)
        elif time := _ITERATION.match(line):
            self._found.samples("iteration_time", "ms", [float(time[1])], self._case)
        elif time := _LAYER.search(line):
            layer = line[: time.start()].strip()
            unique = self._names[time[1]]
            part = Part("operator", unique(layer), self._net.types.get(layer, ""))
            self._report(time, part)
        elif time := _PASS.search(line):
            # The totals follow the layers, so the next layer is of another run.
            self._names.clear()
            self._unfinished = False
            self._report(time, WHOLE)
        elif _should_hold_a_time(line):
            self._found.skip(line)
        else:
            self._net.take(line)

    def end_run(self) -> None:
        if self._unfinished:
            self._found.cut_short(self._case.net_name)

    def _take_set_up(self, line: str) -> None:
        if "Initializing net from parameters" in line:
            self._net = _Net()
        elif line.startswith(("Use CPU", "Use GPU")):
            self._mode = line.removeprefix("Use ")[:3]
        elif count := _ITERATIONS.match(line):
            self.end_run()
            self._iterations = int(count[1])
            self._unfinished = True
            self._names.clear()
            settings = pairs({"runtime": self._mode, "framework": "caffe"})
            self._case = Case(net_name=self._net.name, settings=settings)
        elif "Check failed" in line:
            self._found.fail(f"The run failed: {line}")
        else:
            self._net.take(line)

    def _report(self, time: re.Match[str], part: Part) -> None:
        label, figure, unit = time.groups()
        # In 2014 the tool wrote "milliseconds", and the sum over all iterations.
        passes = 1 if unit == "ms" else self._iterations
        if not passes:
            self._found.skip(time.string)
            return
        statistics = {"mean": float(figure) / passes, "num_runs": self._iterations}
        self._found.summary(_METRICS[label], "ms", statistics, self._case, part)


def read(log: Log, found: Findings) -> None:
    reader = _Reader(found)
    for line in log.lines():
        reader.take(line)
    reader.end_run()


def _should_hold_a_time(line: str) -> bool:
    if "\tforward:" in line or "\tbackward:" in line:
        return True
    return line.startswith(("Average ", "Iteration:"))


FORMAT = Format(
    "caffe",
    ("*** Benchmark begins ***", "Average Forward pass", "Average time per layer", "\tbackward: "),
    read,
)
