"""The states of a job."""

from collections.abc import Iterable
from enum import StrEnum

# The exit statuses of a gate. Those of errors are 2 and 3.
REGRESSED, UNDECIDED = 1, 4
_EXITS_FROM_BEST = (0, UNDECIDED, REGRESSED, 2, 3)


class Status(StrEnum):
    QUEUE = "QUEUE"
    CLAIMED = "CLAIMED"
    RUNNING = "RUNNING"
    # The final states, from best to worst.
    DONE = "DONE"
    USER_ERROR = "USER_ERROR"
    TIMEOUT = "TIMEOUT"
    FAILED = "FAILED"
    KILLED = "KILLED"

    @property
    def is_final(self) -> bool:
        return self not in UNFINISHED

    @property
    def is_stopped(self) -> bool:
        """Whether the job ended through no fault of its own."""
        return self in (Status.FAILED, Status.KILLED)

    @property
    def exit_status(self) -> int:
        if self in (Status.USER_ERROR, Status.TIMEOUT):
            return 2
        if self.is_stopped:
            return 3
        return 0


UNFINISHED = (Status.QUEUE, Status.CLAIMED, Status.RUNNING)


def worst(statuses: Iterable[Status]) -> Status:
    return max(statuses, key=list(Status).index, default=Status.DONE)


def gravest_exit(exit_statuses: Iterable[int]) -> int:
    return max(exit_statuses, key=exit_rank, default=0)


def exit_rank(exit_status: int) -> int:
    return _EXITS_FROM_BEST.index(exit_status)
