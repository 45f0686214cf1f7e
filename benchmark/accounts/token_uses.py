"""Records when each token was last used.

A request only leaves a note in memory, so that reading never waits for the database's write lock,
and still works on a full disk. A periodic task of each process saves the notes.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from benchmark.models import Token

_PRECISION = timedelta(minutes=1)


class _Use(NamedTuple):
    time: datetime
    # A token of the first release has none stored, and only its secret can tell it.
    prefix: str


# By the tokens' digests.
_unsaved: dict[str, _Use] = {}


def note(token: Token, prefix: str) -> None:
    now = timezone.now()
    if token.used_at is None or now - token.used_at >= _PRECISION:
        _unsaved[token.digest] = _Use(now, prefix)


def save() -> None:
    for digest in list(_unsaved):
        use = _unsaved[digest]
        # Another process may have saved a later use.
        is_older = Q(used_at=None) | Q(used_at__lt=use.time)
        Token.objects.filter(is_older, digest=digest).update(used_at=use.time, prefix=use.prefix)
        _unsaved.pop(digest, None)
