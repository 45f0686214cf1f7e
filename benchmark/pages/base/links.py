"""Addresses of pages, and of the visualize page's states."""

from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlencode

from django.urls import get_script_prefix, reverse

from benchmark.results.query.form import Query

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


def submission_url(user_identifier: str) -> str:
    query_string = urlencode({"user_identifier": user_identifier})
    return f"{cached_reverse('submission')}?{query_string}"
