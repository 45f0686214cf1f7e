"""Reads the JSON or YAML text of a spec into plain data."""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TypeVar

from pydantic import JsonValue
from pydantic_core import PydanticSerializationError, to_json

from benchmark.core import limits
from benchmark.core.errors import UserError

T = TypeVar("T")

# By how the decoder's message begins.
_CURES = {
    "Invalid \\": 'Write "/" between folders, and "\\\\" for a backslash.',
    "Invalid control": 'Close the quotes before the line ends, and write "\\n" or "\\t" within them.',
    "Extra data": "Something follows the bracket that closes the spec.",
}
_USUAL_CURE = "JSON takes only straight double quotes, no comments, and commas between items but not after the last."
_NOT_UTF_8 = "is not UTF-8 text. Save it as UTF-8: PowerShell's > writes UTF-16, and Out-File -Encoding utf8 does not."


def read_document(path: Path, notes: list[str]) -> JsonValue:
    """Adds to `notes` what is doubtful. Neither they nor errors name the file: the caller does."""
    try:
        if path.stat().st_size > limits.SPEC_BYTES:
            raise UserError("is larger than the 1 MiB that a spec may be.")
        text = path.read_text(encoding="utf-8-sig")
        if not text.strip():
            raise UserError("is empty.")
        if "\0" in text:
            raise UserError(_NOT_UTF_8)
        if path.suffix.lower() == ".json":
            document: JsonValue = json.loads(
                text,
                object_pairs_hook=partial(last_of_each_key, notes),
                parse_constant=_refuse_constant,
            )
        else:
            # Only those who write YAML wait for its library to load.
            from ailab.planning.yaml_documents import read_yaml

            document = read_yaml(text, notes)
        to_json(document)
        return document
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(_NOT_UTF_8) from None
    except PydanticSerializationError:
        raise UserError(
            "holds half of an escaped character (such as \\ud83d), or is nested too deeply."
        ) from None
    except json.JSONDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1][
            max(error.colno - 40, 0) : error.colno + 20
        ].strip()
        place = f"line {error.lineno}, column {error.colno} ({line!r})"
        raise UserError(
            f"is not valid JSON at {place}: {error.msg.removesuffix(' at')}. {_cure(error)}"
        ) from None
    except (RecursionError, ValueError):
        raise UserError("is nested too deeply, or holds a number of thousands of digits.") from None


def _cure(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if not rest:
        return "The file ends before all its brackets are closed."
    if rest.startswith("```"):
        return "Remove the Markdown fence (```) around it."
    if rest.startswith("\u00a0"):
        return "That is a no-break space, as in text from a web page. Replace them with plain ones."
    return next(
        (cure for start, cure in _CURES.items() if error.msg.startswith(start)), _USUAL_CURE
    )


def last_of_each_key(notes: list[str], pairs: Iterable[tuple[str, T]]) -> dict[str, T]:
    """A key that stands twice cannot be refused, since one of FAI-PEP's own specs has that."""
    mapping: dict[str, T] = {}
    for key, value in pairs:
        if key in mapping:
            notes.append(f'has the key "{key}" twice in one place, and only the last counts')
        mapping[key] = value
    return mapping


def _refuse_constant(name: str) -> None:
    raise UserError(f"holds {name}, which is not a number that JSON has.")
