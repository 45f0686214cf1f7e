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

_SPANS = {"h": "hours", "d": "days", "w": "weeks"}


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
        case "parameters":
            raise UserError("Filter by one matrix parameter at a time, as in params.batch=16.")
    if column.name == "unit":
        return stored_unit(text)[0]
    return metric_name(text) if column.name == "metric" else text


def check_text(name: str, text: str) -> None:
    """Refuse what a database would not take."""
    if len(text) > limits.NAME_LENGTH or re.search("[\0\ud800-\udfff]", text):
        raise UserError(
            f"A value for {name:.80} must be text of at most {limits.NAME_LENGTH:,} characters, without NUL."
        )


def _number(column: Column, text: str) -> float | Quantity:
    value, unit = parse_quantity(text)
    if not math.isfinite(value):
        raise UserError(f'"{text:.80}" is too large for {column.name}.')
    if column.kind == "quantity":
        return Quantity(value, unit)
    if unit not in ("", "%"):
        raise UserError(
            f'{column.name} has no unit. Write a fraction or a percentage, as in 0.05 or 5%, not "{text}".'
        )
    return value / 100 if unit else value


def _period(text: str) -> Period:
    try:
        if span := re.fullmatch(r"([0-9]{1,5}) ?([hdw])", text):
            start = datetime.now(UTC) - timedelta(**{_SPANS[span[2]]: int(span[1])})
        elif text.isdecimal() and len(text) != len("20260131"):
            start = datetime.fromtimestamp(int(text), UTC)
        else:
            start = datetime.fromisoformat(text)
            start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
        is_date = re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{8}", text)
        return Period(start, start + (timedelta(days=1) if is_date else timedelta(seconds=1)))
    except (ValueError, OverflowError, OSError):
        raise UserError(
            f'"{text:.80}" is not a time. Write 2026-01-31, 2026-01-31T14:00 (UTC), or an age such as 12h, 7d or 4w.'
        ) from None
