"""TFLite's and LiteRT's `benchmark_model`."""

import math
import re
from pathlib import PureWindowsPath

from benchmark.core.fields import Scalar
from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.formats.tflite.delegates import Delegates
from benchmark.parsers.formats.tflite.profile import Profile
from benchmark.parsers.formats.tflite_flags import without_profiling
from benchmark.parsers.log import COUNT, NUMBER, Log

_COUNTS = re.compile(rf"(?:^|: )count=({COUNT})(?= first=| curr=|$)")
_FIGURE = re.compile(rf" (curr|min|max|avg|std|median|p95)=({NUMBER})")
_TIMING = re.compile(
    rf"(Init|First inference|Warmup|Inference|no stats)(?: \(avg\))?: ({NUMBER})(,?)"
)
_SESSION = re.compile(rf"Initialized session in ({NUMBER}) ?(m?s)")
_RESULTS = re.compile(
    r"(Model initialization|(?:Warmup|Inference) \(\w++\)|(?:Init|Overall) footprint|Peak memory):"
    rf"\s*+({NUMBER})(?: ms \(({COUNT}) runs\))?"
)
_FOOTPRINT = re.compile(rf"\(MB\): init=({NUMBER}) overall=({NUMBER})")
_PEAK = re.compile(rf"Overall peak memory footprint \(MB\)[^:]{{0,60}}+: ({NUMBER})")
_SETTING = re.compile(r"(Graph|Model|Loading model from|Num threads):\s++\[?([^\[\]]{1,500}+)\]?$")
_OPTION = re.compile(r"((?:cpu w/|dsp w/|gpu-|nnapi)[^:]{0,100}+): ++(?:count=|failed)")
_IGNORED_FLAGS = re.compile(r"(?:Unconsumed cmdline flags|unrecognized commandline flag): (.+)")
_FAILED = re.compile(
    r"Benchmarking failed|Run failed: .*|Node number \d++ .{0,200}failed to invoke"
)

_STATISTICS = {
    "avg": "mean",
    "min": "p0",
    "max": "p100",
    "std": "stdev",
    "median": "p50",
    "p95": "p95",
}
_TIMINGS = {"Init": "load_time", "First inference": "first_inference_time", "Warmup": "warmup_time"}
_ROUNDED = {
    "Model initialization": "load_time",
    "Warmup (first)": "first_inference_time",
    "Warmup (avg)": "warmup_time",
}
_MEMORY = {
    "Init footprint": "init_memory_footprint",
    "Overall footprint": "memory_footprint",
    "Peak memory": "peak_memory",
}


