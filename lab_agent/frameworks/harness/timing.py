"""Times a model's runs: all at once, or in turns with the other side of a comparison."""

import gc
import os
import resource
import sys
import time
from collections.abc import Callable, Sequence

Run = Callable[[], object]
# Says after each run, given how many there have been, whether that is enough.
Limit = Callable[[int], bool]

_ANSWERS = 3
_IDLE_CHECK_SECONDS = 0.0005
# OpenMP's threads spin longest, for a fifth of a second.
_LONGEST_SPIN_SECONDS = 0.3


def takes_turns() -> bool:
    return "AILAB_TURNS" in os.environ


def time_runs(run: Run, count: int, limits: Sequence[Limit] = (), earlier: int = 0) -> list[float]:
    """The microseconds of each run. The limits also count so many `earlier` runs."""
    clock = time.perf_counter_ns
    times: list[float] = []
    gc.disable()
    for _ in range(count):
        started = clock()
        run()
        times.append((clock() - started) / 1000)
        if _is_enough(earlier + len(times), limits):
            break
    gc.enable()
    return times


def time_turns(run: Run, limits: Sequence[Limit]) -> list[float]:
    """Run as often as each line of the input says, and sleep between the lines."""
    times: list[float] = []
    while (count := wait_for_turn()) is not None:
        # Further turns pass with no run, since to leave would cut the other side short.
        if not _is_enough(len(times), limits):
            times += time_runs(run, count, limits, earlier=len(times))
    return times


def wait_for_turn() -> int | None:
    """Its number of runs, or None if there are no more turns."""
    _wait_until_idle()
    os.write(_ANSWERS, b"ready\n")
    line = sys.stdin.readline()
    return int(line) if line else None


def after_seconds(seconds: float, fewest: int) -> Limit:
    end = time.monotonic() + seconds
    return lambda runs: runs >= fewest and time.monotonic() > end


def after_growing(size: int, fewest: int) -> Limit:
    """Once the process's peak memory is so many bytes above what it is now."""
    limit = _peak_memory() + size
    return lambda runs: runs >= fewest and _peak_memory() > limit


def _is_enough(runs: int, limits: Sequence[Limit]) -> bool:
    return any(is_reached(runs) for is_reached in limits)


def _peak_memory() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # macOS counts bytes, and Linux KiB.
    return peak if sys.platform == "darwin" else peak * 1024


def _wait_until_idle() -> None:
    """A runtime's workers spin for a while after a run, on the cores that the other side needs."""
    give_up = time.monotonic() + _LONGEST_SPIN_SECONDS
    while time.monotonic() < give_up:
        used = time.process_time()
        time.sleep(_IDLE_CHECK_SECONDS)
        if time.process_time() - used < _IDLE_CHECK_SECONDS / 2:
            return
