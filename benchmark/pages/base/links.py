"""Addresses of pages and of the visualize page's states, and the controls that lead to them."""

from dataclasses import dataclass
from urllib.parse import urlencode

from benchmark.results.query.form import Query

PATH = "/benchmark/visualize"


@dataclass(frozen=True)
class Link:
    text: str
    url: str
    current: bool = False


def address(query: Query, path: str = PATH) -> str:
    return f"{path}?{query.query_string()}".removesuffix("?")


def result_page(result_id: int) -> str:
    return f"/benchmark/results/{result_id}"


def submission_page(user_identifier: str) -> str:
    return f"/benchmark/submission?{urlencode({'user_identifier': user_identifier})}"


def shorten(text: str, most: int = 60) -> str:
    """Cut in the middle: names of operators and devices tend to differ at their ends."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) + 1 :]}"
