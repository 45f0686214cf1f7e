"""When to call a server again that is away: the one policy of the client and the agent."""

import math
import time
from collections.abc import Callable
from typing import TypeVar

from lab_agent.service.server_api import Unreachable

T = TypeVar("T")

_SHORTEST_PAUSE = 0.25
_LONGEST_PAUSE = 2.0


class Backoff:
    """Follows one run of failures. `patience` is how many seconds of them are sat out."""

    def __init__(self, patience: float = math.inf) -> None:
        self._patience = patience
        self._failing_since: float | None = None

    @property
    def is_failing(self) -> bool:
        return self._failing_since is not None

    @property
    def seconds_failing(self) -> float:
        since = self._failing_since
        if since is None:
            return 0
        return time.monotonic() - since

    def succeeded(self) -> None:
        self._failing_since = None

    def failed(self, error: Exception) -> float:
        """The seconds to pause before the next try. Raises the error once patience has run out.

        The pause is a tenth of the time away, so a restart is bridged at once and a long outage
        meets few calls.
        """
        if self._failing_since is None:
            self._failing_since = time.monotonic()
        away = self.seconds_failing
        if away > self._patience:
            raise error
        return min(max(away / 10, _SHORTEST_PAUSE), _LONGEST_PAUSE)


def retrying(
    call: Callable[[], T],
    patience: float,
    on_first_failure: Callable[[Unreachable], None] | None = None,
) -> T:
    """Repeat a call while the server is away. It must be one that is harmless to repeat."""
    backoff = Backoff(patience)
    while True:
        try:
            return call()
        except Unreachable as error:
            if on_first_failure and not backoff.is_failing:
                on_first_failure(error)
            time.sleep(backoff.failed(error))
