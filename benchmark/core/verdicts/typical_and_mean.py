"""Judges a primary metric by its typical iteration, or by its means where that hides a change."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmark.core.verdicts.comparison import Judgement, Pair, Verdict
from benchmark.core.verdicts.intervals import judge_pairs
from benchmark.core.verdicts.ranks import Floats, paired_shift
from benchmark.core.verdicts.rules import Rule
from benchmark.core.verdicts.stopping import TYPICAL_SHARE

# How often the two seem to disagree in one direction by chance. That only costs more pairs.
_DISAGREEMENT_ERROR = 0.025
# The means are too noisy to be held to the margin itself. They must rule out twice as much.
_GUARD_MARGINS = 2
_GUARD_ERROR = 0.01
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


def judge_typical_and_means(
    typical: Sequence[Pair], means: Sequence[Pair], error: float, rule: Rule
) -> tuple[Judgement, Sequence[Pair]]:
    """Also gives the pairs that were used.

    Each of the two has its own share of the error, so the promise holds whichever is chosen.
    """
    by_typical = judge_samples(typical, error * TYPICAL_SHARE, rule)
    by_means = judge_samples(means, error * (1 - TYPICAL_SHARE), rule)
    is_slower = by_typical.verdict == Verdict.SLOWER

    # Where the two clearly differ, the change is uneven, and only the means see all of it.
    if _disagree(typical, means, rule.margin):
        # Means also hold a launch's slow start, which would dilute a slowdown of all the rest.
        if is_slower and rule.loss(by_means.change) < rule.loss(by_typical.change):
            return by_typical, typical
        return by_means.model_copy(update={"note": _UNEVEN}), means

    # A verdict that does not pass the gate needs no second opinion.
    if is_slower or rule.allows_loss(by_typical.low, by_typical.high):
        return by_typical, typical

    # The typical iteration would pass the gate, which the means have to allow.
    wide_rule = replace(rule, margin=rule.margin * _GUARD_MARGINS)
    guard = judge_samples(means, _GUARD_ERROR, wide_rule)
    may_be_much_worse = wide_rule.allows_loss(guard.low, guard.high)
    if not may_be_much_worse and rule.loss(guard.change) < rule.margin:
        return by_typical, typical

    # They do not allow it, so the verdict is theirs.
    if by_means.verdict != Verdict.INCONCLUSIVE:
        return by_means.model_copy(update={"note": _UNEVEN}), means
    needed = guard.pairs_needed or by_means.pairs_needed
    return by_means.model_copy(update={"note": _UNGUARDED, "pairs_needed": needed}), means


def _disagree(typical: Sequence[Pair], means: Sequence[Pair], margin: float) -> bool:
    typical_ratios = _log_ratios(typical)
    mean_ratios = _log_ratios(means)
    if typical_ratios is None or mean_ratios is None:
        return False
    gap = paired_shift(mean_ratios - typical_ratios, _DISAGREEMENT_ERROR)
    if not gap.bounds or gap.bounds[0] <= 0 <= gap.bounds[1]:
        return False

    # A small gap is not worth the means' noise, unless it carries the change over the margin.
    typical_change = abs(float(np.median(typical_ratios)))
    mean_change = abs(float(np.median(mean_ratios)))
    log_margin = math.log1p(margin)
    is_large = abs(gap.estimate) >= max(log_margin, typical_change) / 2
    return is_large or typical_change < log_margin <= mean_change


def _log_ratios(pairs: Sequence[Pair]) -> Floats | None:
    """None if some pair has no ratio."""
    changes = []
    for pair in pairs:
        change = pair.own_change
        if change is None or change <= -1:
            return None
        changes.append(change)
    return np.log1p(changes)
