"""The Markdown tables in which several tools print their results."""

import re
from collections.abc import Callable, Iterator

from benchmark.parsers.findings import Findings, Statistics
from benchmark.parsers.log import NUMBER, Log

# Between the two is whatever the terminal made of "±".
_SPREAD = re.compile(rf"({NUMBER})(?: *+(?:\+/?-|[^\d\s.,]{{1,8}}+) *+({NUMBER}))?")
_RULE = re.compile(r"[-|:+ ]++")
# A pattern in a cell may hold bars, but has no spaces beside them.
_SPACED_BAR = re.compile(r"(?<=\s)\||\|(?=\s)")

IsHeader = Callable[[list[str]], bool]


def cells(line: str, expected: int = 0) -> list[str]:
    """The cells of a row. Any other line, and the rule under a header, has none."""
    if "|" not in line or _RULE.fullmatch(line):
        return []
    inner = line.removeprefix("|").removesuffix("|")
    found = inner.split("|")
    if len(found) > expected > 0:
        found = _SPACED_BAR.split(inner.replace("\\|", "|"))
    return [cell.strip(" \t*`") for cell in found]


def is_cut(line: str) -> bool:
    return line.startswith("|") and not line.endswith("|")


def mean_and_stdev(cell: str) -> Statistics | None:
    """`12.5 ± 0.3`, or the mean alone."""
    match = _SPREAD.fullmatch(cell)
    if not match:
        return None
    mean, stdev = match.groups()
    return {"mean": float(mean), "stdev": float(stdev) if stdev else None}


def rows(log: Log, found: Findings, is_header: IsHeader) -> Iterator[dict[str, str]]:
    """The rows of one tool's tables, each by its columns."""
    table = Table(found, is_header)
    for line in log.lines():
        row = table.take(line)
        if row:
            yield row
    table.end()


class Table:
    """One tool's tables, fed a line at a time."""

    def __init__(self, found: Findings, is_header: IsHeader) -> None:
        self._found = found
        self._is_header = is_header
        self._columns: list[str] = []
        self._is_empty = False

    def take(self, line: str) -> dict[str, str] | None:
        """The line's cells by their columns, if it is a row."""
        row = cells(line, len(self._columns))
        if len(row) > 1 and not any(map(_has_figure, row)):
            if self._is_header(row):
                self.end()
                self._columns = row
                self._is_empty = True
            elif line.startswith("|"):
                self._columns = []
            return None
        if not (self._columns and row):
            return None
        if len(row) == len(self._columns) and not is_cut(line):
            self._is_empty = False
            return dict(zip(self._columns, row, strict=True))
        if line.startswith("|"):
            self._found.skip(line)
        return None

    def end(self) -> None:
        if self._is_empty:
            self._found.cut_short()


def _has_figure(cell: str) -> bool:
    return cell[:1].isdigit()
