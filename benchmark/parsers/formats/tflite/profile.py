"""The operator tables that TFLite's and LiteRT's `benchmark_model` print when asked to profile, as text or CSV."""

import re

from benchmark.parsers.findings import Case, Findings
from benchmark.parsers.log import COUNT, NUMBER
from benchmark.parsers.readers.operator_tables import OperatorTables, Row

_COLUMN = re.compile(r"\[([^\[\]]++)\]")
_BRACKETED = re.compile(r"\[(.*)\](?::\w++)?")
_SOME_FIGURES = re.compile(r"\d%[\s,]++\d")


class Profile:
    """One run's tables, fed a line at a time. Cells are found by the header, as tabs may have become spaces."""

    def __init__(self, found: Findings) -> None:
        self._found = found
        self._tables = OperatorTables()
        self._table: list[Row] = self._tables.in_order
        self._row: re.Pattern[str] | None = None
        self._at_start_up = False
        self._titled = False
        # "times called" is rounded down, so 0 may be one pass in a thousand or nearly every pass. The percent tells.
        self._uncounted: list[tuple[Row, float]] = []
        self._counted_ms = self._counted_percent = 0.0

    def take(self, line: str) -> bool:
        """Whether the line was part of the profile."""
        if self._row and (row := self._row.search(line)):
            if not self._at_start_up:
                self._add(_row(line, row), float(row.groupdict().get("percent") or 0))
        elif "Profiling Info for" in line:
            self._at_start_up, self._row = "Initialization" in line, None
        elif "= Run Order =" in line or "= Top by " in line or "= Summary by " in line:
            self._table, self._row = (
                self._tables.slowest if "Top by" in line else self._tables.in_order,
                None,
            )
            self._titled = True
        elif line.startswith(("[node type]", "[Node type]", "node type,")):
            is_csv = not line.startswith("[")
            titles = line.replace("_", " ").split(",") if is_csv else _COLUMN.findall(line)
            columns = [title.strip().lower() for title in titles]
            self._row = _row_pattern(columns, r", *+" if is_csv else r"\s++")
            if "count" in columns:
                self._table = self._tables.types
            elif (
                not self._titled
            ):  # Markdown swallows the titles. The slowest follow the run order.
                self._table = (
                    self._tables.slowest if self._tables.in_order else self._tables.in_order
                )
            self._titled = False
        elif line.startswith(("Subgraph (", "Delegate internal")):
            self._found.note(
                "Operators of a subgraph or a delegate are also within the time of the node that calls it."
            )
        elif self._row and _SOME_FIGURES.search(line):
            self._found.skip(line)
        else:
            return False
        return True

    def has_rows(self) -> bool:
        return bool(self._tables.in_order or self._tables.slowest or self._tables.types)

    def _add(self, row: Row, percent: float) -> None:
        self._table.append(row)
        if row.calls == 0:
            row.calls = None
            self._uncounted.append((row, percent))
        else:
            self._counted_ms += row.ms
            self._counted_percent += percent

    def report(self, case: Case) -> None:
        tables = self._tables
        if self._uncounted and self._counted_percent:
            ms_per_percent = self._counted_ms / self._counted_percent
            rare = {
                id(row)
                for row, percent in self._uncounted
                if not 0 < row.ms < 2 * percent * ms_per_percent
            }
            for rows in (tables.in_order, tables.slowest, tables.types):
                rows[:] = [row for row in rows if id(row) not in rare]
            if rare:
                self._found.note("Steps that ran in few of the passes are left out.")
        tables.report(self._found, case)


def _row_pattern(columns: list[str], gap: str) -> re.Pattern[str] | None:
    """Matches the figures between a row's type and its name, both of which may hold spaces."""
    if len(columns) > 12 or "avg ms" not in columns or len(set(columns)) < len(columns):
        return None
    named = {"avg ms": f"(?P<ms>{NUMBER})", "times called": f"(?P<calls>{COUNT})"}
    named["%" if "%" in columns else "avg %"] = f"(?:(?P<percent>{NUMBER})|-?nan)%"
    cells = [
        named.get(column) or (r"[-\w.+]{1,30}+%" if "%" in column else r"[-\d.e+]{1,30}+")
        for column in columns[1:]
        if column != "name"
    ]
    return re.compile(
        rf"(?<=\S){gap}" + gap.join(cells) + (f"{gap}(?P<name>.+)" if "name" in columns else "$")
    )


def _row(line: str, match: re.Match[str]) -> Row:
    cells = match.groupdict()
    op_type, ms = line[: match.start()], float(cells["ms"])
    calls = int(cells["calls"]) if "calls" in cells else None
    if "name" not in cells:
        return Row(op_type, op_type, ms, calls)
    # The CSV has a tab for each comma of a name.
    name = cells["name"].replace("\t", ",") if match[0].startswith(",") else cells["name"]
    bracketed = _BRACKETED.fullmatch(name)
    # An operator's [avg ms] is for one call, and a type's for all the calls of a pass.
    return Row((bracketed[1] if bracketed else name) or op_type, op_type, ms * (calls or 1), calls)
