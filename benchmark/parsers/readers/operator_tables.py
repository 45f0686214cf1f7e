"""The tables of a per-operator profile, gathered to report each operator once, in run order."""

from collections import Counter
from dataclasses import dataclass, field

from benchmark.parsers.findings import Case, Findings, Part


class UniqueNames:
    """Names as given, but for a repeat, which becomes `name #2`."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def __call__(self, name: str) -> str:
        self._seen[name] += 1
        count = self._seen[name]
        if count == 1:
            return name
        return f"{name} #{count}"


@dataclass(slots=True)
class Row:
    """An operator's time in one pass, over all its calls."""

    name: str
    op_type: str
    ms: float
    calls: int | None = None


@dataclass
class OperatorTables:
    """One run's tables.

    The table of the slowest repeats rows, so it only fills in what an excerpt left out.
    """

    in_order: list[Row] = field(default_factory=list)
    slowest: list[Row] = field(default_factory=list)
    types: list[Row] = field(default_factory=list)

    def report(self, found: Findings, case: Case) -> None:
        listed = {row.name for row in self.in_order}
        extra = [row for row in self.slowest if row.name not in listed]
        # Without its type, an operator adds nothing to a total that would be short of the operators
        # left out.
        typed = bool(self.types) or not extra
        unique = UniqueNames()
        for row in self.in_order + extra:
            part = Part("operator", unique(row.name), row.op_type if typed else "")
            found.summary("latency", "ms", {"mean": row.ms}, case, part, row.calls)
        totals: dict[str, list[Row]] = {}
        for row in self.types:
            totals.setdefault(row.op_type, []).append(row)
        for op_type, rows in totals.items():
            calls = sum(row.calls or 0 for row in rows) or None
            ms = sum(row.ms for row in rows)
            found.summary("latency", "ms", {"mean": ms}, case, Part("op_type", op_type), calls)
