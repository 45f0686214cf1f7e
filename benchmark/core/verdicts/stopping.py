"""The stopping rule: when a comparison's pairs are analysed, and how much error that may spend."""

import math
from dataclasses import dataclass

# In each direction, so identical builds are called different at most once in a hundred commands.
ERROR_RATE = 0.005
MOST_PAIRS = 1000
_FIRST_ANALYSIS = 10
_GROWTH = 1.5
# Each interim analysis spends this share of the error rate that the earlier ones have left.
_SHARE = 0.25
# The typical iteration gets this share of an analysis's error rate, and the means get the rest.
TYPICAL_SHARE = 0.8


@dataclass(frozen=True)
class Analysis:
    pairs: int
    error: float


def plan_analyses(last: int, family: int = 1) -> list[Analysis]:
    """Interim analyses at 10, 15, 23, 35... pairs, and a final one with all the error that is left.

    `family` comparisons share the error rate. The interim analyses do not depend on which pair is
    the last, so a time budget can decide that on the way.
    """
    error_left = ERROR_RATE / family
    pairs = max(_FIRST_ANALYSIS, fewest_pairs(error_left * _SHARE * TYPICAL_SHARE))
    analyses = []
    while pairs < last:
        error = error_left * _SHARE
        analyses.append(Analysis(pairs, error))
        error_left -= error
        pairs = math.ceil(pairs * _GROWTH)
    analyses.append(Analysis(last, error_left))
    return analyses


def analysis_due(pairs: int, family: int, is_last: bool) -> Analysis | None:
    last = pairs if is_last else MOST_PAIRS
    for analysis in plan_analyses(last, family):
        if analysis.pairs == pairs:
            return analysis
    return None


def fewest_pairs(error: float) -> int:
    """With fewer, the coin alone makes all pairs point one way more often than `error`."""
    return math.ceil(-math.log2(error))
