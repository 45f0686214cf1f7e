"""The errors that people see. Who is at fault decides the exit status and any retry."""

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
    word = word.lower()
    spellings = {name.lower(): name for name in known}
    close = get_close_matches(word, spellings, n=1, cutoff=0.7)
    if not close:
        # Two swapped letters are too large a part of a short word for it to count as close.
        close = [name for name in spellings if sorted(name) == sorted(word)]
    if not close:
        return ""
    return f' Did you mean "{spellings[close[0]]}"?'


def field_path(parts: Sequence[str | int]) -> str:
    """`("tests", 0, "iter")` as `tests[0].iter`."""
    path = ""
    for part in parts:
        if isinstance(part, int):
            path += f"[{part}]"
        else:
            path += f".{part}"
    return path.removeprefix(".")


def explain(error: ValidationError, most: int = 3) -> str:
    """The first few faults that pydantic found, in plain words, each with the path of its field."""
    first_faults = error.errors(include_url=False)[:most]
    text = "; ".join(_sentence(fault) for fault in first_faults)
    left_out = error.error_count() - most
    if left_out > 0:
        return f"{text}; and {left_out} more."
    if text.endswith("?"):
        return text
    return f"{text}."


def _sentence(fault: ErrorDetails) -> str:
    kind = fault["type"]
    path = field_path([part for part in fault["loc"] if part != "[key]"])
    if kind == "missing":
        return f"{path} is missing"
    if kind == "extra_forbidden":
        return f"{path} is not a field"

    if kind == "value_error":
        message = fault["msg"].removeprefix("Value error, ").removesuffix(".")
    elif kind == "json_invalid":
        message = fault["msg"]
    elif kind in _OF_LENGTH:
        message = _length_demand(fault)
    else:
        message = f"{_demand(fault)} (it is {shown(fault['input'])})"
    if not path:
        return message
    return f"{path}: {message}"


def _length_demand(fault: ErrorDetails) -> str:
    context = fault.get("ctx", {})
    if context.get("min_length") == 1:
        return "should not be empty"
    return _OF_LENGTH[fault["type"]].format(**context)


def _demand(fault: ErrorDetails) -> str:
    kind = fault["type"]
    if kind == "string_pattern_mismatch":
        return patterns.IN_WORDS.get(fault["ctx"]["pattern"], "is not in the right form")
    return _DEMANDS.get(kind) or fault["msg"].removeprefix("Input ")


def shown(value: object) -> str:
    """A value that was refused, as it completes "it is"."""
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if value is None or value == "":
        return "empty"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value!r:.60}"
