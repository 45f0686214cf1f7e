"""The margin and the direction by which a metric is judged."""

import math
from dataclasses import dataclass

from benchmark.core.results.measurement import Subject
from benchmark.core.results.metrics import direction, required_direction
from benchmark.core.verdicts.kinds import Kind, kind_of

MARGIN = 0.02
# Accuracy does not vary with a device's load, and 2% of it is a great deal.
ACCURACY_MARGIN = 0.001


@dataclass(frozen=True)
class Rule:
    margin: float = MARGIN
    less_is_better: bool = True

    def loss(self, change: float) -> float:
        """A change as a fraction for the worse.

        Half the rate is twice the time, so it is a loss of 1.
        """
        if self.less_is_better:
            return change
        if change <= -1:
            return math.inf
        return 1 / (1 + change) - 1

    def allows_loss(self, low: float | None, high: float | None) -> bool:
        """Whether an interval leaves room for a loss of the margin."""
        worst = high if self.less_is_better else low
        return worst is None or self.loss(worst) >= self.margin


@dataclass(frozen=True)
class Margins:
    """As fractions. An accuracy that does not gate is always held to ACCURACY_MARGIN."""

    usual: float = MARGIN
    accuracy: float = ACCURACY_MARGIN

    @classmethod
    def of(cls, percent: float | None) -> "Margins":
        """From the user's margin, which holds for whatever gates."""
        if percent is None:
            return cls()
        return cls(usual=percent / 100, accuracy=percent / 100)


def has_direction(subject: Subject) -> bool:
    return bool(direction(subject.metric, subject.unit, subject.better))


def rule_for(subject: Subject, margins: Margins, is_primary: bool) -> Rule:
    less_is_better = required_direction(subject.metric, subject.unit, subject.better) == "lower"
    if kind_of(subject) != Kind.ACCURACY:
        return Rule(margins.usual, less_is_better)
    if is_primary:
        return Rule(margins.accuracy, less_is_better)
    return Rule(ACCURACY_MARGIN, less_is_better)
