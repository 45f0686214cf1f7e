"""The types of options' values: paths, whole numbers, durations and times."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from benchmark.core.units import parse_quantity

PATH = click.Path(path_type=Path)
# Within what a database takes for a number.
_HUGE = 10**17
_MOST_SECONDS = 10**6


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


def parse_seconds(ctx: click.Context, param: click.Parameter, text: str) -> float:
    """A duration of a second or more, in which a bare number counts seconds."""
    seconds = parse_duration(ctx, param, f"{text}s" if text.isdecimal() else text)
    if seconds is None or not 1 <= seconds <= _MOST_SECONDS:
        raise click.BadParameter(f'"{text}" is not between 1 and {_MOST_SECONDS:,} seconds.')
    return seconds


def parse_past(ctx: click.Context, param: click.Parameter, text: str | None) -> datetime | None:
    """A time that has been. It is in UTC unless it has an offset."""
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise click.BadParameter(f'write "{text}" as 2026-01-31 or 2026-01-31T14:00.') from None
    if not time.tzinfo:
        time = time.replace(tzinfo=UTC)
    if not datetime.fromtimestamp(0, UTC) <= time <= datetime.now(UTC):
        raise click.BadParameter(
            f'"{text}" is not between 1970 and now. A time with no offset is in UTC.'
        )
    return time.astimezone(UTC)
