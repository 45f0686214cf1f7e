"""The option `duration`, which makes a test a sustained run."""

from collections.abc import Mapping
from contextlib import suppress

from benchmark.core import limits
from benchmark.core.errors import UserError, shown
from benchmark.core.results.metrics import TIME_TO_THROTTLE
from benchmark.core.spec.budget import read_limit
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.sections import Spec, Test
from benchmark.core.spec.typos import placeholders_in
from benchmark.core.units import format_duration, parse_quantity

DURATION = "duration"
_MOST_LAUNCHES = limits.SAMPLES_PER_RESULT // limits.SUSTAINED_SAMPLES


def sustained_seconds(spec: Spec, cell: Cell) -> float | None:
    """None for a cell that is no sustained run."""
    given = cell.value(DURATION)
    if given in (None, ""):
        return None
    seconds = _seconds(given)
    if seconds is None or not limits.SHORTEST_DURATION <= seconds <= limits.LONGEST_DURATION:
        # It may be the author's own, such as the length of a clip.
        if DURATION in placeholders_in(spec):
            return None
        shortest = format_duration(limits.SHORTEST_DURATION)
        longest = format_duration(limits.LONGEST_DURATION)
        raise UserError(
            f"duration should be a time from {shortest} to {longest} with its unit, "
            f'as in "10min" (it is {shown(given)}).'
        )
    if cell.test.is_power_test:
        raise UserError(
            'duration cannot be given to a power test, which "collection_time" ends. '
            'Replace "metric: power" with "energy: true".'
        )
    if cell.launches > _MOST_LAUNCHES:
        raise UserError(f"duration allows up to {_MOST_LAUNCHES} launches. Run fewer for longer.")
    _refuse_longer_budget(cell.test, seconds)
    return seconds


def duration_param(seconds: float) -> str:
    """One spelling for each length, so that 600s and 10min share a series."""
    if seconds % 3600 == 0:
        return f"{seconds / 3600:g}h"
    if seconds % 60 == 0:
        return f"{seconds / 60:g}min"
    return f"{seconds:g}s"


def duration_in(params: Mapping[str, object]) -> float | None:
    """The seconds for which a result's test was kept running."""
    return _seconds(params.get(DURATION))


def _seconds(given: object) -> float | None:
    with suppress(UserError):
        amount, unit = parse_quantity(str(given))
        if unit == "us":
            return round(amount / 1e6, 3)
    return None


def _refuse_longer_budget(test: Test, seconds: float) -> None:
    """A run that is never throttled would break it."""
    for statistic, by_device in test.budget.get(TIME_TO_THROTTLE, {}).items():
        for text in by_device.values():
            if not text:
                continue
            limit, unit = read_limit(text, statistic)
            if unit == "us" and round(limit / 1e6, 3) > seconds:
                raise UserError(
                    f"duration is {format_duration(seconds)}, which is too short to check the "
                    f"budget of {text} for {TIME_TO_THROTTLE}. Run for at least that long."
                )
