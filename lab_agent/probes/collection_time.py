"""Ends the last command of a power test when its collection time is over."""

from collections.abc import Iterator
from contextlib import contextmanager

from lab_agent.launch.launch import Launch

OVER = "ailab: the collection time is over"
# The shell only leaves; the device then ends whatever the command left running.
# `timeout` would move the program to a process group of its own, and a Mac has none.
_TIMER = (
    f'trap "echo {OVER} >&2; exit 0" USR1; '
    "(sleep $0; kill -USR1 $$) >/dev/null 2>&1 & "
    '"$@" & wait $!'
)


@contextmanager
def limit_collection_time(launch: Launch) -> Iterator[None]:
    seconds = launch.cell.test.collection_seconds
    if seconds:
        launch.commands[-1].wrapper += ["sh", "-c", _TIMER, f"{seconds:g}"]
    yield
    if seconds and OVER in launch.output:
        launch.conditions["collection_note"] = (
            f"The program was ended after the collection time of {seconds:g} s."
        )
