"""The JSON objects in a log: a whole file, a list's items or one a line, amid other output."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from benchmark.parsers.findings import Findings
from benchmark.parsers.log import Log

_START = re.compile(r'^[ \t\[]*+(?=\{\s{0,200}+")', re.MULTILINE)
_NEXT = re.compile(r"[\s,]{0,200}+(?=\{)")
_CLOSED_OR_FURTHER = re.compile(r"[\]}]|\n[^\S\n]*+\S")
_decode = json.JSONDecoder().raw_decode

Model = TypeVar("Model", bound=BaseModel)


def objects(log: Log, found: Findings) -> Iterator[dict[str, Any]]:
    """A broken object is counted as skipped.

    The whole objects within it, as in a file cut short, are still given.
    """
    text = log.text()
    broken_until = 0
    start = _START.search(text)
    while start:
        record, end = _object_at(text, start.end())
        if record is not None:
            yield record
            start = _NEXT.match(text, end) or _START.search(text, end)
        elif start.end() >= broken_until:
            found.skip(log.last_line() if _is_cut(text, end) else "")
            broken_until = end
            start = _START.search(text, start.end() + 1)
        else:
            # Going only one level down keeps the cost linear.
            start = _START.search(text, end)


def validated(model: type[Model], records: Iterable[object], found: Findings) -> Iterator[Model]:
    """The records that fit the model. The others are counted as skipped."""
    for record in records:
        try:
            yield model.model_validate(record)
        except ValidationError:
            found.skipped += 1


def _is_cut(text: str, position: int) -> bool:
    """Whether the text ends where it breaks, or later in that line with nothing closed."""
    return not _CLOSED_OR_FURTHER.search(text, position)


def _object_at(text: str, start: int) -> tuple[dict[str, Any] | None, int]:
    """The object and its end, or None and the place where it breaks.

    A decoding error counts the lines before it, so the decoder is shown a window that grows, not
    the whole log.
    """
    size = 2048
    while True:
        if size * 16 > len(text):
            # A window of much of the log would only be a second copy of it.
            offset = 0
            window = text
        else:
            offset = start
            window = text[start : start + size]
        try:
            record, end = _decode(window, start - offset)
        except json.JSONDecodeError as error:
            at_edge = error.pos > size - 20 or error.msg.startswith("Unterminated")
            if not at_edge or offset + len(window) == len(text):
                return None, max(offset + error.pos, start + 1)
            size *= 16
        except (ValueError, RecursionError):
            # A number of thousands of digits, or lists nested as deep.
            return None, start + size
        else:
            return record, offset + end
