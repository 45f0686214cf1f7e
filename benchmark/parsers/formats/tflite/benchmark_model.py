"""TFLite's and LiteRT's `benchmark_model`."""

import math
import re
from pathlib import PureWindowsPath

from benchmark.core.fields import Scalar
from benchmark.parsers.findings import Case, Findings, Format, Statistics, pairs
from benchmark.parsers.formats.tflite.counts import STATISTICS, read_counts
from benchmark.parsers.formats.tflite.delegates import Delegates
from benchmark.parsers.formats.tflite.flags import without_profiling
from benchmark.parsers.formats.tflite.profile import Profile
from benchmark.parsers.log import COUNT, NUMBER, Log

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

_TIMINGS = {"Init": "load_time", "First inference": "first_inference_time", "Warmup": "warmup_time"}
_US_PER = {"ms": 1e3, "s": 1e6}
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
        names_model = line.startswith(("Graph:", "Model: ", "Loading model from"))
        if names_model or "Initialized session" in line:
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
            self._take_counts(line)
        elif "nference timings in us" in line:
            self._take_timings(line)
        elif match := _RESULTS.match(line):
            label, figure, runs = match.groups()
            self._take_result(label, float(figure), runs)
        elif match := _SETTING.match(line):
            self._take_setting(*match.groups())
        elif "session" in line and (match := _SESSION.search(line)):
            figure, unit = match.groups()
            self.began = True
            self.times["load_time"] = float(figure) * _US_PER[unit]
        elif "footprint" in line:
            self._take_footprint(line)
        elif line.startswith("Running benchmark for at least"):
            # The warm-up comes first, and lasts half a second unless a flag says otherwise.
            if self.counts or "at least 0.5 seconds" in line:
                self.began = True
        elif "failed" in line and (match := _FAILED.search(line)):
            self.failure = self.failure or match[0].removesuffix(".") + "."
        elif "delegate" in line:
            self.delegates.take(line)

    def _take_counts(self, line: str) -> None:
        is_of_profiler = "(microseconds)" in line or "(bytes)" in line
        if is_of_profiler:
            return
        counts = read_counts(line, self.found)
        if counts:
            self.counts.append(counts)

    def _take_timings(self, line: str) -> None:
        self.timed = True
        for label, value, comma in _TIMING.findall(line):
            if label not in _TIMINGS:
                self.closing["mean"] = float(value)
            elif comma:
                # The latency stands last, so a figure with no comma after it is cut.
                self.times[_TIMINGS[label]] = float(value)

    def _take_setting(self, label: str, value: str) -> None:
        if label != "Num threads":
            self.model = PureWindowsPath(value).stem
        elif value.isdecimal():
            self.settings["threads"] = int(value)

    def _take_footprint(self, line: str) -> None:
        if match := _FOOTPRINT.search(line):
            self.memory["init_memory_footprint"] = float(match[1])
            self.memory["memory_footprint"] = float(match[2])
        elif match := _PEAK.search(line):
            self.memory["peak_memory"] = float(match[1])

    def _take_result(self, label: str, value: float, runs: str | None) -> None:
        """A line of LiteRT's closing block, in ms and rounded to 0.01."""
        if label in _MEMORY:
            self.memory[_MEMORY[label]] = value
        elif label in _ROUNDED:
            self.times.setdefault(_ROUNDED[label], value * 1000)
        elif name := STATISTICS.get(label.removeprefix("Inference (").removesuffix(")")):
            self.closing.setdefault(name, value * 1000)
            if runs:
                self.closing["num_runs"] = int(runs)

    def latency(self) -> Statistics:
        """The count= line that the closing lines agree with, or else the second.

        The first is the warm-up's.
        """
        second = self._second_counts()
        timed = [counts for counts in (second, *self.counts) if "mean" in counts]
        if self.closing:
            for counts in timed:
                if self._is_closing(counts):
                    return counts
        if "mean" in second:
            return second
        if self.closing or second:
            return self.closing
        if timed and not self.began:
            return timed[0]
        return {}

    def _second_counts(self) -> Statistics:
        if len(self.counts) < 2:
            return {}
        return self.counts[1]

    def _is_closing(self, counts: Statistics) -> bool:
        if "num_runs" in self.closing:
            return counts["num_runs"] == self.closing["num_runs"]
        closing_mean = self.closing.get("mean") or 0
        return math.isclose(counts["mean"] or 0, closing_mean, rel_tol=1e-5, abs_tol=1)

    def is_dry(self) -> bool:
        """Whether the run ended with no iterations, as `--dry_run` makes it."""
        return self._second_counts().get("num_runs") == 0

    def report(self) -> None:
        for flags in self.ignored_flags:
            # The other generation's flag for a profile does no harm where there is a profile.
            ignored = without_profiling(flags) if self.profile.has_rows() else flags
            if ignored:
                self.found.fail(f"The tool ignored flags that it does not know: {ignored}")
        if self.failure:
            # The tool times failed inferences too, and prints their statistics as usual.
            self.found.fail(f"{self.model}: {self.failure}" if self.model else self.failure)
            return
        case = Case(net_name=self.model, settings=pairs(self.settings | self.delegates.settings()))
        for name in self.delegates.declined():
            self.found.note(f"The {name} delegate declined the graph, so the model ran without it.")
        latency = self.latency()
        self._report_latency(latency, case)
        if len(self.counts) > 1 and latency is not self.counts[0]:
            warmup = self.counts[0].get("mean")
            if warmup:
                self.times["warmup_time"] = warmup
        for metric, us in self.times.items():
            if us > 0:  # A step that did not run shows as -1 or 0.
                self.found.value(metric, "us", us, case)
        for metric, mib in self.memory.items():
            self.found.value(metric, "MiB", mib, case)
        self.profile.report(case)

    def _report_latency(self, latency: Statistics, case: Case) -> None:
        has_begun = self.began or (self.started and self.model)
        if latency.get("mean"):
            self.found.summary("latency", "us", latency, case)
        elif "mean" in latency or self.is_dry():
            self.found.note(
                "A run has no latency: it had no iterations, or they took under 0.01 ms."
            )
        elif has_begun and not self.profile.has_rows():
            self.found.cut_short(self.model)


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


def _report_option(name: str, line: str, run: _Run) -> None:
    """A row of the table with which `benchmark_model_performance_options` ends."""
    counts = read_counts(line, run.found)
    if counts and counts.get("mean"):
        case = Case(name, run.model, settings=pairs({"framework": "tflite"}))
        run.found.summary("latency", "us", counts, case)
    elif "failed" in line:
        run.found.fail(f"{name} failed.")


_MARKS = (
    " curr=",
    "nference timings in us",
    "Inference (avg)",
    "Initialized session",
    "Benchmarking failed",
    "ode type]",
    "avg_ms,",
    "Unconsumed cmdline flags",
    "Running benchmark for at least",
)
FORMAT = Format("tflite", _MARKS, read)
