"""The types of options' values: paths, whole numbers and durations."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from benchmark.core.units import parse_quantity

PATH = click.Path(path_type=Path)
# Within what a database takes for a number.
_HUGE = 10**17


class Count(click.types.IntParamType):
    """A whole number within limits, which only an error mentions."""

    name = "N"

    def __init__(self, least: int, most: int = _HUGE) -> None:
        self._least = least
        self._most = most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        with suppress(ValueError):
            if self._least <= int(value) <= self._most:
                return int(value)
        upper = f"to {self._most:,}" if self._most < _HUGE else "up"
        raise click.BadParameter(f'write "{value}" as a whole number from {self._least:,} {upper}.')


def parse_duration(ctx: click.Context, param: click.Parameter, text: str | None) -> float | None:
    """In seconds."""
    if text is None:
        return None
    microseconds, unit = parse_quantity(text)
    if unit != "us":
        raise click.BadParameter(f'write "{text}" with a unit of time, such as 90s, 5min or 12h.')
    return microseconds / 1e6
