"""Django's PostgreSQL backend, with a pool that is whole again a second after the database has restarted."""

import atexit
import select
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    def start_pooling(self) -> None:
        """For all threads of a serving process, once it has been forked.

        Commands connect directly instead, since a pool hides why it has no connection to give.
        """
        self.close()
        self.settings_dict["OPTIONS"]["pool"] = {
            "min_size": 1,
            "max_size": settings.AILAB_DATABASE_CONNECTIONS,
            "timeout": 10,
            # Left alone, the pool doubles its pause between tries for minutes. This has it try every second.
            "reconnect_timeout": 1,
            "reconnect_failed": ConnectionPool.check,
        }
        atexit.register(self.close_pool)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # Django's own health check costs each request a round trip, and sleeps ever longer after each dead connection.
        connection = super().get_new_connection(conn_params)
        while self.pool and _was_hung_up_on(connection):
            connection.close()
            self.pool.putconn(connection)
            connection = super().get_new_connection(conn_params)
        return connection


def _was_hung_up_on(connection: Any) -> bool:
    """An idle connection has nothing to read, unless the server has said goodbye."""
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))
