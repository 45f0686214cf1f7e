"""Tells a database or a disk that is away or full, which may pass, from a fault of the
server's own.
"""

import errno
import sqlite3
import tempfile
from pathlib import Path

from django.db import Error as DatabaseFault
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from benchmark.models import PeriodicTask

MESSAGE = "The server's database is away or its disk is full."

_LEAST_ROOM = 2**20
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_OF_SQLITE = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)
# The starts of PostgreSQL's codes.
_OF_POSTGRESQL = (
    "08",  # No connection.
    "25006",  # A standby, which cannot write.
    "40",  # A deadlock with another request.
    "53",  # No disk space, memory or connections left.
    "55P03",  # A lock that was not given in time.
    "57",  # It is starting or stopping.
    "58",  # Its disk fails.
)


def is_outage(error: BaseException) -> bool:
    """Django's OperationalError alone does not say: a statement that is too large is one too."""
    if isinstance(error, OSError):
        return error.errno in _DISK_FULL
    if not isinstance(error, DatabaseFault):
        return False
    cause = error.__cause__
    if code := getattr(cause, "sqlite_errorcode", None):
        # The higher bits give details.
        return code & 0xFF in _OF_SQLITE
    if state := getattr(cause, "sqlstate", None):
        return bool(state.startswith(_OF_POSTGRESQL))
    # With no code, the database was never reached.
    if connection.vendor == "postgresql":
        return isinstance(error, OperationalError | InterfaceError)
    return isinstance(error, OperationalError)


def test_database() -> None:
    """Raises unless the database takes a write."""
    row = PeriodicTask(name="write test", due_at=timezone.now())
    PeriodicTask.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["name"], update_fields=["due_at"]
    )


def test_folder(folder: Path) -> None:
    """Raises unless the folder has room.

    Only a write shows a quota, or a disk that has turned read-only.
    """
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(_LEAST_ROOM))
