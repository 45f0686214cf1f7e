"""Long listings, a page at a time. `base/_pager.html` draws the buttons."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest

PAGE_ROWS = 50


def paginate(
    request: HttpRequest,
    rows: Sequence[Any] | QuerySet[Any, Any],
    size: int = PAGE_ROWS,
    default_page: int = 1,
) -> Page[Any]:
    return Paginator(rows, size).get_page(request.GET.get("page", default_page))
