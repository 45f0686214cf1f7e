"""Long changes in small steps, so that no request waits long for SQLite's write lock."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

# A lock that is let go and taken again at once does not reach the writer that waits for it.
_PAUSE_SECONDS = 0.002


@contextmanager
def step() -> Iterator[None]:
    """A transaction, after which other writers get their turn."""
    with transaction.atomic():
        yield
    time.sleep(_PAUSE_SECONDS)


def in_groups(rows: QuerySet[Any], size: int) -> Iterator[list[Any]]:
    """Primary keys, with no cursor left open while the caller writes."""
    keys = rows.order_by("pk").values_list("pk", flat=True)
    group = list(keys[:size])
    while group:
        yield group
        group = list(keys.filter(pk__gt=group[-1])[:size])
