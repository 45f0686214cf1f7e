"""The errors that people see: each says who is at fault, which decides the exit status and any retry."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from benchmark.core import patterns

# By pydantic's type of error, where its own words are a programmer's.
_DEMANDS = {
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "should be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "should be a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "should be true or false"),
    **dict.fromkeys(("list_type", "tuple_type"), "should be a list"),
    **dict.fromkeys(("model_type", "model_attributes_type"), "should be a mapping of fields"),
    "dict_type": "should be a mapping",
    "string_type": "should be text",
    "string_unicode": "should be valid Unicode text",
    "invalid_key": "should be a key in quotes",
}
_OF_LENGTH = {
    "too_short": "should have at least {min_length} items",
    "too_long": "should have at most {max_length} items",
    "string_too_short": "should have at least {min_length} characters",
    "string_too_long": "should have at most {max_length} characters",
}


class AilabError(Exception):
    """An error whose message names the thing, the cause and the next step."""

    exit_status = 3


class UserError(AilabError):
    """The input, the spec or the program is at fault. Trying again would not help."""

    exit_status = 2


class LabError(AilabError):
    """The server, the agent or a device is at fault. Trying again may help."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no known word is close."""
    word, spelt = word.lower(), {name.lower(): name for name in known}
    # Two swapped letters are too large a part of a short word for it to count as close.
    close = get_close_matches(word, spelt, n=1, cutoff=0.7) or [
        name for name in spelt if sorted(name) == sorted(word)
    ]
    return f' Did you mean "{spelt[close[0]]}"?' if close else ""


def field_path(parts: Sequence[str | int]) -> str:
    """`("tests", 0, "iter")` as `tests[0].iter`."""
    return "".join(
        f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts
    ).removeprefix(".")


def explain(error: ValidationError, most: int = 3) -> str:
    """The first few faults that pydantic found, in plain words, each with the path of its field."""
    faults = "; ".join(map(_sentence, error.errors(include_url=False)[:most]))
    if (more := error.error_count() - most) > 0:
        return f"{faults}; and {more} more."
    return faults if faults.endswith("?") else f"{faults}."


def _sentence(fault: ErrorDetails) -> str:
    kind, given = fault["type"], fault["input"]
    path = field_path([part for part in fault["loc"] if part != "[key]"])
    if kind in ("missing", "extra_forbidden"):
        return f"{path} is missing" if kind == "missing" else f"{path} is not a field"
    if kind == "value_error":
        message = fault["msg"].removeprefix("Value error, ").removesuffix(".")
    elif kind == "json_invalid":
        message = fault["msg"]
    else:
        message = _demand(fault) + (f" (it is {shown(given)})" if kind not in _OF_LENGTH else "")
    return f"{path}: {message}" if path else message


def _demand(fault: ErrorDetails) -> str:
    kind, context = fault["type"], fault.get("ctx", {})
    if kind == "string_pattern_mismatch":
        return patterns.IN_WORDS.get(context["pattern"], "is not in the right form")
    if kind in _OF_LENGTH:
        return (
            "should not be empty"
            if context.get("min_length") == 1
            else _OF_LENGTH[kind].format(**context)
        )
    return _DEMANDS.get(kind) or fault["msg"].removeprefix("Input ")


def shown(value: object) -> str:
    """A value that was refused, as it completes "it is"."""
    if isinstance(value, list | tuple | dict):
        return "a mapping" if isinstance(value, dict) else "a list"
    if value is None or value == "":
        return "empty"
    return str(value).lower() if isinstance(value, bool) else f"{value!r:.60}"
