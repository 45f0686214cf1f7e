"""Times a model's runs: all at once, or in turns with the other side of a comparison."""

import gc
import os
import random
import resource
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

Run = Callable[[], object]
# Says after each run, given how many there have been, whether that is enough.
Limit = Callable[[int], bool]

_ANSWERS = 3
_IDLE_CHECK_SECONDS = 0.0005
# OpenMP's threads spin longest, for a fifth of a second.
_LONGEST_SPIN_SECONDS = 0.3


@dataclass
class Runs:
    """When each began and what it took, in microseconds. `made` counts those not kept too."""

    starts: list[float] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    made: int = 0
    # A run that generates tokens adds the times of its own steps.
    steps: list[list[float]] = field(default_factory=list)

    def time(self, run: Run) -> None:
        started = time.perf_counter_ns()
        run()
        ended = time.perf_counter_ns()
        self.starts.append(started / 1000)
        self.times.append((ended - started) / 1000)
        self.made += 1


def phase_since(started: int) -> dict[str, float]:
    """A phase of the report, which began at that `perf_counter_ns` and ends now."""
    ended = time.perf_counter_ns()
    return {"time": (ended - started) / 1000, "end": ended / 1000}


def takes_turns() -> bool:
    return "AILAB_TURNS" in os.environ


def time_runs(run: Run, runs: Runs, count: int, limits: Sequence[Limit] = ()) -> None:
    gc.disable()
    for _ in range(count):
        runs.time(run)
        if _is_enough(runs.made, limits):
            break
    gc.enable()


def time_for_duration(run: Run, runs: Runs, seconds: float, most: int) -> None:
    """Past `most` runs, each has the same chance to be kept: this is reservoir sampling."""
    chance = random.Random(0)
    end = time.monotonic() + seconds
    while not runs.made or time.monotonic() < end:
        runs.time(run)
        if runs.made <= most:
            continue
        drawn = chance.randrange(runs.made)
        _move_last(runs.starts, drawn)
        _move_last(runs.times, drawn)
        if runs.steps:
            _move_last(runs.steps, drawn)


def time_turns(run: Run, runs: Runs, limits: Sequence[Limit]) -> None:
    """Run as often as each line of the input says, and sleep between the lines."""
    while (count := wait_for_turn()) is not None:
        # Further turns pass with no run, since to leave would cut the other side short.
        if not _is_enough(runs.made, limits):
            time_runs(run, runs, count, limits)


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


def _move_last(samples: list[Any], place: int) -> None:
    """It is dropped if the others have no such place."""
    last = samples.pop()
    if place < len(samples):
        samples[place] = last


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
