"""Addresses of pages, and of the visualize page's states."""

from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlencode

from django.urls import get_script_prefix, reverse

from benchmark.core import limits
from benchmark.core.results.result import Result
from benchmark.results.query.columns import PARAMETER
from benchmark.results.query.form import Query
from benchmark.results.query.parameters import as_text

_PLACEHOLDER = 987654321


@dataclass(frozen=True)
class Link:
    text: str
    url: str
    current: bool = False


def cached_reverse(route: str, number: int | None = None) -> str:
    """`reverse` for tables and charts of many links, to a route that takes a number or nothing.

    It takes 5 us where `reverse` takes 68, and a table of 500 results has 1,000 such links.
    """
    pattern = _pattern(route, number is not None, get_script_prefix())
    return pattern.replace(str(_PLACEHOLDER), str(number))


@lru_cache(maxsize=100)
def _pattern(route: str, takes_number: bool, script_prefix: str) -> str:
    """`script_prefix` is here for the cache's key, since `reverse` depends on it."""
    if takes_number:
        return reverse(route, args=[_PLACEHOLDER])
    return reverse(route)


def visualize_url(query: Query) -> str:
    return with_query(cached_reverse("visualize"), query)


def with_query(path: str, query: Query) -> str:
    return f"{path}?{query.query_string()}".removesuffix("?")


def result_url(result_id: int) -> str:
    return cached_reverse("result", result_id)


def operators_url(result: Result) -> str:
    """The table of the operators of one result's test, matrix cell and side."""
    wanted = {"job": str(result.job)}
    if not result.job:
        wanted = {"user_identifier": result.user_identifier, "device": result.device}
        wanted["device_hash"] = result.device_hash
    wanted |= {"model": result.net_name, "identifier": result.identifier, "side": result.side}
    for name, value in result.params.items():
        wanted[PARAMETER + name] = as_text(value)

    filters = {"scope": ("operator",)}
    for column, text in wanted.items():
        # An address can ask for neither an empty value nor a very long one.
        if 0 < len(text) <= limits.NAME_LENGTH:
            filters[column] = (text,)
    return visualize_url(Query(filters))


def submission_url(user_identifier: str) -> str:
    query_string = urlencode({"user_identifier": user_identifier})
    return f"{cached_reverse('submission')}?{query_string}"
