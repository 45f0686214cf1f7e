"""llama.cpp's `llama-bench`, as JSON, JSON lines, CSV or Markdown."""

import re

from pydantic import ConfigDict, Field, PositiveFloat

from benchmark.core.fields import Count, Message, Number
from benchmark.core.results.tokens import FIRST_TOKEN, PREFILL, Lengths
from benchmark.parsers.findings import Case, Findings, Format
from benchmark.parsers.formats.llama_cpp.bench_table import case_of, read_tables, report_rate
from benchmark.parsers.log import Log
from benchmark.parsers.readers.csv_rows import csv_rows
from benchmark.parsers.readers.gpus import GpuFaults
from benchmark.parsers.readers.json_objects import objects, validated

_FAILURE = re.compile(r"(?:main|llama_bench): error: (failed to .{1,300})")
_CSV_MARKS = ("avg_ts,", "avg_ts;", "avg_ts\t", '"avg_ts",', '"avg_ts";')


class _Test(Message):
    """The other keys are the test's settings."""

    model_config = ConfigDict(extra="allow", protected_namespaces=())

    model_type: str = ""
    test: str = ""
    n_prompt: Count
    n_gen: Count
    n_depth: Count = 0
    avg_ts: Number
    stddev_ts: Number | None = None
    avg_ns: Number | None = None
    stddev_ns: Number | None = None
    samples_ns: list[PositiveFloat] = Field(default_factory=list)
    samples_ts: object = None

    def times_prompt(self) -> bool:
        """ik_llama.cpp can generate after an untimed prompt. Only some builds say so."""
        if self.test:
            return not self.test.startswith("tg")
        if not (self.n_prompt and self.n_gen and self.avg_ns):
            return True
        tokens = self.avg_ts * self.avg_ns / 1e9
        return tokens > self.n_gen + self.n_prompt / 2

    def name(self) -> str:
        prompt = f"pp{self.n_prompt}"
        generation = f"tg{self.n_gen}"
        if self.n_prompt and self.n_gen:
            name = f"{prompt}+{generation}" if self.times_prompt() else f"{generation}@{prompt}"
        elif self.n_prompt:
            name = prompt
        elif self.n_gen:
            name = generation
        else:
            name = ""
        if self.n_depth:
            name += f" @ d{self.n_depth}"
        return name

    def case(self) -> Case:
        extra = (self.model_extra or {}).items()
        settings = {key: value for key, value in extra if isinstance(value, str | int | float)}
        return case_of(self.name(), self.model_type, settings)


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "llama.cpp"
    if log.holds('"avg_ts"', *_CSV_MARKS):
        _read_records(log, found)
    if log.holds("|") and log.holds("test", "pp", "tg"):
        read_tables(log, found)
    for _, line in log.lines_with(": error: failed to "):
        if failure := _FAILURE.search(line):
            found.fail(f"The tool {failure[1]}.")


def _read_records(log: Log, found: Findings) -> None:
    # Records are buffered and errors are not, so a fault may have spoilt any of the tests.
    faults = GpuFaults()
    for line in log.lines():
        if faults.take(line):
            found.fail(f"The GPU failed while the tests ran: {faults.of_result()}")
            return
    if log.holds('"avg_ts"'):
        records = (record for record in objects(log, found) if "avg_ts" in record)
        for test in validated(_Test, records, found):
            _report(test, found)
    if log.holds(*_CSV_MARKS):
        for test in validated(_Test, csv_rows(log, found, "avg_ts"), found):
            _report(test, found)


def _report(test: _Test, found: Findings) -> None:
    case = test.case()
    tokens = test.n_gen
    if test.times_prompt():
        tokens += test.n_prompt
    metric = Lengths.of(case.identifier).rate
    times = ("latency", FIRST_TOKEN) if metric == PREFILL else ("latency",)
    rate = {"mean": test.avg_ts, "stdev": test.stddev_ts}
    if test.samples_ns:
        # samples_ts holds the same rates, rounded to six digits.
        found.samples(metric, "1/s", [tokens * 1e9 / ns for ns in test.samples_ns], case)
        for time in times:
            found.samples(time, "ns", test.samples_ns, case)
    elif test.avg_ns is not None:
        found.summary(metric, "1/s", rate, case)
        for time in times:
            found.summary(time, "ns", {"mean": test.avg_ns, "stdev": test.stddev_ns}, case)
    else:
        report_rate(rate, case, found)


FORMAT = Format("llama-bench", ("t/s |", "t/s|", '"avg_ts"', *_CSV_MARKS, " ± "), read)
