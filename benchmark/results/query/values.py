"""Reads the values that people type in filters."""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.results.metrics import metric_name
from benchmark.core.units import parse_quantity, stored_unit
from benchmark.results.query.columns import Column

_SPANS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


@dataclass(frozen=True)
class Period:
    """All that a typed time covers: a date is a whole day. `end` lies just outside."""

    start: datetime
    end: datetime


@dataclass(frozen=True)
class Quantity:
    """In a stored unit. With no unit it is compared with results of any."""

    value: float
    unit: str


Value = str | int | float | Period | Quantity


def read_value(column: Column, text: str) -> Value:
    check_text(column.name, text)
    match column.kind:
        case "integer":
            if not re.fullmatch(r"-?[0-9]{1,18}", text.strip()):
                raise UserError(f'{column.name} is a whole number, which "{text:.80}" is not.')
            return int(text)
        case "number" | "quantity":
            return _number(column, text)
        case "time":
            return _period(text.strip())
        case "derived":
            raise UserError(f"Results cannot be filtered by {column.name}. Sort by it instead.")
        case "parameters":
            raise UserError("Filter by one matrix parameter at a time, as in params.batch=16.")
        case "labels":
            raise UserError("Filter by one label at a time, as in label.driver=535.")
    if column.name == "unit":
        unit, _ = stored_unit(text)
        return unit
    if column.name == "metric":
        return metric_name(text)
    return text


def check_text(name: str, text: str) -> None:
    """Refuse what a database would not take."""
    if len(text) > limits.NAME_LENGTH or re.search("[\0\ud800-\udfff]", text):
        raise UserError(
            f"A value for {name:.80} must be text of at most {limits.NAME_LENGTH:,} characters, "
            "without NUL."
        )


def _number(column: Column, text: str) -> float | Quantity:
    value, unit = parse_quantity(text)
    if not math.isfinite(value):
        raise UserError(f'"{text:.80}" is too large for {column.name}.')
    if column.kind == "quantity":
        return Quantity(value, unit)
    if unit == "%":
        return value / 100
    if unit:
        raise UserError(
            f"{column.name} has no unit. "
            f'Write a fraction or a percentage, as in 0.05 or 5%, not "{text}".'
        )
    return value


def _period(text: str) -> Period:
    length = timedelta(seconds=1)
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{8}", text):
        length = timedelta(days=1)
    try:
        start = _time(text)
        return Period(start, start + length)
    except (ValueError, OverflowError, OSError):
        raise UserError(
            f'"{text:.80}" is not a time. '
            "Write 2026-01-31, 2026-01-31T14:00 (UTC), or an age such as 12h, 7d or 4w."
        ) from None


def _time(text: str) -> datetime:
    """An age, a Unix time or an ISO date, in UTC."""
    age = re.fullmatch(r"([0-9]{1,5}) ?([hdw])", text)
    if age:
        count, letter = age.groups()
        return datetime.now(UTC) - int(count) * _SPANS[letter]
    if text.isdecimal() and len(text) != len("20260131"):
        return datetime.fromtimestamp(int(text), UTC)
    time = datetime.fromisoformat(text)
    if not time.tzinfo:
        return time.replace(tzinfo=UTC)
    return time.astimezone(UTC)
