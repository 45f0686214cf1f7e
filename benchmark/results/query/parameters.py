"""Matrix parameters as people see and type them."""

import json
import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any

from benchmark.results.query.columns import PARAMETER
from benchmark.results.query.rules import Rule

_COMPARISONS: dict[str, Callable[..., Any]] = {
    "equal": operator.eq,
    "less": operator.lt,
    "less_or_equal": operator.le,
    "greater": operator.gt,
    "greater_or_equal": operator.ge,
    "between": lambda value, low, high: low <= value <= high,
}
_SEARCHES = {"begins_with": str.startswith, "contains": str.__contains__, "ends_with": str.endswith}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def describe(params: Mapping[str, object]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in sorted(params.items()))


def natural(text: str) -> tuple[float, str]:
    """A sort key that puts 4 before 16, and numbers before words."""
    number = _number(text)
    return float("inf") if number is None else number, text.casefold()


def satisfies(params: Mapping[str, object], rule: Rule) -> bool:
    """Numbers are compared as numbers. Results that lack the parameter pass only a negated rule."""
    name = rule.column.removeprefix(PARAMETER)
    if name not in params:
        return rule.negated
    texts = [as_text(params[name]), *rule.values]
    if rule.operator in _SEARCHES:
        return _SEARCHES[rule.operator](texts[0].casefold(), texts[1].casefold()) != rule.negated
    numbers = [_number(text) for text in texts]
    as_numbers = None not in numbers and not (
        rule.operator == "equal" and isinstance(params[name], str)
    )
    return bool(_COMPARISONS[rule.operator](*(numbers if as_numbers else texts))) != rule.negated


def one_of(column: str, values: Collection[str]) -> Callable[[Mapping[str, object]], bool]:
    """As a rule of equality with each value would judge, in one step however many they are."""
    name, texts = column.removeprefix(PARAMETER), set(values)
    numbers = set(map(_number, texts)) - {None}

    def fits(params: Mapping[str, object]) -> bool:
        if name not in params:
            return False
        text = as_text(params[name])
        return text in texts or (not isinstance(params[name], str) and _number(text) in numbers)

    return fits


def _number(text: str) -> float | None:
    try:
        return None if text.lower() == "nan" else float(text)
    except ValueError:
        return None
