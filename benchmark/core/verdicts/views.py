"""Judges a primary metric by its typical iteration or, where that would hide a change, by
its means.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmark.core.verdicts.comparison import Judgement, Pair, Verdict
from benchmark.core.verdicts.judge import judge_pairs
from benchmark.core.verdicts.ranks import Floats, paired_shift
from benchmark.core.verdicts.rules import Rule
from benchmark.core.verdicts.stopping import TYPICAL_SHARE

# How often the views seem to disagree in one direction by chance. That only costs more pairs.
_DISAGREEMENT_ERROR = 0.025
# The means are too noisy to be held to the margin itself. They must rule out twice as much, at this
# error.
_GUARD_MARGINS, _GUARD_ERROR = 2, 0.01
_UNEVEN = (
    "Some iterations changed more than others, so the verdict is that of the mean of each five."
)
_UNGUARDED = (
    "The typical iteration is no worse, but the means of five iterations do not yet show that."
)


def judge_samples(samples: Sequence[Pair], error: float, rule: Rule) -> Judgement:
    control = [pair.control for pair in samples]
    treatment = [pair.treatment for pair in samples]
    return judge_pairs(control, treatment, error, rule, [pair.change for pair in samples])


def judge_views(
    typical: Sequence[Pair], means: Sequence[Pair], error: float, rule: Rule
) -> tuple[Judgement, Sequence[Pair]]:
    """Also gives the pairs that were used.

    Each view has its own share of the error, so the promise holds whichever of them is chosen.
    """
    by_typical = judge_samples(typical, error * TYPICAL_SHARE, rule)
    by_means = judge_samples(means, error * (1 - TYPICAL_SHARE), rule)
    if _disagree(typical, means, rule.margin):
        # Means also hold a launch's slow start, which would dilute a slowdown of all the rest.
        if by_typical.verdict == Verdict.SLOWER and rule.loss(by_means.change) < rule.loss(
            by_typical.change
        ):
            return by_typical, typical
        return by_means.model_copy(update={"note": _UNEVEN}), means
    if by_typical.verdict == Verdict.SLOWER or rule.allows_loss(by_typical.low, by_typical.high):
        return by_typical, typical

    # The typical iteration would pass the gate, which the means have to allow.
    wide = replace(rule, margin=rule.margin * _GUARD_MARGINS)
    guard = judge_samples(means, _GUARD_ERROR, wide)
    if not wide.allows_loss(guard.low, guard.high) and rule.loss(guard.change) < rule.margin:
        return by_typical, typical
    if by_means.verdict != Verdict.INCONCLUSIVE:
        return by_means.model_copy(update={"note": _UNEVEN}), means
    needed = guard.pairs_needed or by_means.pairs_needed
    return by_means.model_copy(update={"note": _UNGUARDED, "pairs_needed": needed}), means


def _disagree(typical: Sequence[Pair], means: Sequence[Pair], margin: float) -> bool:
    of_typical, of_means = _log_ratios(typical), _log_ratios(means)
    if of_typical is None or of_means is None:
        return False
    gap = paired_shift(of_means - of_typical, _DISAGREEMENT_ERROR)
    if not gap.bounds or gap.bounds[0] <= 0 <= gap.bounds[1]:
        return False
    # A small gap is not worth the noise, unless it carries the change over the margin.
    usual, mean = abs(float(np.median(of_typical))), abs(float(np.median(of_means)))
    least = math.log1p(margin)
    return abs(gap.estimate) >= max(least, usual) / 2 or usual < least <= mean


def _log_ratios(pairs: Sequence[Pair]) -> Floats | None:
    changes = [pair.own_change for pair in pairs]
    ratios = [change for change in changes if change is not None and change > -1]
    return np.log1p(ratios) if len(ratios) == len(pairs) else None
