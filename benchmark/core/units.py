"""Units: the one each quantity is stored in, and the scaled one that people see."""

import re

from benchmark.core.errors import UserError

# Smallest first. The unit with factor 1 is the stored one.
_SCALES: dict[str, dict[str, float]] = {
    "us": {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6},
    "B": {"B": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9},
    "J": {"uJ": 1e-6, "mJ": 1e-3, "J": 1, "kJ": 1e3},
    "W": {"uW": 1e-6, "mW": 1e-3, "W": 1},
    "1/s": {"1/s": 1},
    "count": {"count": 1},
}

_SPELLINGS: dict[tuple[str, float], tuple[str, ...]] = {
    ("us", 1e-3): ("ns", "nsec", "nanosecond", "nanoseconds"),
    ("us", 1): ("us", "µs", "μs", "usec", "microsecond", "microseconds"),
    ("us", 1e3): ("ms", "msec", "msecs", "millisecond", "milliseconds"),
    ("us", 1e6): ("s", "sec", "secs", "second", "seconds"),
    ("us", 6e7): ("min", "mins", "minute", "minutes"),
    ("us", 3.6e9): ("h", "hour", "hours"),
    ("us", 8.64e10): ("d", "day", "days"),
    ("B", 1): ("byte", "bytes"),
    ("B", 1e3): ("kb",),
    ("B", 1e6): ("mb",),
    ("B", 1e9): ("gb",),
    ("B", 2**10): ("kib",),
    ("B", 2**20): ("mib",),
    ("B", 2**30): ("gib",),
    ("J", 1e-6): ("µj", "μj"),
    ("J", 1): ("joule", "joules"),
    ("W", 1e-6): ("µw", "μw"),
    ("W", 1): ("watt", "watts"),
    ("1/s", 1): ("/s", "hz", "fps", "t/s", "tok/s", "tokens/s", "it/s"),
}


def _by_symbol() -> dict[str, tuple[str, float]]:
    symbols = {}
    for stored, scale in _SCALES.items():
        for symbol, factor in scale.items():
            symbols[symbol] = (stored, factor)
    return symbols


def _by_spelling() -> dict[str, tuple[str, float]]:
    spellings = {}
    for conversion, names in _SPELLINGS.items():
        spellings.update(dict.fromkeys(names, conversion))
    return spellings


# Symbols keep their case (mW is not MW). The other spellings, among them "MS" and "Mb", do not.
_SYMBOLS = _by_symbol()
_NAMES = _by_spelling()
_DAY = 86400
_QUANTITY = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*([^\d\s.,].*|1/s)?")


def stored_unit(unit: str) -> tuple[str, float]:
    """The unit that `unit` is stored in, and the factor to it. An unknown unit is kept."""
    return _SYMBOLS.get(unit) or _NAMES.get(unit.lower()) or (unit, 1)


def parse_quantity(text: str) -> tuple[float, str]:
    """`"20 ms"` as `(20000.0, "us")`. A bare number has the unit `""`."""
    match = _QUANTITY.fullmatch(text.strip())
    if not match:
        raise UserError(
            f'"{text}" is not a quantity. Write a number with a decimal point and a unit, '
            'as in "2.5 ms".'
        )
    unit, factor = stored_unit(match[2] or "")
    return float(match[1]) * factor, unit


def display_unit(value: float, unit: str) -> tuple[str, float]:
    """The unit in which a stored `value` reads best, and the factor to divide by."""
    scale = _SCALES.get(unit)
    if not scale or value == 0:
        return unit, 1
    best = next(iter(scale))
    for symbol, factor in scale.items():
        # A value that rounds up to 1 of a unit, at four digits, is shown in that unit.
        if abs(value) >= factor * 0.99995:
            best = symbol
    return best, scale[best]


def format_number(value: float) -> str:
    """Four significant digits, or all the digits of a larger whole part."""
    if 999.95 <= abs(value) < 1e15:
        return f"{value:,.0f}"
    return f"{value:.4g}"


def format_duration(seconds: float) -> str:
    """A span of wall-clock time, such as "2.5 s", "3 min 20 s", "2 h 5 min" or "1.5 d"."""
    seconds = round(seconds, 1)
    if seconds < 60:
        return f"{seconds:g} s"
    if seconds >= _DAY:
        return f"{round(seconds / _DAY, 2):g} d"
    minutes, seconds = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes} min".removesuffix(" 0 min")
    return f"{minutes} min {seconds} s".removesuffix(" 0 s")


def format_statistic(name: str, value: float | None, unit: str, like: float | None = None) -> str:
    """A statistic as people read it. The `cv` is stored as a fraction and shown as a percentage."""
    if value is None:
        return "–"
    if name == "cv":
        if abs(value) < 100:
            return f"{value:.1%}"
        return f"{format_number(value * 100)}%"
    if name in ("num_runs", "calls"):
        return f"{value:,.0f}"
    return format_quantity(value, unit, like=like or None)


def format_quantity(value: float | None, unit: str, *, like: float | None = None) -> str:
    """A stored value as people read it, or a dash if it is missing.

    It is shown in the unit that suits `like`, which is the value itself by default.
    """
    if value is None:
        return "–"
    if like is None:
        like = value
    symbol, factor = display_unit(like, unit)
    number = format_number(value / factor)
    if symbol == "count":
        return number
    return f"{number} {symbol}".rstrip()
