"""A device's noise and drift, from a comparison of one build with itself."""

import math
from collections.abc import Sequence
from datetime import datetime
from statistics import median, stdev

from pydantic import Field

from benchmark.core.errors import UserError
from benchmark.core.fields import Message
from benchmark.core.verdicts.comparison import Comparison

# The standard errors that a change needs in order to pass a comparison's final analysis nine times
# in ten: 3.02 + 1.28.
_STANDARD_ERRORS = 4.3
# The usual 40 pairs, of which the signed-rank test uses 95.5%.
_PAIRS = 40 * 0.955
_SMALLEST_DRIFT = 0.05


class NoiseReport(Message):
    """`noise`, `detectable` and `drift` are fractions."""

    job: int
    time: datetime
    name: str = Field(description="Of the model that was run")
    metric: str
    unit: str
    launches: int
    typical: float = Field(description="The median of the launches")
    noise: float = Field(description="The standard deviation from launch to launch")
    detectable: float = Field(
        description="The smallest change that 40 pairs find nine times in ten"
    )
    drift: float | None = Field(
        description="Against the median of earlier reports for this build, if there are any"
    )
    drifted: bool


def measure_noise(
    comparison: Comparison, past: Sequence[float], job: int, time: datetime
) -> NoiseReport:
    """`past` holds the `typical` of earlier reports for the same build."""
    launches = []
    for pair in comparison.samples:
        launches += [pair.control, pair.treatment]
    if len(comparison.samples) < 5 or min(launches) <= 0:
        raise UserError(
            "A noise report needs at least five pairs of launches, with values above zero."
        )
    within_pairs = stdev(math.log1p(pair.own_change or 0) for pair in comparison.samples)
    noise = _log_spread(launches)
    typical = median(launches)
    drift = typical / median(past) - 1 if past else None
    return NoiseReport(
        job=job,
        time=time,
        name=comparison.net_name,
        metric=comparison.metric,
        unit=comparison.unit,
        launches=len(launches),
        typical=typical,
        noise=noise,
        detectable=math.expm1(_STANDARD_ERRORS * within_pairs / math.sqrt(_PAIRS)),
        drift=drift,
        drifted=drift is not None and abs(math.log1p(drift)) > _usual_drift(noise, past),
    )


def _usual_drift(noise: float, past: Sequence[float]) -> float:
    """Launches of one sitting are alike, so two sittings differ by at least their spread."""
    usual = max(_SMALLEST_DRIFT, 2 * noise)
    if len(past) > 2:
        usual = max(usual, 3 * _log_spread(past))
    return usual


def _log_spread(values: Sequence[float]) -> float:
    return stdev(math.log(value) for value in values)
