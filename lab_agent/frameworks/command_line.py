"""Writes the templates of a recipe's commands."""

import re
import shlex
from collections.abc import Mapping

from benchmark.core.spec.files import FileEntry, OutputFile
from benchmark.core.spec.node import as_text
from benchmark.core.spec.placeholders import PLACEHOLDER

_PLAIN = re.compile(r"[\w@%+=:,./-]*", re.ASCII)


def words(*templates: object) -> str:
    """Shell text with one word for each template. Placeholders are filled in later, within any quotes."""
    texts = [str(as_text(template)) for template in templates]
    return " ".join(
        text if text and _PLAIN.fullmatch(PLACEHOLDER.sub("", text)) else shlex.quote(text)
        for text in texts
    )


def flags(values: Mapping[str, object]) -> list[str]:
    """`--name=value` for each value that is given."""
    return [
        f"--{name}={as_text(value)}" for name, value in values.items() if value not in (None, "")
    ]


def spaced_flags(values: Mapping[str, object], dash: str = "--") -> list[object]:
    """`--name value` for each value that is given. True gives the name alone, and False nothing."""
    given = {
        dash + name: value
        for name, value in values.items()
        if value not in (None, "") and value is not False
    }
    return [
        word
        for flag, value in given.items()
        for word in ([flag] if value is True else [flag, value])
    ]


def path_of(entry: FileEntry | OutputFile) -> str:
    """Where a file lies on the device. Its key may be a tensor's name, which no placeholder can hold."""
    if isinstance(entry, OutputFile) and entry.location.startswith("{TGTDIR}"):
        return "{TGTDIR}" + entry.location.removeprefix("{TGTDIR}").lstrip("/")
    return "{TGTDIR}" + entry.filename
