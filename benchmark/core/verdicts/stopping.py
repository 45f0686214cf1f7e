"""When a comparison looks at its pairs, and how much of the error rate each look spends."""

import math
from dataclasses import dataclass

# In each direction, so identical builds are called different at most once in a hundred commands.
ERROR_RATE = 0.005
MOST_PAIRS = 1000
_FIRST_LOOK = 10
_GROWTH = 1.5
# Of the error that the earlier looks have left.
_SHARE = 0.25
# Of a look's error, for the typical iteration. The means of iterations have the rest.
TYPICAL_SHARE = 0.8


@dataclass(frozen=True)
class Look:
    pairs: int
    error: float


def plan_looks(last: int, family: int = 1) -> list[Look]:
    """Looks at 10, 15, 23, 35... pairs, and at the last pair with all the error that is left.

    `family` comparisons share the error rate. The earlier looks do not depend on which pair is
    the last, so a time budget can decide that on the way.
    """
    left = ERROR_RATE / family
    size = max(_FIRST_LOOK, fewest_pairs(left * _SHARE * TYPICAL_SHARE))
    looks = []
    while size < last:
        looks.append(Look(size, left * _SHARE))
        left -= looks[-1].error
        size = math.ceil(size * _GROWTH)
    return [*looks, Look(last, left)]


def look_at(pairs: int, family: int, is_last: bool) -> Look | None:
    """The look that is due after so many pairs, if one is."""
    looks = plan_looks(pairs if is_last else MOST_PAIRS, family)
    return next((look for look in looks if look.pairs == pairs), None)


def fewest_pairs(error: float) -> int:
    """With fewer, even pairs that all point one way are likelier than `error` to be the
    coin's doing.
    """
    return math.ceil(-math.log2(error))
