"""One deadline whose remainder is passed down, and the switch that ends a job early."""

import threading
import time

from benchmark.core.errors import AilabError


class Expired(AilabError):
    """The deadline passed. The caller that set it knows whether program or device is at fault."""


class Stopped(AilabError):
    """The job was cancelled or lost its lease, or a local run was interrupted."""


class Deadline:
    def __init__(self, seconds: float, stop: threading.Event | None = None) -> None:
        self.seconds = seconds
        self.stop = stop or threading.Event()
        self._end = time.monotonic() + seconds

    def remaining(self) -> float:
        """Seconds left.

        Raises Stopped or Expired when there are none, so a loop that calls it cannot hang.
        """
        if self.stop.is_set():
            raise Stopped("The job was stopped.")
        left = self._end - time.monotonic()
        if left <= 0:
            raise Expired(f"No answer within {self.seconds:g} s.")
        return left

    def within(self, seconds: float) -> "Deadline":
        """A deadline that comes no later than this one."""
        return Deadline(min(seconds, self.remaining()), self.stop)

    def sleep(self, seconds: float) -> None:
        self.stop.wait(min(seconds, self.remaining()))
        self.remaining()
