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
            if self._depth:
                self._layer[field[1]] = field[2]
            elif field[1] == "name":
                self.name = field[2]


def read(log: Log, found: Findings) -> None:
    net, iterations, mode = _Net(), None, ""
    names: defaultdict[str, UniqueNames] = defaultdict(UniqueNames)
    case = Case()
    unfinished = False
    for line in log.lines():
        if "ward" not in line:
            if "Initializing net from parameters" in line:
                net = _Net()
            elif line.startswith(("Use CPU", "Use GPU")):
                mode = line[4:7]
            elif count := _ITERATIONS.match(line):
                if unfinished:
                    found.cut_short(case.net_name)
                iterations, unfinished = int(count[1]), True
                names.clear()
                case = Case(
                    net_name=net.name, settings=pairs({"runtime": mode, "framework": "caffe"})
                )
            elif "Check failed" in line:
                found.fail(f"The run failed: {line}")
            else:
                net.take(line)
        elif time := _ITERATION.match(line):
            found.samples("iteration_time", "ms", [float(time[1])], case)
        elif time := _LAYER.search(line) or _PASS.search(line):
            part = WHOLE
            if time.re is _LAYER:
                layer = line[: time.start()].strip()
                part = Part("operator", names[time[1]](layer), net.types.get(layer, ""))
            else:  # The totals follow the layers, so the next layer is of another run.
                names.clear()
                unfinished = False
            # In 2014 the tool wrote "milliseconds", and the sum over all iterations.
            if passes := 1 if time[3] == "ms" else iterations:
                statistics = {"mean": float(time[2]) / passes, "num_runs": iterations}
                found.summary(_METRICS[time[1]], "ms", statistics, case, part)
            else:
                found.skip(line)
        elif (
            "\tforward:" in line
            or "\tbackward:" in line
            or line.startswith(("Average ", "Iteration:"))
        ):
            found.skip(line)
        else:
            net.take(line)
    if unfinished:
        found.cut_short(case.net_name)


FORMAT = Format(
    "caffe",
    ("*** Benchmark begins ***", "Average Forward pass", "Average time per layer", "\tbackward: "),
    read,
)
