"""onnx-mlir's `==PERF-REPORT==` lines, with the arithmetic of its own report."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

from benchmark.parsers.errors import ParseError
from benchmark.parsers.findings import Case, Findings, Format, Part, pairs
from benchmark.parsers.log import NUMBER, Log

_START = "==START-REPORT=="
_MARK = "==PERF-REPORT=="
_LINE = re.compile(rf"{_MARK}, *+([^,]++), *+(.{{0,1000}}?), *+(before|after) *+, *+({NUMBER}) *+,")

_VARYING_CALLS = "Some operators' calls vary by run. Times are scaled to the first run's calls."
_MISSING_NODES = "Some operators are missing from some runs. Only the runs with them count."

Node = tuple[str, str]


@dataclass(slots=True)
class _Run:
    """Seconds and calls by (operator type, node), from the `after` lines."""

    seconds: dict[Node, float] = field(default_factory=dict)
    calls: dict[Node, int] = field(default_factory=dict)
    # The operators that have begun and not ended.
    open: int = 0
    broken_lines: int = 0
    ends_with_after: bool = False

    def first_node(self) -> Node:
        return next(iter(self.calls))

    def last_node(self) -> Node:
        return next(reversed(self.calls))


@dataclass(slots=True)
class _Series:
    """A node's calls in the first run that has it, and its mean time a call in each kept run."""

    calls: int
    seconds: list[float] = field(default_factory=list)


class _Model:
    """The runs of one model."""

    def __init__(self, found: Findings) -> None:
        self._found = found
        self._nodes: dict[Node, _Series] = {}
        self._totals: list[float] = []
        self._whole = 0

    def add(self, run: _Run) -> None:
        self._whole += 1
        is_kept = self._whole > self._found.warmup
        for node, calls in run.calls.items():
            series = self._nodes.get(node) or self._nodes.setdefault(node, _Series(calls))
            if calls != series.calls:
                self._found.note(_VARYING_CALLS)
            if is_kept:
                series.seconds.append(run.seconds[node] / calls)
        if is_kept:
            self._totals.append(sum(run.seconds.values()))

    def report(self, case: Case) -> None:
        found = self._found
        whole = self._whole
        kept = len(self._totals)
        if not kept:
            fault = f"A warm-up of {found.warmup} leaves none of the log's whole runs ({whole})."
            raise ParseError(f"{fault} Give at most {whole - 1}.")
        cut = kept // 4
        trimmed = f", without the {cut} fastest and the {cut} slowest" if cut else ""
        found.note(
            f"Runs: {whole} read, {found.warmup} dropped as warm-up, {kept} kept. "
            f"The trimmed mean takes the middle {kept - 2 * cut}{trimmed}."
        )
        found.samples("latency", "s", self._totals, case)
        for (op_type, name), series in self._nodes.items():
            if len(series.seconds) < kept:
                found.note(_MISSING_NODES)
            if series.seconds:
                values = [seconds * series.calls for seconds in series.seconds]
                part = Part("operator", name or op_type, op_type)
                found.samples("latency", "s", values, case, part, series.calls)


def read(log: Log, found: Findings) -> None:
    # The runtime appends to its file, and names no model. One model's runs begin or end alike.
    models: list[_Model] = []
    by_edge: dict[tuple[str, Node], _Model] = {}
    for run in _whole_runs(log, found):
        first = ("first", run.first_node())
        last = ("last", run.last_node())
        model = by_edge.get(first) or by_edge.get(last)
        if not model:
            model = _Model(found)
            models.append(model)
        by_edge[first] = by_edge[last] = model
        model.add(run)
    for number, model in enumerate(models, 1):
        found.conditions["framework"] = "onnx-mlir"
        case = Case()
        if len(models) > 1:
            case = Case(params=pairs({"model": number}))
        model.report(case)


def _whole_runs(log: Log, found: Findings) -> Iterator[_Run]:
    previous: _Run | None = None
    # The None after the runs tells which is the last.
    with_following = pairwise(chain(_runs(log, found), [None]))
    for number, (run, following) in enumerate(with_following, 1):
        assert run is not None
        is_unfinished = not run.ends_with_after or run.open > run.broken_lines
        # A model with a branch may skip nodes, but every run ends with the same one.
        is_short = previous and _is_start_of(run, previous)
        if following is None and (is_unfinished or is_short):
            found.note(f"Run {number}, the last, is cut off and was dropped.")
        elif is_unfinished:
            found.note(f"Run {number} is cut off and was dropped.")
        else:
            yield run
            previous = run


def _is_start_of(run: _Run, whole: _Run) -> bool:
    is_same_model = whole.first_node() in run.calls
    has_end = whole.last_node() in run.calls
    return is_same_model and len(run.calls) < len(whole.calls) and not has_end


def _runs(log: Log, found: Findings) -> Iterator[_Run]:
    has_starts = log.holds(_START)
    run: _Run | None = None
    first: tuple[str, ...] | None = None
    for _, line in log.lines_with("-REPORT=="):
        match = _LINE.search(line, max(line.rfind(_MARK), 0))
        if not match:
            if _START in line:
                if run:
                    yield run
                run = _Run()
            elif _MARK in line:
                found.skipped += 1
                if run:
                    run.broken_lines += 1
                    run.ends_with_after = False
            continue
        op_type, name, edge, delta = match.groups()
        if not has_starts:
            # Older logs do not mark their runs: one begins wherever the log's first line comes
            # round again.
            first = first or (op_type, name, edge)
            if first == (op_type, name, edge):
                if run:
                    yield run
                run = _Run()
        if run is None:
            found.note(f"The lines before the first {_START} are not a whole run and were dropped.")
            continue
        run.ends_with_after = edge == "after"
        if run.ends_with_after:
            node = op_type, name
            run.open -= 1
            run.seconds[node] = run.seconds.get(node, 0) + float(delta)
            run.calls[node] = run.calls.get(node, 0) + 1
        else:
            run.open += 1
    if run:
        yield run


FORMAT = Format("onnx-mlir", (_MARK,), read, drops_warmup=True)
