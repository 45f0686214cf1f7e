"""Gives database connections back early, and takes locks that hold across all of a lab's processes and nodes."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout


def release() -> None:
    """Call this before a long wait or transfer, so that the pool can lend the thread's connection meanwhile."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def connect_apart() -> Any:
    """A PostgreSQL connection outside the pool, for what lasts as long as a session does."""
    with connection.wrap_database_errors:
        return connection.Database.connect(**connection.get_connection_params(), autocommit=True)  # type: ignore[attr-defined]


@contextmanager
def lab_lock(name: str, wait: bool = True) -> Iterator[bool]:
    """Gives whether the lock was taken. A process that dies lets go of it."""
    with ExitStack() as held:
        if connection.vendor == "postgresql":
            function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
            session, key = held.enter_context(connect_apart()), zlib.crc32(f"ailab {name}".encode())
            with connection.wrap_database_errors:
                taken = session.execute(f"SELECT {function}(%s)", [key]).fetchone()[0] is not False
        else:
            try:
                taken = bool(
                    held.enter_context(
                        FileLock(settings.AILAB_HOME / f"{name}.lock", blocking=wait)
                    )
                )
            except Timeout:
                taken = False
        yield taken
