"""How commands print: data to stdout, and progress and errors to stderr."""

import re
import shutil
import sys
import traceback
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

import click
from pydantic import ValidationError
from pydantic_core import to_json

from benchmark.core.errors import AilabError, explain

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class _Column(NamedTuple):
    """The first of the cells is the title."""

    cells: Sequence[str]
    width: int
    is_number: bool


def plain(text: str) -> str:
    """Users' text, less the control characters with which it could drive a terminal."""
    return _CONTROL.sub("", text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def say(text: str = "") -> None:
    """Progress, a note or a warning."""
    click.echo(plain(text), err=True)


def show(text: str = "", **style: str | bool) -> None:
    click.echo(click.style(plain(text), **style) if style else plain(text))  # type: ignore[arg-type]


def show_json(document: object) -> None:
    click.echo(to_json(document, indent=2 if sys.stdout.isatty() else None))


def show_table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    right: Collection[str] = (),
    spare: Sequence[str] = (),
) -> None:
    """`right` names the numbers. In a pipe each row is one line, for grep.

    A terminal that is too narrow loses the empty columns, then the `spare` ones in turn, and then folds the text.
    """
    from rich.cells import cell_len

    lines = [[" ".join(plain(cell).split()) for cell in row] for row in (header, *rows)]
    columns = [
        _Column(cells, max(map(cell_len, cells)), name in right)
        for name, cells in zip(header, zip(*lines, strict=True), strict=True)
    ]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns
        empty = [
            column.cells[0] for column in columns if len(lines) > 1 and not any(column.cells[1:])
        ]
        for name in (*empty, *spare):
            if _width(columns) > room:
                columns = [column for column in columns if column.cells[0] != name]
        if _width(columns) > room and _show_folded(columns, room):
            return
    for number in range(len(lines)):
        padded = []
        for cells, width, is_number in columns:
            padding = " " * (width - cell_len(cells[number]))
            padded.append(padding + cells[number] if is_number else cells[number] + padding)
        click.secho("  ".join(padded).rstrip(), bold=True if number == 0 else None)


def _width(columns: Sequence[_Column]) -> int:
    return sum(column.width + 2 for column in columns) - 2


def _show_folded(columns: Sequence[_Column], room: int) -> bool:
    """False if there is no room even so, since a number is never folded or cut."""
    from rich.console import Console
    from rich.table import Table

    narrowest = [
        column._replace(width=column.width if column.is_number else min(column.width, 12))
        for column in columns
    ]
    if _width(narrowest) > room:
        return False
    table = Table(box=None, pad_edge=False)
    for column in columns:
        justify: Literal["left", "right"] = "right" if column.is_number else "left"
        table.add_column(
            column.cells[0], justify=justify, no_wrap=column.is_number, overflow="fold"
        )
    for row in zip(*(column.cells[1:] for column in columns), strict=True):
        table.add_row(*row)
    Console(width=room, markup=False, emoji=False, highlight=False).print(table)
    return True


def fail(error: Exception) -> int:
    """Print what ended a command, and give its exit status. Only a fault of ailab's own gets a traceback."""
    if isinstance(error, AilabError):
        say(f"Error: {error}")
        return error.exit_status
    if isinstance(error, ValidationError):
        say(f"Error: {explain(error)}")
        return 2
    if isinstance(error, OSError):
        say(f"Error: {error}")
    else:
        traceback.print_exception(error)
    return 3
