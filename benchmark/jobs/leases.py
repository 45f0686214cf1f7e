"""Ends the leases that ran out, unless it was the server that kept agents from renewing them."""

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
_outage = threading.Event()


def note_failure(error: Exception) -> None:
    """Only the database's outages keep agents from being heard."""
    if isinstance(error, DatabaseFault) and outages.is_outage(error):
        _outage.set()


def is_in_outage() -> bool:
    """Whether the database has failed this process, and taken no write from it since."""
    return _outage.is_set()


def extend_after_outage() -> None:
    """Call this outside a transaction, before anything that would find a lease to have run out."""
    if _outage.is_set():
        outages.check_database()
        queue.extend_leases()
        _outage.clear()


def watch() -> None:
    """Runs for ever in every process. They need not take turns: an attempt cannot end twice."""
    lease_seconds = settings.AILAB_LEASE_SECONDS
    pause = min(1, lease_seconds / 8)
    last_check = time.time()
    while True:
        time.sleep(pause)
        try:
            _check_database_if_agents_are_silent()
            # This process was suspended, or the database was slow to answer.
            if time.time() - last_check > pause + lease_seconds / 2:
                _outage.set()
            last_check = time.time()
            extend_after_outage()
            queue.expire()
        except Exception as error:
            if outages.is_outage(error):
                _outage.set()
                logger.warning("Leases cannot be checked: %s", str(error).partition("\n")[0])
            else:
                logger.exception("Leases cannot be checked.")
        finally:
            connection.close_if_unusable_or_obsolete()


def _check_database_if_agents_are_silent() -> None:
    """Try a write once any lease is half used up.

    A full database still answers reads, and only the process that an agent called has seen its
    write fail.
    """
    halfway = queue.lease_end() - timedelta(seconds=settings.AILAB_LEASE_SECONDS / 2)
    if queue.live_attempts().filter(lease_until__lt=halfway).exists():
        outages.check_database()
