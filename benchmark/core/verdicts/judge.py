"""From one number a launch to a verdict."""

import math
from collections.abc import Callable, Sequence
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


def judge_pairs(
    control: Sequence[float],
    treatment: Sequence[float],
    error: float,
    rule: Rule,
    changes: Sequence[float | None] = (),
) -> Judgement:
    """One look at launches that were made in pairs, wrong in each direction with a chance of at most `error`.

    A pair that took turns has a change of its own, which is steadier than the ratio of its launches.
    """

    def shift_of(before: Floats, after: Floats) -> Shift:
        differences = after - before
        for number, change in enumerate(changes if _are_ratios(control, treatment) else ()):
            if change is not None:
                differences[number] = math.log1p(change)
        return paired_shift(differences, error)

    return _judge(control, treatment, error, rule, shift_of, fewest_pairs(error))


def judge_unpaired(
    control: Sequence[float], treatment: Sequence[float], error: float, rule: Rule
) -> Judgement:
    """Launches that were not interleaved. The error rate holds only if the device did not drift between them."""
    fewest = next(n for n in range(1, 100) if math.comb(2 * n, n) * error >= 1)
    return _judge(control, treatment, error, rule, lambda c, t: unpaired_shift(c, t, error), fewest)


def _judge(
    control: Sequence[float],
    treatment: Sequence[float],
    error: float,
    rule: Rule,
    shift_of: Callable[[Floats, Floats], Shift],
    fewest: int,
) -> Judgement:
    is_ratio = _are_ratios(control, treatment)
    if is_ratio:
        shift, margin = shift_of(np.log(control), np.log(treatment)), math.log1p(rule.margin)
    else:
        size = max(fmean(map(abs, control)) or fmean(map(abs, treatment)), 1 / limits.MAGNITUDE)
        shift, margin = shift_of(np.divide(control, size), np.divide(treatment, size)), rule.margin

    def fraction(value: float) -> float:
        change = math.expm1(min(value, math.log(limits.MAGNITUDE))) if is_ratio else value
        return max(-limits.MAGNITUDE, min(change, limits.MAGNITUDE))

    pairs = min(len(control), len(treatment))
    verdict = _verdict(shift, margin, rule.less_is_better)
    low, high = map(fraction, shift.bounds) if shift.bounds else (None, None)
    return Judgement(
        verdict=verdict,
        change=fraction(shift.estimate),
        low=low,
        high=high,
        confidence=1 - 2 * error if shift.bounds else None,
        margin=rule.margin,
        pairs=pairs,
        pairs_needed=max(fewest, _pairs_needed(shift, margin, pairs))
        if verdict == Verdict.INCONCLUSIVE
        else None,
        control=median(control),
        treatment=median(treatment),
        note="" if is_ratio else _NO_RATIO,
    )


def _are_ratios(control: Sequence[float], treatment: Sequence[float]) -> bool:
    return min(*control, *treatment) > 0


def _verdict(shift: Shift, margin: float, less_is_better: bool) -> Verdict:
    if not shift.bounds:
        return Verdict.INCONCLUSIVE
    low, high = shift.bounds
    if (low > 0 or high < 0) and abs(shift.estimate) >= margin - _ROUNDING:
        return Verdict.SLOWER if (low > 0) == less_is_better else Verdict.FASTER
    return Verdict.SAME if -margin < low and high < margin else Verdict.INCONCLUSIVE


def _pairs_needed(shift: Shift, margin: float, pairs: int) -> int:
    """An interval narrows with the square root of the pairs, until it clears zero or fits inside the margin."""
    if not shift.bounds:
        return 0
    reach, size = (shift.bounds[1] - shift.bounds[0]) / 2, abs(shift.estimate)
    # An estimate next to the margin will move to one side of it, so it is not taken at its word.
    room = size if size >= margin else max(margin - size, margin / 2)
    needed = max(pairs * min(reach / room, 1e3) ** 2, pairs * 1.25)
    return 10 * math.ceil(needed / 10)
