"""Reads the lists that the server gives a page at a time."""

from collections.abc import Iterator, Mapping
from typing import TypeVar
from urllib.parse import parse_qs, urlsplit

from benchmark.core.protocol.client_messages import AlertList, JobList, ResultPage
from benchmark.core.results.result import Result
from lab_agent.service.server_api import Connection

Page = TypeVar("Page", AlertList, JobList, ResultPage)

_PAGE_ROWS = 1000


def page_size(most: int | None) -> int:
    """For a caller that wants at most so many rows. To the server, `limit` is this size."""
    return min(most or _PAGE_ROWS, _PAGE_ROWS)


def read_pages(
    connection: Connection, path: str, gives: type[Page], filters: Mapping[str, object]
) -> Iterator[Page]:
    while True:
        page = connection.get(path, gives, filters)
        yield page
        if not page.next:
            return
        # Only the link's query is used, so the token goes to no server but its own.
        filters = parse_qs(urlsplit(page.next).query, keep_blank_values=True)


def read_results(connection: Connection, filters: Mapping[str, object]) -> Iterator[Result]:
    for page in read_pages(connection, "/api/v1/results", ResultPage, filters):
        yield from page.results