class _Run:
    """One start of the tool. Times are in us and memory in MiB."""

    def __init__(self, found: Findings) -> None:
        self.found = found
        self.profile = Profile(found)
        self.model = ""
        self.settings: dict[str, Scalar] = {"framework": "tflite"}
        self.delegates = Delegates()
        self.failure = ""
        self.ignored_flags: list[str] = []
        self.started = False
        self.began = False
        self.counts: list[Statistics] = []
        self.times: dict[str, float] = {}
        self.memory: dict[str, float] = {}
        # The latency as the closing lines give it, which is less than the count= line does.
        self.closing: Statistics = {}
        self.timed = False

    def ends_before(self, line: str) -> bool:
        if line.startswith("STARTING!"):
            return True
        if (
            line.startswith(("Graph:", "Model: ", "Loading model from"))
            or "Initialized session" in line
        ):
            return self.began or bool(self.counts or self.closing or self.failure)
        if "nference timings in us" in line:
            return self.timed
        if line.startswith("Model initialization:"):
            return "num_runs" in self.closing
        return line.startswith("count=") and (bool(self.closing) or len(self.counts) == 3)

    def take(self, line: str) -> None:
        if line.startswith("STARTING!"):
            self.started = True
        elif "flag" in line and (match := _IGNORED_FLAGS.search(line)):
            self.ignored_flags.append(match[1])
        elif "count=" in line:
            of_profiler = "(microseconds)" in line or "(bytes)" in line
            if not of_profiler and (counts := _counts(line, self.found)):
                self.counts.append(counts)
        elif "nference timings in us" in line:
            self.timed = True
            for label, value, comma in _TIMING.findall(line):
                if label not in _TIMINGS:
                    self.closing["mean"] = float(value)
                elif comma:  # The latency stands last, so without one this figure is cut.
                    self.times[_TIMINGS[label]] = float(value)
        elif match := _RESULTS.match(line):
            self._take_result(match[1], float(match[2]), match[3])
        elif match := _SETTING.match(line):
            if match[1] != "Num threads":
                self.model = PureWindowsPath(match[2]).stem
            elif match[2].isdecimal():
                self.settings["threads"] = int(match[2])
        elif "session" in line and (match := _SESSION.search(line)):
            self.began, self.times["load_time"] = (
                True,
                float(match[1]) * (1e3 if match[2] == "ms" else 1e6),
            )
        elif "footprint" in line:
            if match := _FOOTPRINT.search(line):
                self.memory |= {
                    "init_memory_footprint": float(match[1]),
                    "memory_footprint": float(match[2]),
                }
            elif match := _PEAK.search(line):
                self.memory["peak_memory"] = float(match[1])
        elif line.startswith("Running benchmark for at least"):
            # The warm-up comes first, and lasts half a second unless a flag says otherwise.
            self.began = self.began or bool(self.counts) or "at least 0.5 seconds" in line
        elif "failed" in line and (match := _FAILED.search(line)):
            self.failure = self.failure or match[0].removesuffix(".") + "."
        elif "delegate" in line:
            self.delegates.take(line)

    def _take_result(self, label: str, value: float, runs: str | None) -> None:
        """A line of LiteRT's closing block, in ms and rounded to 0.01."""
        if label in _MEMORY:
            self.memory[_MEMORY[label]] = value
        elif label in _ROUNDED:
            self.times.setdefault(_ROUNDED[label], value * 1000)
        elif name := _STATISTICS.get(label.removeprefix("Inference (").removesuffix(")")):
            self.closing.setdefault(name, value * 1000)
            if runs:
                self.closing["num_runs"] = int(runs)

    def latency(self) -> Statistics:
        """The count= line that the closing lines agree with, else the second: the first is the warm-up's."""
        timed = [counts for counts in self.counts[1:2] + self.counts if "mean" in counts]
        agreed = [counts for counts in timed if self.closing and self._is_closing(counts)]
        if agreed:
            return agreed[0]
        if len(self.counts) > 1 and "mean" in self.counts[1]:
            return self.counts[1]
        if self.closing or len(self.counts) > 1:
            return self.closing
        return timed[0] if timed and not self.began else {}

    def _is_closing(self, counts: Statistics) -> bool:
        if "num_runs" in self.closing:
            return counts["num_runs"] == self.closing["num_runs"]
        return math.isclose(
            counts["mean"] or 0, self.closing.get("mean") or 0, rel_tol=1e-5, abs_tol=1
        )

    def is_dry(self) -> bool:
        """Whether the run ended with no iterations, as `--dry_run` makes it."""
        return [counts["num_runs"] for counts in self.counts[1:2]] == [0]

    def report(self) -> None:
        for flags in self.ignored_flags:
            # The other generation's flag for a profile does no harm where there is a profile.
            if ignored := without_profiling(flags) if self.profile.has_rows() else flags:
                self.found.fail(f"The tool ignored flags that it does not know: {ignored}")
        if self.failure:
            # The tool times failed inferences too, and prints their statistics as usual.
            self.found.fail(f"{self.model}: {self.failure}" if self.model else self.failure)
            return
        case = Case(net_name=self.model, settings=pairs(self.settings | self.delegates.settings()))
        for name in self.delegates.declined():
            self.found.note(f"The {name} delegate declined the graph, so the model ran without it.")
        latency = self.latency()
        if latency.get("mean"):
            self.found.summary("latency", "us", latency, case)
        elif "mean" in latency or self.is_dry():
            self.found.note(
                "A run has no latency: it had no iterations, or they took under 0.01 ms."
            )
        elif (self.began or (self.started and self.model)) and not self.profile.has_rows():
            self.found.cut_short(self.model)
        if (
            len(self.counts) > 1
            and latency is not self.counts[0]
            and (warmup := self.counts[0].get("mean"))
        ):
            self.times["warmup_time"] = warmup
        for metric, us in self.times.items():
            if us > 0:  # A step that did not run shows as -1 or 0.
                self.found.value(metric, "us", us, case)
        for metric, mib in self.memory.items():
            self.found.value(metric, "MiB", mib, case)
        self.profile.report(case)


def read(log: Log, found: Findings) -> None:
    run = _Run(found)
    for line in log.lines():
        if run.profile.take(line):
            continue
        if option := _OPTION.match(line):
            _report_option(option[1], line, run)
            continue
        if run.ends_before(line):
            run.report()
            run = _Run(found)
        run.take(line)
    run.report()


def _counts(line: str, found: Findings) -> Statistics | None:
    count = _COUNTS.search(line)
    if not count:
        found.skipped += line.startswith("count=")
        return None
    figures = {name: float(value) for name, value in _FIGURE.findall(line)}
    statistics: Statistics = {"num_runs": int(count[1])}
    if "curr" in figures and (count[1] == "1" or "all same" in line):
        statistics |= dict.fromkeys(("mean", "p0", "p50", "p100"), figures["curr"]) | {"stdev": 0}
    elif "std" in figures:
        statistics |= {
            _STATISTICS[name]: value for name, value in figures.items() if name != "curr"
        }
    elif count[1] != "0":
        found.skipped += 1
    return statistics


def _report_option(name: str, line: str, run: _Run) -> None:
    """A row of the table with which `benchmark_model_performance_options` ends."""
    counts = _counts(line, run.found)
    if counts and counts.get("mean"):
        run.found.summary(
            "latency", "us", counts, Case(name, run.model, settings=pairs({"framework": "tflite"}))
        )
    elif "failed" in line:
        run.found.fail(f"{name} failed.")


FORMAT = Format(
    "tflite",
    (
        *(
            " curr=",
            "nference timings in us",
            "Inference (avg)",
            "Initialized session",
            "Benchmarking failed",
        ),
        *("ode type]", "avg_ms,", "Unconsumed cmdline flags", "Running benchmark for at least"),
    ),
    read,
)
