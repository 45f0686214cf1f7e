"""How long the turns of a pair are, and which of their iterations count."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from benchmark.core import limits
from benchmark.core.results.measurement import NET, Measurement
from benchmark.core.results.metrics import WARM_UPS
from benchmark.core.results.tokens import BETWEEN_TOKENS, GENERATE_TIME
from benchmark.core.verdicts.iterations import MEAN_WINDOW
from benchmark.core.verdicts.stopping import MOST_PAIRS

# Short enough that a busy neighbour meets both sides alike.
_TURN_SECONDS = 0.015
# Below this, a turn has at least three iterations that count, to be worth the one that does not.
_SHORT_ITERATION_SECONDS = 0.05
# Long enough for a pair to meet a quiet spell. Two processes also differ by their memory layout,
# which only more pairs average away.
_LAUNCH_SECONDS = 0.45
_PROFILED_LAUNCH_SECONDS = 0.1
# From here on, refilling the caches is too small a part of an iteration to be worth another.
_COLD_START_MATTERS_BELOW = 0.2
_FEWEST_ITERATIONS = 2 * MEAN_WINDOW
_MOST_ITERATIONS = limits.SAMPLES_PER_RESULT // MOST_PAIRS
_MOST_PROFILED_ITERATIONS = 20
# With two, either side may go first in one round and second in the other.
_FEWEST_GENERATIONS = 2
_MOST_GENERATIONS = 20
_MOST_ROUNDS = 500


class Turn(NamedTuple):
    # Which of the two programs runs.
    program: int
    iterations: int


@dataclass(frozen=True)
class Rounds:
    """In each round, both sides take one turn."""

    # How many iterations count, round by round.
    counted: Sequence[int]
    # How many go before those in each turn, to refill the caches that the other side has emptied.
    warmup: int

    def turns(self, coin: random.Random) -> Iterator[Turn]:
        for counted in self.counted:
            first = 1 if coin.random() < 0.5 else 0
            yield Turn(first, self.warmup + counted)
            yield Turn(1 - first, self.warmup + counted)

    def counts(self) -> list[bool]:
        """For each iteration of one side, whether it counts."""
        flags = []
        for counted in self.counted:
            flags += [False] * self.warmup + [True] * counted
        return flags


def plan_rounds(
    seconds: float, iterations: int | None, profiled: bool, coin: random.Random
) -> Rounds:
    """`seconds` is what an iteration takes, and `iterations` the user's count of them."""
    seconds = max(seconds, 1e-6)
    left = _total(seconds, iterations, profiled)
    length = max(round(_TURN_SECONDS / seconds), 1)
    if seconds < _SHORT_ITERATION_SECONDS:
        length = max(length, 3)
    # Even a brief launch has several rounds, and a very long one not too many.
    length = min(length, left // MEAN_WINDOW)
    length = max(length, left // _MOST_ROUNDS, 1)
    warmup = 1 if seconds < _COLD_START_MATTERS_BELOW else 0
    lengths = _turn_lengths(length, warmup)
    counted = []
    while left:
        counted.append(min(coin.choice(lengths), left))
        left -= counted[-1]
    return Rounds(counted, warmup)


def generations_for(seconds: float) -> int:
    """How many a launch needs. Each is many passes, among which a slow one shows by itself."""
    fitting = math.ceil(_LAUNCH_SECONDS / max(seconds, 1e-6))
    return min(max(fitting, _FEWEST_GENERATIONS), _MOST_GENERATIONS)


def _turn_lengths(shortest: int, warmup: int) -> list[int]:
    """Two lengths to draw from, so that no step of a pattern is always the one left out.

    Neither fills whole blocks, or a brief launch might never count the slow step of a block.
    """
    lengths = []
    for length in range(shortest, shortest + 3):
        fills_windows = warmup > 0 and (length + warmup) % MEAN_WINDOW == 0
        if not fills_windows:
            lengths.append(length)
    return lengths[:2]


def _total(seconds: float, iterations: int | None, profiled: bool) -> int:
    if profiled:
        fitting = max(math.ceil(_PROFILED_LAUNCH_SECONDS / seconds), MEAN_WINDOW)
        return min(fitting, iterations or fitting, _MOST_PROFILED_ITERATIONS)
    fitting = MEAN_WINDOW * math.ceil(_LAUNCH_SECONDS / seconds / MEAN_WINDOW)
    return iterations or min(max(fitting, _FEWEST_ITERATIONS), _MOST_ITERATIONS)


def keep_counted(
    measurements: Sequence[Measurement], counts: Sequence[bool], made: int
) -> list[Measurement]:
    """Of what was measured in each of the `made` iterations, the samples that `counts` keeps.

    The whole model's other iterations are warm-ups, and are stored as such.
    """
    kept = []
    warmups: list[float] = []
    for measurement in measurements:
        each = _samples_per_iteration(measurement, made)
        if not each:
            kept.append(measurement)
            continue
        values, uncounted = _split(measurement.values, counts, each)
        if times_iterations(measurement):
            warmups = uncounted
        if values:
            kept.append(measurement.model_copy(update={"values": values, "launches": []}))
    if not warmups:
        return kept
    return _with_warmups(kept, warmups)


def times_iterations(measurement: Measurement) -> bool:
    """An iteration is one pass, or one generation of tokens."""
    is_whole_time = (measurement.type, measurement.unit) == (NET, "us")
    return is_whole_time and measurement.metric in ("latency", GENERATE_TIME)


def _samples_per_iteration(measurement: Measurement, made: int) -> int:
    """0 for what is not measured in each of the `made` iterations."""
    samples = len(measurement.values)
    if measurement.metric in WARM_UPS or not made:
        return 0
    if measurement.metric == BETWEEN_TOKENS and samples % made == 0:
        return samples // made
    return 1 if samples == made else 0


def _split(
    values: Sequence[float], counts: Sequence[bool], each: int
) -> tuple[list[float], list[float]]:
    """The values that count, and the others. An iteration has `each` of them."""
    counted: list[float] = []
    uncounted: list[float] = []
    for start, is_counted in zip(range(0, len(values), each), counts, strict=False):
        if is_counted:
            counted += values[start : start + each]
        else:
            uncounted += values[start : start + each]
    return counted, uncounted


def _with_warmups(measurements: list[Measurement], warmups: list[float]) -> list[Measurement]:
    added = Measurement(metric="warmup_time", unit="us", values=warmups)
    for number, own in enumerate(measurements):
        if (own.key, own.unit) == (added.key, added.unit) and own.values:
            measurements[number] = added.model_copy(update={"values": own.values + warmups})
            return measurements
    return [*measurements, added]
