"""A sustained run's peak, its sustained level, their ratio and its time until throttling."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ailab.summaries.sections import Section, Table
from benchmark.core.results.keys import SubjectKey
from benchmark.core.results.metrics import direction
from benchmark.core.results.result import Result
from benchmark.core.results.sustained import figure_names
from benchmark.core.spec.duration import duration_in
from benchmark.core.units import format_duration, format_quantity
from benchmark.core.verdicts.wording import label

_HEADER = ("Test", "Metric", "Peak", "Sustained", "Ratio", "Throttled after")


class _Figures(NamedTuple):
    peak: Result
    level: Result
    ratio: Result
    throttled: Result


def sustained_sections(results: Sequence[Result]) -> Iterator[Section]:
    rows = []
    for speed, figures in _figures_by_speed(results):
        rows.append([label(speed), speed.metric, *_cells(figures)])
    if rows:
        yield Table("Sustained speed", _HEADER, rows)


def without_sustained_figures(results: Sequence[Result]) -> list[Result]:
    """Those that the table does not show in their place."""
    shown: set[SubjectKey] = set()
    for _, figures in _figures_by_speed(results):
        shown.update(figure.key for figure in figures)
    return [result for result in results if result.key not in shown]


def _figures_by_speed(results: Sequence[Result]) -> Iterator[tuple[Result, _Figures]]:
    # A comparison has them among its other metrics.
    by_key = {
        result.key: result for result in results if not result.side and duration_in(result.params)
    }
    for key, speed in by_key.items():
        names = figure_names(speed.metric, direction(speed.metric, speed.unit))
        keys = [key._replace(metric=name) for name in names]
        if all(wanted in by_key for wanted in keys):
            yield speed, _Figures(*(by_key[wanted] for wanted in keys))


def _cells(figures: _Figures) -> list[str]:
    peak, level, ratio, throttled = figures
    seconds = (throttled.typical or 0) / 1e6
    after = format_duration(seconds)
    if round(seconds, 3) == duration_in(throttled.params):
        after = "never"
    return [
        format_quantity(peak.typical, peak.unit),
        format_quantity(level.typical, level.unit, like=peak.typical),
        f"{ratio.typical:.2f}",
        after,
    ]
