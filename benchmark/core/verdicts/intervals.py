"""From one number for each launch to a verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from benchmark.core import limits
from benchmark.core.verdicts.comparison import Judgement, Verdict
from benchmark.core.verdicts.ranks import Floats, Shift, paired_shift, unpaired_shift
from benchmark.core.verdicts.rules import Rule
from benchmark.core.verdicts.stopping import fewest_pairs

# A change of exactly the margin reaches it, however its logarithm was rounded.
_ROUNDING = 1e-12
_NO_RATIO = (
    "Some values are zero or negative, so the change is a difference over the values' usual size."
)


@dataclass(frozen=True)
class _Scale:
    """Values are compared by their logarithms. If some have none, they are divided by `size`."""

    is_log: bool
    size: float = 1

    @classmethod
    def of(cls, control: Sequence[float], treatment: Sequence[float]) -> "_Scale":
        if min(*control, *treatment) > 0:
            return cls(is_log=True)
        size = fmean(np.abs(control)) or fmean(np.abs(treatment))
        return cls(is_log=False, size=max(size, 1 / limits.MAGNITUDE))

    def values(self, launches: Sequence[float]) -> Floats:
        if self.is_log:
            return np.log(launches)
        return np.divide(launches, self.size)

    def from_fraction(self, change: float) -> float:
        return math.log1p(change) if self.is_log else change

    def to_fraction(self, shift: float) -> float:
        if self.is_log:
            shift = math.expm1(min(shift, math.log(limits.MAGNITUDE)))
        return max(-limits.MAGNITUDE, min(shift, limits.MAGNITUDE))


def judge_pairs(
    control: Sequence[float],
    treatment: Sequence[float],
    error: float,
    rule: Rule,
    changes: Sequence[float | None] = (),
) -> Judgement:
    """One analysis of paired launches. In each direction, it is wrong at most at the rate `error`.

    A pair that took turns has a change of its own, which is steadier than its launches' ratio.
    """
    scale = _Scale.of(control, treatment)
    differences = scale.values(treatment) - scale.values(control)
    for number, change in enumerate(changes):
        if scale.is_log and change is not None:
            differences[number] = scale.from_fraction(change)
    shift = paired_shift(differences, error)
    return _judgement(control, treatment, shift, scale, rule, error, fewest_pairs(error))


def judge_unpaired(
    control: Sequence[float], treatment: Sequence[float], error: float, rule: Rule
) -> Judgement:
    """For launches that were not interleaved. The error rate holds if the device did not drift."""
    scale = _Scale.of(control, treatment)
    shift = unpaired_shift(scale.values(control), scale.values(treatment), error)
    return _judgement(control, treatment, shift, scale, rule, error, _fewest_launches(error))


def _judgement(
    control: Sequence[float],
    treatment: Sequence[float],
    shift: Shift,
    scale: _Scale,
    rule: Rule,
    error: float,
    fewest: int,
) -> Judgement:
    pairs = min(len(control), len(treatment))
    margin = scale.from_fraction(rule.margin)
    verdict = _verdict(shift, margin, rule.less_is_better)

    low = high = confidence = None
    if shift.bounds:
        low = scale.to_fraction(shift.bounds[0])
        high = scale.to_fraction(shift.bounds[1])
        confidence = 1 - 2 * error

    pairs_needed = None
    if verdict == Verdict.INCONCLUSIVE:
        pairs_needed = max(fewest, _pairs_needed(shift, margin, pairs))

    return Judgement(
        verdict=verdict,
        change=scale.to_fraction(shift.estimate),
        low=low,
        high=high,
        confidence=confidence,
        margin=rule.margin,
        pairs=pairs,
        pairs_needed=pairs_needed,
        control=median(control),
        treatment=median(treatment),
        note="" if scale.is_log else _NO_RATIO,
    )


def _verdict(shift: Shift, margin: float, less_is_better: bool) -> Verdict:
    if not shift.bounds:
        return Verdict.INCONCLUSIVE
    low, high = shift.bounds
    excludes_zero = low > 0 or high < 0
    reaches_margin = abs(shift.estimate) >= margin - _ROUNDING
    if excludes_zero and reaches_margin:
        has_grown = low > 0
        return Verdict.SLOWER if has_grown == less_is_better else Verdict.FASTER
    if -margin < low and high < margin:
        return Verdict.SAME
    return Verdict.INCONCLUSIVE


def _pairs_needed(shift: Shift, margin: float, pairs: int) -> int:
    """An interval narrows with the root of the pairs, until it clears zero or fits the margin."""
    if not shift.bounds:
        return 0
    low, high = shift.bounds
    half_width = (high - low) / 2
    room = abs(shift.estimate)
    if room < margin:
        # An estimate next to the margin will move to one side of it, so it is given some room.
        room = max(margin - room, margin / 2)
    narrowing = min(half_width / room, 1e3)
    needed = pairs * max(narrowing**2, 1.25)
    return 10 * math.ceil(needed / 10)


def _fewest_launches(error: float) -> int:
    """With fewer on each side, chance alone sets the sides apart more often than `error`."""
    launches = 1
    while math.comb(2 * launches, launches) * error < 1:
        launches += 1
    return launches
