"""The operator tables that `benchmark_model` prints when asked to profile, as text or CSV."""

import re
from functools import lru_cache

from benchmark.parsers.findings import Case, Findings
from benchmark.parsers.log import COUNT, NUMBER
from benchmark.parsers.readers.operator_tables import OperatorTables, Row

_COLUMN = re.compile(r"\[([^\[\]]++)\]")
_BRACKETED = re.compile(r"\[(.*)\](?::\w++)?")
_SOME_FIGURES = re.compile(r"\d%[\s,]++\d")


class Profile:
    """One run's tables, fed a line at a time.

    Cells are found by the header, as tabs may have become spaces.
    """

    def __init__(self, found: Findings) -> None:
        self._found = found
        self._tables = OperatorTables()
        self._table: list[Row] = self._tables.in_order
        self._row: re.Pattern[str] | None = None
        self._at_start_up = False
        self._titled = False
        # "times called" is rounded down, so 0 may be one pass in a thousand or nearly every pass.
        # The percent tells.
        self._uncounted: list[tuple[Row, float]] = []
        self._counted_ms = 0.0
        self._counted_percent = 0.0

    def take(self, line: str) -> bool:
        """Whether the line was part of the profile."""
        if self._row and (row := self._row.search(line)):
            if not self._at_start_up:
                cells = row.groupdict()
                self._add(_row(row, cells), float(cells.get("percent") or 0))
        elif "Profiling Info for" in line:
            self._at_start_up = "Initialization" in line
            self._row = None
        elif "= Run Order =" in line or "= Top by " in line or "= Summary by " in line:
            self._table = self._tables.slowest if "Top by" in line else self._tables.in_order
            self._row = None
            self._titled = True
        elif line.startswith(("[node type]", "[Node type]", "node type,")):
            self._take_header(line)
        elif line.startswith(("Subgraph (", "Delegate internal")):
            self._found.note(
                "Operators of a subgraph or a delegate are also within the time of the node "
                "that calls it."
            )
        elif self._row and _SOME_FIGURES.search(line):
            self._found.skip(line)
        else:
            return False
        return True

    def has_rows(self) -> bool:
        return bool(self._tables.in_order or self._tables.slowest or self._tables.types)

    def _take_header(self, line: str) -> None:
        columns, self._row = _read_header(line)
        tables = self._tables
        if "count" in columns:
            self._table = tables.types
        elif not self._titled:
            # Markdown swallows the titles. The slowest follow the run order.
            self._table = tables.slowest if tables.in_order else tables.in_order
        self._titled = False

    def _add(self, row: Row, percent: float) -> None:
        self._table.append(row)
        if row.calls == 0:
            row.calls = None
            self._uncounted.append((row, percent))
        else:
            self._counted_ms += row.ms
            self._counted_percent += percent

    def report(self, case: Case) -> None:
        if self._uncounted and self._counted_percent:
            self._drop_rare_steps()
        self._tables.report(self._found, case)

    def _drop_rare_steps(self) -> None:
        """A step ran in few passes if its time is far more than its percent stands for."""
        ms_per_percent = self._counted_ms / self._counted_percent
        rare = set()
        for row, percent in self._uncounted:
            if not 0 < row.ms < 2 * percent * ms_per_percent:
                rare.add(id(row))
        if not rare:
            return
        for rows in (self._tables.in_order, self._tables.slowest, self._tables.types):
            rows[:] = [row for row in rows if id(row) not in rare]
        self._found.note("Steps that ran in few of the passes are left out.")


@lru_cache(maxsize=16)
def _read_header(line: str) -> tuple[list[str], re.Pattern[str] | None]:
    """The columns, and the pattern of their rows. Every run of a log repeats the same headers."""
    if line.startswith("["):
        titles = _COLUMN.findall(line)
        gap = r"\s++"
    else:
        titles = line.replace("_", " ").split(",")
        gap = r", *+"
    columns = [title.strip().lower() for title in titles]
    return columns, _row_pattern(columns, gap)


def _row_pattern(columns: list[str], gap: str) -> re.Pattern[str] | None:
    """Matches the figures between a row's type and its name, both of which may hold spaces."""
    if len(columns) > 12 or "avg ms" not in columns or len(set(columns)) < len(columns):
        return None
    named = {"avg ms": f"(?P<ms>{NUMBER})", "times called": f"(?P<calls>{COUNT})"}
    percent_column = "%" if "%" in columns else "avg %"
    named[percent_column] = f"(?:(?P<percent>{NUMBER})|-?nan)%"
    cells = []
    for column in columns[1:]:
        if column in named:
            cells.append(named[column])
        elif "%" in column:
            cells.append(r"[-\w.+]{1,30}+%")
        elif column != "name":
            cells.append(r"[-\d.e+]{1,30}+")
    ending = f"{gap}(?P<name>.+)" if "name" in columns else "$"
    return re.compile(rf"(?<=\S){gap}" + gap.join(cells) + ending)


def _row(match: re.Match[str], cells: dict[str, str]) -> Row:
    op_type = match.string[: match.start()]
    ms = float(cells["ms"])
    calls = int(cells["calls"]) if "calls" in cells else None
    if "name" not in cells:
        return Row(op_type, op_type, ms, calls)
    name = cells["name"]
    if match[0].startswith(","):
        # The CSV has a tab for each comma of a name.
        name = name.replace("\t", ",")
    bracketed = _BRACKETED.fullmatch(name)
    if bracketed:
        name = bracketed[1]
    # An operator's [avg ms] is for one call, and a type's for all the calls of a pass.
    return Row(name or op_type, op_type, ms * (calls or 1), calls)
