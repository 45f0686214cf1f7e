"""Django's PostgreSQL backend, with a pool that recovers at once from a restart of the database.

With Django's CONN_HEALTH_CHECKS, the pool sleeps ever longer after each dead connection. With ten
connections, the first request after a restart then took 7 s. Here it takes under 1 s.
"""

import atexit
import select
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    def start_pooling(self) -> None:
        """Turn on Django's pool for all threads of a serving process, once it has been forked.

        Commands connect directly instead, since a pool hides why it has no connection to give.
        """
        self.close()
        self.settings_dict["OPTIONS"]["pool"] = {
            "min_size": 1,
            "max_size": settings.AILAB_DATABASE_CONNECTIONS,
            "timeout": 10,
            # By default, the pool doubles its pause between tries for minutes. These two have it
            # try every second.
            "reconnect_timeout": 1,
            "reconnect_failed": ConnectionPool.check,
        }
        atexit.register(self.close_pool)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        while self.pool and _is_closed_by_server(connection):
            connection.close()
            self.pool.putconn(connection)
            connection = super().get_new_connection(conn_params)
        return connection


def _is_closed_by_server(connection: Any) -> bool:
    """An idle connection has nothing to read, unless the server has closed it.

    Unlike a test query, this costs a request no round trip.
    """
    poll = select.poll()
    poll.register(connection.fileno(), select.POLLIN)
    return bool(poll.poll(0))
