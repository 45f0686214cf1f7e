"""Tells an outage of the database or the disk, which may pass, from a bug in the server."""

import errno
import sqlite3
import tempfile
from pathlib import Path

from django.db import Error as DatabaseFault
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone

from benchmark.models import PeriodicTask

MESSAGE = "The server's database is away or its disk is full."

_LEAST_FREE_BYTES = 2**20
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_SQLITE_CODES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
)
# Prefixes of SQLSTATE codes.
_POSTGRESQL_CODES = (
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
    sqlite_code = getattr(error.__cause__, "sqlite_errorcode", None)
    if sqlite_code:
        # The higher bits only give details.
        return (sqlite_code & 0xFF) in _SQLITE_CODES
    sqlstate = getattr(error.__cause__, "sqlstate", None)
    if sqlstate:
        return bool(sqlstate.startswith(_POSTGRESQL_CODES))
    # With no code, the database was never reached.
    if connection.vendor == "postgresql":
        return isinstance(error, OperationalError | InterfaceError)
    return isinstance(error, OperationalError)


def check_database() -> None:
    """Raises unless the database takes a write."""
    row = PeriodicTask(name="write test", due_at=timezone.now())
    PeriodicTask.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["name"], update_fields=["due_at"]
    )


def check_folder(folder: Path) -> None:
    """Raises unless the folder has room.

    Only a write shows a quota, or a disk that has turned read-only.
    """
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(_LEAST_FREE_BYTES))
