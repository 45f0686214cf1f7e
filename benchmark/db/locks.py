"""Locks that hold across all of a lab's processes and nodes."""

import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.conf import settings
from django.db import connection
from filelock import FileLock, Timeout

from benchmark.db import pool


def lab_lock(name: str, wait: bool = True) -> AbstractContextManager[bool]:
    """Yields whether the lock was taken. A process that dies lets go of it."""
    if connection.vendor == "postgresql":
        return _advisory_lock(name, wait)
    return _file_lock(name, wait)


@contextmanager
def _advisory_lock(name: str, wait: bool) -> Iterator[bool]:
    function = "pg_advisory_lock" if wait else "pg_try_advisory_lock"
    key = zlib.crc32(f"ailab {name}".encode())
    with pool.connect_directly() as session:
        with connection.wrap_database_errors:
            (taken,) = session.execute(f"SELECT {function}(%s)", [key]).fetchone()
        # The function that waits returns nothing, and only once it has the lock.
        yield wait or taken


@contextmanager
def _file_lock(name: str, wait: bool) -> Iterator[bool]:
    """A lab on SQLite has one node, and so one home."""
    lock = FileLock(settings.AILAB_HOME / f"{name}.lock", blocking=wait)
    try:
        lock.acquire()
    except Timeout:
        yield False
        return
    try:
        yield True
    finally:
        lock.release()
