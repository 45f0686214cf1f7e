"""The roofline of a test's operators: the rate of each against its operations for each byte.

The lab knows no device's limits. So a ceiling is one that the reader gave, or the best of this run.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.core.results.operators import family
from benchmark.core.results.work import format_rate
from benchmark.core.units import format_quantity
from benchmark.pages.base.links import cached_reverse
from benchmark.pages.plots.figure import Attributes, Figure, escape
from benchmark.pages.results.operator_facts import OperatorWords

# Profilers count whole microseconds, so a shorter operator's rate may be off by a tenth or more.
_SHORTEST_FOR_CEILING = 10
_MOST_POINTS = 1000
_SMALLEST_MARKER = 6
_LARGEST_MARKER = 20
# The ceilings reach this factor beyond the outermost points.
_OVERHANG = 2


@dataclass(frozen=True)
class _Ceiling:
    rate: float
    unit: str
    is_given: bool

    def line(self, intensities: list[float], rates: list[float], colour: str) -> Attributes:
        source = "as given" if self.is_given else "the best here"
        return {
            "type": "scatter",
            "mode": "lines",
            "name": f"{format_rate(self.rate)} {self.unit}, {source}",
            "x": intensities,
            "y": rates,
            "line": {"color": colour, "width": 1.5, "dash": "solid" if self.is_given else "dash"},
            "hoverinfo": "skip",
        }


def roofline(
    operators: Sequence[OperatorWords],
    shown: Sequence[OperatorWords],
    peak_gflops: float | None = None,
    peak_gbs: float | None = None,
) -> Figure | None:
    """The points are those `shown`, slowest first. The ceilings come from all `operators`."""
    points = []
    for operator in shown:
        if operator.figures.work.gflops and operator.figures.work.intensity:
            points.append(operator)
    if not points:
        return None
    points = points[:_MOST_POINTS]

    work = [operator.figures.work for operator in operators]
    timed_well = [done for done in work if done.time >= _SHORTEST_FOR_CEILING]
    compute = _ceiling(peak_gflops, [done.gflops for done in timed_well], "GFLOP/s")
    memory = _ceiling(peak_gbs, [done.gigabytes_per_second for done in timed_well], "GB/s")
    intensities = [point.figures.work.intensity or 0 for point in points]
    layout: Attributes = {
        "xaxis": _axis("Operations for each byte"),
        "yaxis": _axis("GFLOP/s"),
        "showlegend": True,
    }
    data = _traces(points) + _ceiling_lines(compute, memory, intensities)
    description = f"The roofline of {len(points)} operators, which the table below lists"
    return Figure(description, data, layout, height=400)


def _ceiling(given: float | None, reached: list[float | None], unit: str) -> _Ceiling | None:
    if given:
        return _Ceiling(given, unit, is_given=True)
    best = max((rate for rate in reached if rate), default=None)
    if best is None:
        return None
    return _Ceiling(best, unit, is_given=False)


def _ceiling_lines(
    compute: _Ceiling | None, memory: _Ceiling | None, intensities: list[float]
) -> list[Attributes]:
    left = min(intensities) / _OVERHANG
    right = max(intensities) * _OVERHANG
    slope_end = right
    flat_start = left
    if compute and memory:
        ridge = compute.rate / memory.rate
        left = min(left, ridge / _OVERHANG)
        right = max(right, ridge * _OVERHANG)
        slope_end = flat_start = ridge

    lines = []
    if compute:
        lines.append(compute.line([flat_start, right], [compute.rate] * 2, "var(--text)"))
    if memory:
        rates = [left * memory.rate, slope_end * memory.rate]
        lines.append(memory.line([left, slope_end], rates, "var(--muted)"))
    return lines


def _traces(points: Sequence[OperatorWords]) -> list[Attributes]:
    """One for each type. A marker's area follows its operator's time."""
    longest = max(point.figures.work.time for point in points)
    by_type = defaultdict(list)
    for point in points:
        by_type[family(point.result.op_type)].append(point)

    traces: list[Attributes] = []
    for name, members in by_type.items():
        work = [point.figures.work for point in members]
        sizes = [_marker_size(done.time / longest) for done in work]
        trace: Attributes = {
            "type": "scatter",
            "mode": "markers",
            "name": escape(name[:40]),
            "x": [done.intensity for done in work],
            "y": [done.gflops for done in work],
            "marker": {"size": sizes, "opacity": 0.65, "line": {"color": "var(--bg)", "width": 1}},
            "text": [_hover(point) for point in members],
            "hovertemplate": "%{text}<extra></extra>",
            "customdata": [cached_reverse("result", point.result.id) for point in members],
        }
        traces.append(trace)
    return traces


def _marker_size(share: float) -> float:
    return round(max(_LARGEST_MARKER * math.sqrt(share), _SMALLEST_MARKER), 1)


def _hover(point: OperatorWords) -> str:
    figures = point.figures
    time = format_quantity(figures.work.time, "us")
    rates = f"{figures.gflops} GFLOP/s, {figures.gigabytes_per_second} GB/s"
    return f"{escape(point.title[-70:])}<br>{time}, {rates}"


def _axis(title: str) -> Attributes:
    # "D2" puts ticks at 1, 2 and 5.
    return {"type": "log", "title": {"text": title}, "dtick": "D2", "tickformat": ",~g"}
