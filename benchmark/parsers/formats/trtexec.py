"""TensorRT's `trtexec`: its summary in each version's form, and its layers' profile."""

import re
from pathlib import PureWindowsPath

from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.log import COUNT, NUMBER, Log
from benchmark.parsers.readers.operator_tables import OperatorTables, Row

_METRICS = {
    "Latency": "latency",
    "Host Latency": "latency",
    "End-to-End Host Latency": "end_to_end_latency",
    "Enqueue Time": "enqueue_time",
    "H2D Latency": "h2d_time",
    "D2H Latency": "d2h_time",
    "GPU Compute Time": "gpu_compute_time",
    "GPU Compute": "gpu_compute_time",
}
_STATISTICS = {"min": "p0", "max": "p100", "mean": "mean", "median": "p50"}
_STATISTICS |= {"10": "p10", "50": "p50", "90": "p90", "95": "p95", "99": "p99"}

_BANNER = re.compile(
    r"&&&& (RUNNING|PASSED|FAILED) TensorRT\.trtexec"
    r"(?: \[TensorRT v(\d++)\])?[^#]*+#? ?(.*)"  # The version, and the command.
)
_FIGURE = re.compile(rf"(?:(min|max|mean|median)|percentile\(([\d.]++)%\)) = ({NUMBER}) ms")
# Version 7 has a line for each figure, under a heading.
_OWN_LINE = re.compile(rf"(min|max|mean|median|percentile): ({NUMBER}) ms(?: at ([\d.]++)%)?")
# Versions 5 and 6 have only the means of groups of runs.
_GROUP = re.compile(rf"Average over (\d++) runs is ({NUMBER}) ms \(host walltime is ({NUMBER}) ms")
_THROUGHPUT = re.compile(rf"[Tt]hroughput: ({NUMBER}) qps")
_QUERIES = re.compile(rf"Timing trace has ({COUNT}) queries")
# A layer's total, mean, median and percent. Older versions put the name first.
_NAME_LAST = re.compile(rf"{NUMBER} ++(?P<ms>{NUMBER}) ++{NUMBER} ++{NUMBER} ++(?P<name>\S.*)")
_NAME_FIRST = re.compile(rf"(?<=\S) ++\d++\.\d\d ++(?P<ms>{NUMBER})(?: ++{NUMBER}){{1,2}}$")
_MODEL_FLAGS = ("--onnx", "--loadEngine", "--uff", "--deploy")
# These do not change what is measured.
_OTHER_FLAGS = ("--save", "--export", "--dump", "--verbose", "--timingCache", "--separateProfile")


class _Run:
    """One start of the tool. Times are in ms."""

    def __init__(self) -> None:
        self.model = ""
        self.settings = {"framework": "tensorrt"}
        self.times: dict[str, Statistics] = {}
        self.groups: list[tuple[float, float]] = []
        self.throughput = 0.0
        self.queries: int | None = None
        self.layers = OperatorTables()
        self.verdict = ""
        self._heading = ""
        self._layer: re.Pattern[str] | None = None

    def ends_before(self, line: str) -> bool:
        if line.startswith("&&&& RUNNING"):
            return True
        if line.startswith(("Timing trace has", "=== Performance summary", "Host Latency")):
            return bool(self.times)
        if line.startswith("Throughput: "):
            return bool(self.throughput)
        return line.startswith("Latency: min") and "latency" in self.times

    def take(self, line: str, found: Findings) -> None:
        label, _, rest = line.partition(": ")
        if label in _METRICS and rest.startswith("min"):
            self.times[_METRICS[label]] = _statistics(rest)
            if not line.endswith("ms") or "percentile" not in line:
                found.skip(line)
        elif line in _METRICS:
            self._heading = _METRICS[line]
        elif self._heading and (figure := _OWN_LINE.match(line)):
            word, ms, percent = figure.groups()
            name = _STATISTICS.get(percent or word)
            if name:
                self.times.setdefault(self._heading, {})[name] = float(ms)
        elif throughput := _THROUGHPUT.match(line):
            self.throughput = float(throughput[1])
        elif queries := _QUERIES.match(line):
            self.queries = int(queries[1])
        elif group := _GROUP.match(line):
            _, gpu_ms, host_ms = group.groups()
            self.groups.append((float(gpu_ms), float(host_ms)))
        elif label == "Selected Device":
            self.settings["gpu"] = rest
        elif banner := _BANNER.match(line):
            self._take_banner(*banner.groups())
        else:
            self._take_profile(line)

    def _take_banner(self, verdict: str, version: str | None, command: str) -> None:
        self.verdict = verdict
        flags = []
        for word in command.split()[1:]:
            flag, _, value = word.partition("=")
            if flag in _MODEL_FLAGS:
                self.model = PureWindowsPath(value).stem
            elif not flag.startswith(_OTHER_FLAGS):
                flags.append(word)
        self.settings |= {"tensorrt": version or "", "flags": " ".join(flags)[:1000]}

    def _take_profile(self, line: str) -> None:
        if "Avg." in line and "Layer" in line:
            self._layer = _NAME_FIRST if line.startswith("Layer") else _NAME_LAST
            return
        if not self._layer:
            return
        row = _NAME_LAST.match(line) if self._layer is _NAME_LAST else _NAME_FIRST.search(line)
        if not row:
            return
        name = row.groupdict().get("name") or line[: row.start()]
        if name == "Total":
            self._layer = None
        else:
            self.layers.in_order.append(Row(name, "", float(row["ms"])))

    def report(self, found: Findings) -> None:
        if self.verdict == "FAILED":
            found.fail(f"trtexec failed on {self.model or 'its model'}.")
            return
        if not ("latency" in self.times or self.groups or self.layers.in_order):
            if self.verdict == "PASSED":
                found.note("A run of trtexec built its engine and timed nothing.")
            elif self.verdict or self.queries or self.throughput:
                found.cut_short(self.model)
        case = Case(net_name=self.model, settings=pairs(self.settings))
        for metric, statistics in self.times.items():
            if any(statistics.values()):
                found.summary(metric, "ms", statistics | {"num_runs": self.queries}, case)
        if self.groups:
            found.samples("latency", "ms", [host for _, host in self.groups], case)
            found.samples("gpu_compute_time", "ms", [gpu for gpu, _ in self.groups], case)
        if self.throughput:  # Version 7 prints 0 for a model with an explicit batch.
            found.value("throughput", "1/s", self.throughput, case)
        self.layers.report(found, case)


def read(log: Log, found: Findings) -> None:
    run = _Run()
    for line in log.lines():
        if run.verdict in ("PASSED", "FAILED") or run.ends_before(line):
            run.report(found)
            run = _Run()
        run.take(line, found)
    run.report(found)


def _statistics(figures: str) -> Statistics:
    statistics: Statistics = {}
    for word, percent, ms in _FIGURE.findall(figures):
        name = _STATISTICS.get(word or percent)
        if name:
            statistics[name] = float(ms)
    return statistics


_MARKS = ("TensorRT.trtexec", "Latency: min =", "Host Latency", "(host walltime", "=== Profile (")
FORMAT = Format("trtexec", _MARKS, read)
