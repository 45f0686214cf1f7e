"""ExecuTorch's `executor_runner`, and its twins for Qualcomm, MediaTek and Samsung."""

import math
import re
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from benchmark.parsers.findings import Case, Findings, Format
from benchmark.parsers.log import COUNT, NUMBER, Log

_MODEL = re.compile(r"Model file (.{1,500}) is loaded\.")
_LOADED = re.compile(rf"Model loaded in ({NUMBER}) ms")
_ITERATION = re.compile(rf"Iteration {COUNT} of {COUNT}: ({NUMBER}) ms")
_TOTAL = re.compile(rf"Model executed successfully ({COUNT}) time\(s\) in ({NUMBER}) ms")
# One for each input. The line that begins "Total" divides by the inputs alone, and is left out.
_INPUT = re.compile(rf"({COUNT}) inferences? took ({NUMBER}) ms")
_FAILED = re.compile(r"(?:Execution|Loading) of method \S++ failed with status \w++")


@dataclass
class _Run:
    """One start of the tool. Times are in ms."""

    model: str = ""
    load_time: float | None = None
    iterations: list[float] = field(default_factory=list)
    # How many inferences took how long.
    totals: list[tuple[int, float]] = field(default_factory=list)
    total_ms: float = 0
    executed: bool = False
    failure: str = ""

    def take(self, line: str) -> None:
        if iteration := _ITERATION.match(line):
            self.iterations.append(float(iteration[1]))
        elif total := _TOTAL.match(line) or _INPUT.match(line):
            self._take_total(int(total[1]), float(total[2]))
        elif loaded := _LOADED.match(line):
            self.load_time = float(loaded[1])
        elif line.startswith("Model executed successfully."):
            self.executed = True
        elif "failed" in line and (failure := _FAILED.search(line)):
            self.failure = failure[0]

    def _take_total(self, count: int, ms: float) -> None:
        self.executed = True
        # Older builds print the closing line without its "Total".
        is_closing = count == len(self.totals) and math.isclose(ms, self.total_ms, rel_tol=1e-7)
        if count and not is_closing:
            self.totals.append((count, ms))
            self.total_ms += ms

    def report(self, found: Findings, expects_times: bool) -> None:
        case = Case(net_name=self.model)
        if self.failure:
            # The twins print a time before they look at the status.
            found.fail(f"{self.model or 'The model'} did not run: {self.failure}.")
            return
        began = self.iterations or (self.model and expects_times)
        if began and not self.executed:
            found.cut_short(self.model)
        runs = sum(count for count, _ in self.totals)
        if len(self.iterations) >= max(runs, 1):
            found.samples("latency", "ms", self.iterations, case)
        elif runs > 1 and runs == len(self.totals):
            found.samples("latency", "ms", [ms for _, ms in self.totals], case)
        elif runs:
            found.summary("latency", "ms", {"mean": self.total_ms / runs, "num_runs": runs}, case)
        elif self.executed:
            found.note("This build of executor_runner prints no times.")
        if self.load_time is not None:
            found.samples("load_time", "ms", [self.load_time], case)


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "executorch"
    # Runners made from this one load with the same words, and report in observer lines.
    expects_times = not log.holds("Observer")
    run = _Run()
    for line in log.lines():
        if model := _MODEL.match(line):
            run.report(found, expects_times)
            run = _Run(PureWindowsPath(model[1]).stem)
            continue
        run.take(line)
        if _TOTAL.match(line):
            run.report(found, expects_times)
            run = _Run()
    run.report(found, expects_times)


_MARKS = (".pte is loaded", " time(s) in ", " inference took ", " inferences took ")
FORMAT = Format("executorch-runner", _MARKS, read)
