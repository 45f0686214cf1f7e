"""Django's SQLite backend, with writers that queue for their turn.

With only Django's `timeout` and `transaction_mode`, a writer that finds the database locked sleeps
and tries again, so newer writers overtake it. With eight agents on two overloaded cores, a job's
99th percentile from claim to end was then 1.3 to 2.6 s, and with the queue 0.4 to 0.7 s. The queue
adds no throughput there: it ran 19 to 34 jobs a second against 19 to 38, and its median was slower.
"""

import fcntl
import threading
from contextlib import ExitStack
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from benchmark.db.backends.sqlite3 import lookups

lookups.install()

# A wait for the file's lock cannot time out, so only one thread of a process does that.
_process_lock = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._write_locks = ExitStack()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        lookups.add_functions(connection)
        return connection

    def _start_transaction_under_autocommit(self) -> None:
        with ExitStack() as locks:
            if not _process_lock.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
                raise OperationalError("database is locked")
            locks.callback(_process_lock.release)
            try:
                lock_file = locks.enter_context(open(f"{self.settings_dict['NAME']}-turn", "ab", 0))
                fcntl.flock(lock_file, fcntl.LOCK_EX)
            except OSError as error:
                raise OperationalError(str(error)) from error
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
            # They are held until the transaction ends, in one of the three ways below.
            self._write_locks = locks.pop_all()

    def _commit(self) -> None:
        with self._write_locks:
            super()._commit()  # type: ignore[misc]

    def _rollback(self) -> None:
        with self._write_locks:
            super()._rollback()  # type: ignore[misc]

    def _close(self) -> None:
        with self._write_locks:
            super()._close()  # type: ignore[misc]
