"""Waits for a lock that threads and processes share, for no longer than a deadline."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from lab_agent.deadline import Deadline


@contextmanager
def acquired(lock: FileLock, deadline: Deadline) -> Iterator[None]:
    """Wait for the lock unless it is ours already, and release it afterwards."""
    # The waits are short, so that a job that is stopped stops waiting.
    while not lock.is_locked:
        with suppress(Timeout):
            lock.acquire(timeout=min(0.1, deadline.remaining()), poll_interval=0.01)
    try:
        yield
    finally:
        lock.release()
