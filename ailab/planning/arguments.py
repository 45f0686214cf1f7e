"""Takes settings, numbers and device selectors in the forms that callers naturally give them."""

from collections.abc import Mapping, Sequence
from numbers import Number
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.spec.node import as_text

Settings = Mapping[str, str | int | float | bool | Path]


def settings_as_text(settings: Settings | None) -> dict[str, str]:
    for key, value in (settings or {}).items():
        if not isinstance(value, str | Number | Path):
            raise UserError(
                f'The setting "{key}" is {value!r:.60}. Give one value: text, a number or a boolean.'
            )
    return {key: str(as_text(value)) for key, value in (settings or {}).items()}


def selector_list(devices: str | Sequence[str]) -> list[str]:
    """Text is read as `--devices` is, with commas between its items."""
    if isinstance(devices, str):
        return [item.strip() for item in devices.split(",") if item.strip()]
    return list(devices)


def whole_number(value: object, what: str, least: int = 0) -> int:
    """An integer, or its digits. `what` begins the error."""
    if (text := str(value)).isdecimal() and len(text) <= 18 and int(text) >= least:
        return int(text)
    given = (
        f"{value!r:.60}" if isinstance(value, str | Number | None) else f"a {type(value).__name__}"
    )
    raise UserError(
        f"{what} must be a whole number{f' from {least} up' if least else ''}, not {given}."
    )
