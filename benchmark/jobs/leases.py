"""Ends the leases that ran out, unless the silence was the server's own."""

import logging
import threading
import time
from datetime import timedelta

from django.conf import settings
from django.db import Error as DatabaseFault
from django.db import connection

from benchmark.db import outages
from benchmark.jobs import queue

logger = logging.getLogger(__name__)

# Set while this process knows that agents may have called and not been heard.
_owed = threading.Event()


def note_failure(error: Exception) -> None:
    """Only the database's outages keep agents from being heard."""
    if isinstance(error, DatabaseFault) and outages.is_outage(error):
        _owed.set()


def is_in_outage() -> bool:
    """Whether the database has failed this process, and taken no write from it since."""
    return _owed.is_set()


def make_good() -> None:
    """Call this outside a transaction, before anything that would find a lease to have run out."""
    if _owed.is_set():
        outages.test_database()
        queue.extend_leases()
        _owed.clear()


def watch() -> None:
    """Runs for ever in every process.

    It needs no turns: ending an attempt twice is not possible.
    """
    pause = min(1, settings.AILAB_LEASE_SECONDS / 8)
    last_look = time.time()
    while True:
        time.sleep(pause)
        try:
            _test_silence()
            # This process was suspended, or the database was slow to answer.
            if time.time() - last_look > pause + settings.AILAB_LEASE_SECONDS / 2:
                _owed.set()
            last_look = time.time()
            make_good()
            queue.expire()
        except Exception as error:
            if outages.is_outage(error):
                _owed.set()
                logger.warning("Leases cannot be checked: %s", str(error).partition("\n")[0])
            else:
                logger.exception("Leases cannot be checked.")
        finally:
            connection.close_if_unusable_or_obsolete()


def _test_silence() -> None:
    """A full database still answers reads, and only the process that an agent called has
    seen its write fail.
    """
    half_worn = queue.lease_end() - timedelta(seconds=settings.AILAB_LEASE_SECONDS / 2)
    if queue.live_attempts().filter(lease_until__lt=half_worn).exists():
        outages.test_database()
