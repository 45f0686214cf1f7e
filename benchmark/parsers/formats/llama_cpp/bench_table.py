"""`llama-bench`'s Markdown. Its GPUs are listed above a table, and its build below."""

import re
from collections.abc import Mapping
from functools import lru_cache

from benchmark.core.fields import Scalar
from benchmark.core.results.tokens import FIRST_TOKEN, PREFILL, Lengths
from benchmark.parsers.findings import Case, Findings, Statistics, pairs
from benchmark.parsers.log import Log
from benchmark.parsers.readers import markdown
from benchmark.parsers.readers.gpus import GgmlGpus, GpuFaults

_TEST = re.compile(r"(?:pp|tg) ?\d++(?:\+tg ?\d++)?(?: ?@ ?(?:d|pp)\d++)?")
_BUILD = re.compile(r"build: ([0-9a-f]{6,40}) \(\d++\)")
# These follow from the model or change with every test, so they tell nothing apart.
_NOT_SETTINGS = {"model", "test", "t/s", "size", "params"}
_NOT_SETTINGS |= {"model_size", "model_n_params", "test_time"}
# MNN, llama-benchy and sweeps print tables of the same look, and have parsers of their own.
_OTHERS_COLUMNS = {"modelSize", "ttfr (ms)", "S_TG t/s"}
# No start of the tool prints as many, so they need not wait for one build line.
_ROWS_PER_TABLE = 10_000

# Each cell after its column.
Cells = tuple[tuple[str, str], ...]


def case_of(name: str, model: str, settings: Mapping[str, Scalar]) -> Case:
    kept = {key: value for key, value in settings.items() if _is_setting(key)}
    return Case(name, model, pairs(Lengths.of(name).params), pairs(kept))


def _is_setting(key: str) -> bool:
    return key not in _NOT_SETTINGS and not key.startswith(("avg_", "stddev_"))


def report_rate(rate: Statistics, case: Case, found: Findings) -> None:
    """For a test that gives no time. The first token follows from the prompt's last."""
    lengths = Lengths.of(case.identifier)
    found.summary(lengths.rate, "1/s", rate, case)
    if lengths.rate == PREFILL and rate["mean"]:
        found.value(FIRST_TOKEN, "s", lengths.prompt_tokens / rate["mean"], case)


def read_tables(log: Log, found: Findings) -> None:
    tables = _Tables(found)
    for line in log.lines():
        tables.take(line)
    tables.end()


class _Tables:
    def __init__(self, found: Findings) -> None:
        self._found = found
        self._gpus = GgmlGpus()
        self._faults = GpuFaults()
        self._columns: list[str] = []
        self._is_ours = True
        self._is_empty = False
        # Rows wait for the build's line.
        self._rows: list[tuple[Cells, str, Statistics]] = []

    def take(self, line: str) -> None:
        row = markdown.cells(line, len(self._columns))
        if any(map(_TEST.fullmatch, row)):
            self._take_row(line, row)
        elif self._gpus.take(line) or self._faults.take(line):
            return
        elif build := _BUILD.match(line):
            self.end(build[1])
            self._gpus.end_run()
            self._columns = []
            self._is_ours = True
            self._faults = GpuFaults()
        elif any(cell.lower() == "test" or "t/s" in cell for cell in row):
            self._take_header(row)
        elif self._is_ours and self._columns and _is_broken_row(line, row):
            self._found.skip(line)

    def end(self, build: str = "") -> None:
        if self._is_empty:
            self._found.cut_short()
        for stated, gpu, rate in self._rows:
            report_rate(rate, _case_of_row(stated, gpu, build), self._found)
        self._rows = []
        self._is_empty = False

    def _take_header(self, columns: list[str]) -> None:
        if self._rows or self._is_empty:
            self.end()
            self._faults = GpuFaults()
        self._columns = columns
        named = set(columns)
        has_shape = columns[-1] == "t/s" or {"t/s", "size", "params"} <= named
        has_own_parser = bool(named & _OTHERS_COLUMNS)
        self._is_ours = has_shape and "test" in named and not has_own_parser
        self._is_empty = self._is_ours
        if not (self._is_ours or has_own_parser):
            listed = ", ".join(columns)
            self._found.note(f"The table of {listed} is not llama-bench's, and is left out.")

    def _take_row(self, line: str, cells: list[str]) -> None:
        if not self._is_ours:
            return
        self._is_empty = False
        columns = self._columns or _unheaded(len(cells))
        row = dict(zip(columns, cells, strict=False))
        rate = markdown.mean_and_stdev(row.get("t/s", ""))
        is_whole = len(cells) == len(columns) and not markdown.is_cut(line)
        if not (rate and is_whole and _TEST.fullmatch(row["test"])):
            self._found.skip(line)
        elif fault := self._faults.of_result():
            self._found.fail(f"The GPU failed while {row['test']} ran: {fault}")
        else:
            # What a fork prints after the rate is measured too, and so is no setting.
            before_rate = zip(columns, cells[: columns.index("t/s")], strict=False)
            stated = (*before_rate, ("test", row["test"]))
            self._rows.append((stated, self._gpus.of_result(), rate))
        if len(self._rows) == _ROWS_PER_TABLE:
            self.end()


@lru_cache(maxsize=1024)
def _case_of_row(stated: Cells, gpu: str, build: str) -> Case:
    row = dict(stated)
    name = row["test"].replace("pp ", "pp").replace("tg ", "tg")
    return case_of(name, row.get("model", ""), {"build_commit": build, "gpu": gpu} | row)


def _is_broken_row(line: str, cells: list[str]) -> bool:
    return markdown.is_cut(line) or (bool(cells) and "±" in cells[-1])


def _unheaded(count: int) -> list[str]:
    """The columns of rows that were copied without their header."""
    fixed = ["model", "size", "params", "backend"]
    numbered = [f"column_{n + 1}" for n in range(len(fixed), count)]
    settings = (fixed + numbered)[: count - 2]
    return [*settings, "test", "t/s"]
