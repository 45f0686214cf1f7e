"""Takes settings, numbers and device selectors in the forms that callers naturally give them."""

from collections.abc import Mapping, Sequence
from numbers import Number
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.spec.node import as_text

Settings = Mapping[str, str | int | float | bool | Path]

# A longer number would not fit a database's integer.
_MOST_DIGITS = 18


def settings_as_text(settings: Settings | None) -> dict[str, str]:
    texts = {}
    for key, value in (settings or {}).items():
        if not isinstance(value, str | Number | Path):
            raise UserError(
                f'The setting "{key}" is {value!r:.60}. '
                "Give one value: text, a number or a boolean."
            )
        texts[key] = str(as_text(value))
    return texts


def selector_list(devices: str | Sequence[str]) -> list[str]:
    """Text is read as `--devices` is, with commas between its items."""
    if isinstance(devices, str):
        return [item.strip() for item in devices.split(",") if item.strip()]
    return list(devices)


def whole_number(value: object, what: str, least: int = 0) -> int:
    """An integer, or its digits. `what` begins the error."""
    text = str(value)
    if text.isdecimal() and len(text) <= _MOST_DIGITS and int(text) >= least:
        return int(text)
    wanted = "a whole number"
    if least:
        wanted += f" from {least} up"
    if isinstance(value, str | Number | None):
        raise UserError(f"{what} must be {wanted}, not {value!r:.60}.")
    raise UserError(f"{what} must be {wanted}, not a {type(value).__name__}.")
