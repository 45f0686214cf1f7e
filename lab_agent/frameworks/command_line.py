"""Writes the templates of a recipe's commands."""

import re
import shlex
from collections.abc import Mapping

from benchmark.core.spec.files import FileEntry, OutputFile
from benchmark.core.spec.node import as_text
from benchmark.core.spec.placeholders import PLACEHOLDER

# What the shell needs no quotes for.
_PLAIN = re.compile(r"[\w@%+=:,./-]*", re.ASCII)
_NOT_GIVEN = (None, "")


def words(*templates: object) -> str:
    """Shell text with one word for each template.

    Placeholders are filled in later, within any quotes.
    """
    return " ".join(_word(template) for template in templates)


def flags(values: Mapping[str, object]) -> list[str]:
    """`--name=value` for each value that is given."""
    arguments = []
    for name, value in values.items():
        if value not in _NOT_GIVEN:
            arguments.append(f"--{name}={as_text(value)}")
    return arguments


def spaced_flags(values: Mapping[str, object], dash: str = "--") -> list[object]:
    """`--name value` for each value that is given. True gives the name alone, and False nothing."""
    arguments: list[object] = []
    for name, value in values.items():
        if value in _NOT_GIVEN or value is False:
            continue
        arguments.append(dash + name)
        if value is not True:
            arguments.append(value)
    return arguments


def path_of(entry: FileEntry | OutputFile) -> str:
    """Where a file lies on the device.

    Its placeholder would not do: its key may be a tensor's name, which no placeholder can hold.
    """
    if isinstance(entry, OutputFile) and entry.location.startswith("{TGTDIR}"):
        return "{TGTDIR}" + entry.location.removeprefix("{TGTDIR}").lstrip("/")
    return "{TGTDIR}" + entry.filename


def _word(template: object) -> str:
    text = str(as_text(template))
    if text and _PLAIN.fullmatch(PLACEHOLDER.sub("", text)):
        return text
    return shlex.quote(text)
