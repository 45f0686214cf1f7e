"""OpenVINO's `benchmark_app`, in its Python and C++ forms."""

import re
from pathlib import PureWindowsPath

from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.log import COUNT, NUMBER, Log
from benchmark.parsers.readers.operator_tables import OperatorTables, Row

_TIME = rf"({NUMBER}) ?(ms|us)"
# Until 2021 "Latency" itself had the one figure, which is the median.
_PERCENTILE = r"(?:Latency )?\(?(\d{1,3}+) percentile\)?"
_FIGURE = re.compile(rf"(?:{_PERCENTILE}|(latency|median|average|avg|min|max)):\s*+{_TIME}", re.I)
_STEP = re.compile(rf"(First inference|(?:Read|Compile|Load|Import) \w{{5,7}}+) took {_TIME}")
_COUNT = re.compile(rf"Count:\s++({COUNT}) iterations")
_THROUGHPUT = re.compile(rf"Throughput:\s++({NUMBER}) FPS")
_REQUESTS = re.compile(rf"Start inference (a?sync)\w*+(?:, ({COUNT}) inference requests)?")
_BUILD = re.compile(r"Build \.{5,}+ (\S++)")
_COMMAND = re.compile(r"benchmark_app\b.{0,500}? -m (\S++)")
_LAYER = re.compile(
    r"(\S++)\s++(?:Status\.)?EXECUTED\s++layerType: (\S++)"  # The name and the type.
    rf".{{0,200}}?realTime( \(ms\))?: ({NUMBER})(?=\s)"
)

_STATISTICS = {"latency": "p50", "median": "p50", "average": "mean", "avg": "mean"}
_STATISTICS |= {"min": "p0", "max": "p100"}
_STATISTICS |= {"10": "p10", "50": "p50", "90": "p90", "95": "p95", "99": "p99"}
_STEPS = {"First": "first_inference_time", "Read": "read_time"}
_SETTINGS = {
    "Execution Devices": "runtime",
    "PERFORMANCE_HINT": "hint",
    "INFERENCE_NUM_THREADS": "threads",
    "Model batch size": "batch_size",
}
_SETTING = re.compile(rf"({'|'.join(_SETTINGS)}): *+(.+)")
_FIRST_STEP = "Parsing and validating input arguments"


class _Run:
    """One start of the tool, which ends with its throughput. Times are in us."""

    def __init__(self) -> None:
        self.began = False
        self.model = ""
        self.settings = {"framework": "openvino"}
        self.count: int | None = None
        self.steps: dict[str, float] = {}
        # The latency of all requests, then that of each group of shapes.
        self.latencies: dict[str, Statistics] = {"": {}}
        self.layers = OperatorTables()
        self._group = ""
        self._in_groups = False
        self._requests_profiled = 0

    def take(self, line: str) -> None:
        if figure := _FIGURE.match(line):
            self._take_figure(figure)
        elif step := _STEP.match(line):
            label, time, unit = step.groups()
            metric = _STEPS.get(label.split()[0], "load_time")
            self.steps[metric] = _us(time, unit)
        elif line.endswith("Dumping statistics report"):
            self.began = True
        elif count := _COUNT.match(line):
            self.began = True
            self.count = int(count[1])
        elif setting := _SETTING.match(line):
            value = setting[2].strip("[] ").replace("'", "")
            self.settings[_SETTINGS[setting[1]]] = value.removeprefix("PerformanceMode.")
        elif "Start inference" in line and (requests := _REQUESTS.search(line)):
            self.settings |= {"api": requests[1], "requests": requests[2] or ""}
        elif build := _BUILD.match(line):
            self.settings.setdefault("openvino", build[1])
        elif "benchmark_app" in line and (command := _COMMAND.search(line)):
            self.model = PureWindowsPath(command[1]).stem
        elif line.startswith("Performance counts for"):
            self._requests_profiled += 1
        elif layer := _LAYER.match(line):
            self._take_layer(layer)
        elif line.startswith("Latency for each data shape"):
            self._in_groups = True
        elif self._in_groups:
            self._group = line

    def _take_figure(self, figure: re.Match[str]) -> None:
        percent, word, time, unit = figure.groups()
        name = _STATISTICS.get(percent or word.lower())
        if name:
            self.latencies.setdefault(self._group, {})[name] = _us(time, unit)

    def _take_layer(self, layer: re.Match[str]) -> None:
        # Every request has the same layers.
        if self._requests_profiled > 1:
            return
        name, op_type, says_ms, time = layer.groups()
        # Older versions give their times in us, with no unit.
        ms = float(time) if says_ms else float(time) / 1000
        self.layers.in_order.append(Row(name, op_type, ms, 1))

    def report(self, found: Findings, throughput: float | None) -> None:
        if throughput is None:
            if not self.began:
                return
            found.cut_short(self.model)
        case = Case(net_name=self.model, settings=pairs(self.settings))
        for group, latency in self.latencies.items():
            if latency:
                runs = None if group else self.count
                of_shapes = case._replace(identifier=group.lstrip("0123456789. "))
                found.summary("latency", "us", latency | {"num_runs": runs}, of_shapes)
        if throughput:
            found.value("throughput", "1/s", throughput, case)
        for metric, us in self.steps.items():
            found.value(metric, "us", us, case)
        self.layers.report(found, case)


def read(log: Log, found: Findings) -> None:
    run = _Run()
    for line in log.lines():
        if throughput := _THROUGHPUT.match(line):
            # Many programs print such a line, but without the count or the steps.
            if run.began:
                run.report(found, float(throughput[1]))
            run = _Run()
        elif line.endswith(_FIRST_STEP):
            if run.began:
                run.report(found, None)
                run = _Run()
            run.began = True
        else:
            run.take(line)
    run.report(found, None)


def _us(figure: str, unit: str) -> float:
    if unit == "ms":
        return float(figure) * 1000
    return float(figure)


FORMAT = Format("openvino", (_FIRST_STEP, "Dumping statistics report", " FPS"), read)
