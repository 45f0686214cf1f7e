"""Matrix parameters as people see and type them."""

import json
import operator
from collections.abc import Callable, Collection, Mapping
from typing import Any

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.db.models.lookups import In

from benchmark import models
from benchmark.results.query.columns import PARAMETER
from benchmark.results.query.rules import Rule


def _is_between(value: Any, low: Any, high: Any) -> Any:
    return low <= value <= high


_COMPARISONS: dict[str, Callable[..., Any]] = {
    "equal": operator.eq,
    "less": operator.lt,
    "less_or_equal": operator.le,
    "greater": operator.gt,
    "greater_or_equal": operator.ge,
    "between": _is_between,
}
_SEARCHES = {"begins_with": str.startswith, "contains": str.__contains__, "ends_with": str.endswith}


def distinct_params(series: QuerySet[models.Series]) -> dict[str, dict[str, object]]:
    """By their stored text. Databases differ in how they compare JSON, so it is judged here."""
    texts = series.values_list(Cast("params", TextField()), flat=True).distinct()
    return {text: json.loads(text) for text in texts}


def has_params(texts: Collection[str], path: str = "params") -> Q:
    return Q(In(Cast(path, TextField()), texts))


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def describe(params: Mapping[str, object]) -> str:
    return " ".join(f"{name}={as_text(value)}" for name, value in sorted(params.items()))


def natural(text: str) -> tuple[float, str]:
    """A sort key that puts 4 before 16, and numbers before words."""
    number = _number(text)
    if number is None:
        number = float("inf")
    return number, text.casefold()


def satisfies(params: Mapping[str, object], rule: Rule) -> bool:
    """Results that lack the parameter pass only a negated rule."""
    name = rule.column.removeprefix(PARAMETER)
    holds = name in params and _holds(params[name], rule)
    return holds != rule.negated


def _holds(value: object, rule: Rule) -> bool:
    text = as_text(value)
    if rule.operator in _SEARCHES:
        search = _SEARCHES[rule.operator]
        return search(text.casefold(), rule.values[0].casefold())

    compare = _COMPARISONS[rule.operator]
    numbers = [_number(operand) for operand in (text, *rule.values)]
    # Numbers are compared as numbers, but the text "1.10" does not equal 1.1.
    must_be_same_text = rule.operator == "equal" and isinstance(value, str)
    if None in numbers or must_be_same_text:
        return bool(compare(text, *rule.values))
    return bool(compare(*numbers))


def one_of(column: str, values: Collection[str]) -> Callable[[Mapping[str, object]], bool]:
    """As a rule of equality with each value would judge, in one step however many they are."""
    name = column.removeprefix(PARAMETER)
    texts = set(values)
    numbers = {_number(text) for text in texts} - {None}

    def fits(params: Mapping[str, object]) -> bool:
        if name not in params:
            return False
        text = as_text(params[name])
        if text in texts:
            return True
        return not isinstance(params[name], str) and _number(text) in numbers

    return fits


def _number(text: str) -> float | None:
    if text.lower() == "nan":
        return None
    try:
        return float(text)
    except ValueError:
        return None
