"""Reads the JSON or YAML text of a spec into plain data."""

import json
from collections.abc import Iterable
from pathlib import Path

from pydantic import JsonValue
from pydantic_core import PydanticSerializationError, to_json

from benchmark.core import limits
from benchmark.core.errors import UserError

# By how the decoder's message begins.
_CURES = {
    "Invalid \\": 'Write "/" between folders, and "\\\\" for a backslash.',
    "Invalid control": (
        'Close the quotes before the line ends, and write "\\n" or "\\t" within them.'
    ),
    "Extra data": "Something follows the bracket that closes the spec.",
}
_USUAL_CURE = (
    "JSON takes only straight double quotes, no comments, "
    "and commas between items but not after the last."
)
_NOT_UTF_8 = (
    "is not UTF-8 text. Save it as UTF-8: PowerShell's > writes UTF-16, "
    "and Out-File -Encoding utf8 does not."
)


def read_document(path: Path, notes: list[str]) -> JsonValue:
    """Adds to `notes` what is doubtful. Neither they nor errors name the file: the caller does."""
    text = _read_text(path)
    try:
        if path.suffix.lower() == ".json":
            document = _parse_json(text, notes)
        else:
            document = _parse_yaml(text, notes)
        # Both parsers accept some documents that could not be sent to a server.
        to_json(document)
    except PydanticSerializationError:
        raise UserError(
            "holds half of an escaped character (such as \\ud83d), or is nested too deeply."
        ) from None
    except json.JSONDecodeError as error:
        raise UserError(_describe_syntax_error(error)) from None
    except (RecursionError, ValueError):
        raise UserError("is nested too deeply, or holds a number of thousands of digits.") from None
    return document


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > limits.SPEC_BYTES:
            raise UserError("is larger than the 1 MiB that a spec may be.")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(_NOT_UTF_8) from None
    if not text.strip():
        raise UserError("is empty.")
    if "\0" in text:
        raise UserError(_NOT_UTF_8)
    return text


def _parse_json(text: str, notes: list[str]) -> JsonValue:
    def build_mapping(pairs: Iterable[tuple[str, JsonValue]]) -> dict[str, JsonValue]:
        mapping: dict[str, JsonValue] = {}
        for key, value in pairs:
            if key in mapping:
                notes.append(_repeated_key_note(key))
            mapping[key] = value
        return mapping

    document: JsonValue = json.loads(
        text, object_pairs_hook=build_mapping, parse_constant=_refuse_constant
    )
    return document


def _parse_yaml(text: str, notes: list[str]) -> JsonValue:
    # PyYAML takes 15 ms to import, which a JSON spec or a bare model does not need.
    from benchmark.core.yaml_loader import load_yaml

    def note_repeated_key(key: str, line: int) -> None:
        notes.append(_repeated_key_note(key))

    return load_yaml(text, note_repeated_key)


def _repeated_key_note(key: str) -> str:
    """A key that stands twice cannot be refused, since one of FAI-PEP's own specs has that."""
    return f'has the key "{key}" twice in one place, and only the last counts'


def _refuse_constant(name: str) -> None:
    raise UserError(f"holds {name}, which is not a number that JSON has.")


def _describe_syntax_error(error: json.JSONDecodeError) -> str:
    line = error.doc.split("\n")[error.lineno - 1]
    start = max(error.colno - 40, 0)
    excerpt = line[start : error.colno + 20].strip()
    place = f"line {error.lineno}, column {error.colno} ({excerpt!r})"
    problem = error.msg.removesuffix(" at")
    return f"is not valid JSON at {place}: {problem}. {_cure(error)}"


def _cure(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if not rest:
        return "The file ends before all its brackets are closed."
    if rest.startswith("```"):
        return "Remove the Markdown fence (```) around it."
    if rest.startswith("\u00a0"):
        return "That is a no-break space, as in text from a web page. Replace them with plain ones."
    for start, cure in _CURES.items():
        if error.msg.startswith(start):
            return cure
    return _USUAL_CURE
