"""Lays a table out to fit a terminal, or whole for a pipe."""

import shutil
import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rich.cells import cell_len

from ailab.cli.display.output import plain, show

_GAP = "  "
# Text is not folded into a narrower column than this.
_NARROWEST = 12


@dataclass(frozen=True)
class _Column:
    title: str
    cells: Sequence[str]
    width: int
    is_number: bool

    @property
    def is_blank(self) -> bool:
        return bool(self.cells) and not any(self.cells)

    @property
    def folded_width(self) -> int:
        """A number is never folded or cut."""
        if self.is_number:
            return self.width
        return min(self.width, _NARROWEST)

    def padded(self, text: str) -> str:
        padding = " " * (self.width - cell_len(text))
        if self.is_number:
            return padding + text
        return text + padding


def show_table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    right: Collection[str] = (),
    spare: Sequence[str] = (),
) -> None:
    """`right` names the numbers. In a pipe each row is one line, for grep.

    A terminal that is too narrow loses the empty columns, then the `spare` ones in turn, and then
    folds the text.
    """
    columns = []
    for texts in zip(header, *rows, strict=True):
        title, *cells = [_one_line(text) for text in texts]
        width = max(cell_len(text) for text in (title, *cells))
        columns.append(_Column(title, cells, width, is_number=texts[0] in right))
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns
        columns = _drop_until_fitting(columns, spare, room)
        if _folded_width(columns) <= room < _width(columns):
            _show_folded(columns, room)
            return
    _show_padded(columns)


def _one_line(text: str) -> str:
    return " ".join(plain(text).split())


def _width(columns: Sequence[_Column]) -> int:
    return sum(column.width + len(_GAP) for column in columns) - len(_GAP)


def _folded_width(columns: Sequence[_Column]) -> int:
    return sum(column.folded_width + len(_GAP) for column in columns) - len(_GAP)


def _drop_until_fitting(columns: list[_Column], spare: Sequence[str], room: int) -> list[_Column]:
    blank = [column.title for column in columns if column.is_blank]
    for title in (*blank, *spare):
        if _width(columns) <= room:
            break
        columns = [column for column in columns if column.title != title]
    return columns


def _show_padded(columns: Sequence[_Column]) -> None:
    titles = [column.padded(column.title) for column in columns]
    show(_GAP.join(titles).rstrip(), bold=True)
    for number in range(len(columns[0].cells)):
        cells = [column.padded(column.cells[number]) for column in columns]
        show(_GAP.join(cells).rstrip())


def _show_folded(columns: Sequence[_Column], room: int) -> None:
    # These take 30 ms to import, and few tables are folded.
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for column in columns:
        justify: Literal["left", "right"] = "right" if column.is_number else "left"
        table.add_column(column.title, justify=justify, no_wrap=column.is_number, overflow="fold")
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*row)
    Console(width=room, markup=False, emoji=False, highlight=False).print(table)
