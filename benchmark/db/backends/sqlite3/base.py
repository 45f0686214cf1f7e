"""Django's SQLite backend, with writers that queue for their turn.

SQLite's own way is to sleep and try again, for up to 100 ms at a time, so a busy database stands idle much of the time.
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
_first_in_line = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._turn = ExitStack()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        lookups.add_functions(connection)
        return connection

    def _start_transaction_under_autocommit(self) -> None:
        with ExitStack() as turn:
            if not _first_in_line.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"]):
                raise OperationalError("database is locked")
            turn.callback(_first_in_line.release)
            try:
                fcntl.flock(
                    turn.enter_context(open(f"{self.settings_dict['NAME']}-turn", "ab", 0)),
                    fcntl.LOCK_EX,
                )
            except OSError as error:
                raise OperationalError(str(error)) from error
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
            self._turn = turn.pop_all()

    def _commit(self) -> None:
        with self._turn:
            super()._commit()  # type: ignore[misc]

    def _rollback(self) -> None:
        with self._turn:
            super()._rollback()  # type: ignore[misc]

    def _close(self) -> None:
        with self._turn:
            super()._close()  # type: ignore[misc]
