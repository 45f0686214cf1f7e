"""How commands print: data to stdout, and progress and errors to stderr."""

import re
import sys
import traceback
from collections.abc import Sequence

import click
from pydantic import ValidationError
from pydantic_core import to_json

from benchmark.core.errors import AilabError, explain

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """Users' text, less the colours and control characters with which it could drive a terminal."""
    return _CONTROL.sub("", click.unstyle(text))


def counted(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def first_and_more(names: Sequence[str]) -> str:
    if len(names) == 1:
        return names[0]
    return f"{names[0]} and {len(names) - 1:,} more"


def say(text: str = "") -> None:
    """Progress, a note or a warning."""
    click.echo(plain(text), err=True)


def show(text: str = "", *, bold: bool = False) -> None:
    text = plain(text)
    if bold:
        text = click.style(text, bold=True)
    click.echo(text)


def show_json(document: object) -> None:
    indent = 2 if sys.stdout.isatty() else None
    click.echo(to_json(document, indent=indent))


def fail(error: Exception) -> int:
    """Print what ended a command, and give its exit status.

    Only a fault of ailab's own gets a traceback.
    """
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
