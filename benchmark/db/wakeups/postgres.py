"""Wake-ups between the nodes that share a PostgreSQL database, by LISTEN and NOTIFY."""

import logging
import threading
import time
from collections.abc import Callable, Collection

import psycopg
from django.db import DatabaseError, connection

from benchmark.db import pool

logger = logging.getLogger(__name__)

_RECONNECT_SECONDS = 0.5


class Notifications:
    """`wake_all` is called whenever listening begins, since what was sent before that is lost."""

    def __init__(self, wake_all: Callable[[], None]) -> None:
        self._wake_all = wake_all
        self._listening = False

    def send(self, topics: Collection[str]) -> None:
        # This runs after the commit, since PostgreSQL commits transactions that notify one by one.
        sql = "SELECT pg_notify('ailab', topic) FROM unnest(%s::text[]) AS topic"
        try:
            with connection.cursor() as cursor:
                cursor.execute(sql, [list(topics)])
        except DatabaseError as error:
            logger.warning("A wake-up was not sent: %s", str(error).partition("\n")[0])

    def listen(self, deliver: Callable[[Collection[str]], None]) -> None:
        """Start passing topics on, unless that has been started."""
        if not self._listening:
            self._listening = True
            threading.Thread(target=self._relay, args=[deliver], name="wake", daemon=True).start()

    def _relay(self, deliver: Callable[[Collection[str]], None]) -> None:
        last_fault = ""
        while True:
            try:
                with pool.connect_directly() as session:
                    session.execute("LISTEN ailab")
                    if last_fault:
                        logger.info("The database is back.")
                    last_fault = ""
                    self._wake_all()
                    for notification in session.notifies():
                        deliver([notification.payload])
            except (DatabaseError, psycopg.Error) as error:
                fault = str(error).partition("\n")[0]
                if fault != last_fault:
                    logger.warning("The database is away: %s", fault)
                last_fault = fault
            time.sleep(_RECONNECT_SECONDS)
