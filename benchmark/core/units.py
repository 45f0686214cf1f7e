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

# Symbols keep their case (mW is not MW). The other spellings, among them "MS" and "Mb", do not.
_SYMBOLS = {
    symbol: (stored, factor)
    for stored, scale in _SCALES.items()
    for symbol, factor in scale.items()
}
_NAMES = {name: target for target, names in _SPELLINGS.items() for name in names}
_LONG_TIMES = ((86400, "d"), (3600, "h"), (60, "min"), (1, "s"))
_QUANTITY = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,2})?)\s*([^\d\s.,].*|1/s)?")


def stored_unit(unit: str) -> tuple[str, float]:
    """The unit that `unit` is stored in, and the factor that converts to it. An unknown unit is kept."""
    return _SYMBOLS.get(unit) or _NAMES.get(unit.lower()) or (unit, 1)


def parse_quantity(text: str) -> tuple[float, str]:
    """`"20 ms"` as `(20000.0, "us")`. A bare number has the unit `""`."""
    match = _QUANTITY.fullmatch(text.strip())
    if not match:
        raise UserError(
            f'"{text}" is not a quantity. Write a number with a decimal point and a unit, as in "2.5 ms".'
        )
    unit, factor = stored_unit(match[2] or "")
    return float(match[1]) * factor, unit


def display_unit(value: float, unit: str) -> tuple[str, float]:
    """The unit in which a stored `value` reads best, and the factor to divide by."""
    scale = _SCALES.get(unit)
    if not scale or value == 0:
        return unit, 1
    fitting = [symbol for symbol, factor in scale.items() if abs(value) >= factor * 0.99995]
    symbol = fitting[-1] if fitting else next(iter(scale))
    return symbol, scale[symbol]


def format_number(value: float) -> str:
    """Four significant digits, or all the digits of a larger whole part."""
    return f"{value:,.0f}" if 999.95 <= abs(value) < 1e15 else f"{value:.4g}"


def format_duration(seconds: float) -> str:
    size, unit = next((size, unit) for size, unit in _LONG_TIMES if seconds >= size or size == 1)
    return f"{seconds / size:.3g} {unit}"


def format_statistic(name: str, value: float | None, unit: str, like: float | None = None) -> str:
    """A statistic as people read it. The `cv` is stored as a fraction, and always shown as a percentage."""
    if value is None:
        return "–"
    if name == "cv":
        return f"{value:.1%}" if abs(value) < 100 else f"{format_number(value * 100)}%"
    if name in ("num_runs", "calls"):
        return f"{value:,.0f}"
    return format_quantity(value, unit, like=like or None)


def format_quantity(value: float | None, unit: str, *, like: float | None = None) -> str:
    """A stored value as people read it, in the unit that suits `like` (itself by default). Missing is a dash."""
    if value is None:
        return "–"
    symbol, factor = display_unit(value if like is None else like, unit)
    return f"{format_number(value / factor)} {'' if symbol == 'count' else symbol}".rstrip()
