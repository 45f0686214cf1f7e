"""The figure of a comparison's launches, each as the one number that it counts as."""

import math
from collections.abc import Sequence

from benchmark.core.results.result import Result
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.stored import used_launches
from benchmark.pages.plots.axes import SampleAxis
from benchmark.pages.plots.figure import Attributes, Figure

_MARKERS: dict[str, Attributes] = {
    "Control": {
        "color": "var(--series-6)",
        "symbol": "circle-open",
        "line": {"width": 2},
        "size": 8,
    },
    "Treatment": {"color": "var(--accent)", "size": 8},
}
_MOST_TICKS = 12
_HEIGHT = 280


def launch_chart(
    comparison: Comparison, control: Sequence[Result], treatment: Sequence[Result]
) -> Figure | None:
    """None where the control has a single launch."""
    if comparison.interleaved:
        step = "Pair"
        before = [pair.control for pair in comparison.samples]
        after = [pair.treatment for pair in comparison.samples]
    else:
        step = "Launch"
        before = used_launches(control)
        after = used_launches(treatment)
    if len(before) < 2:
        return None

    axis = SampleAxis(before + after, comparison.metric, comparison.unit)
    scaled = {"Control": axis.values[: len(before)], "Treatment": axis.values[len(before) :]}
    traces = []
    for side, values in scaled.items():
        trace: Attributes = {
            "name": side,
            "x": list(range(1, len(values) + 1)),
            "y": values.tolist(),
            "mode": "markers",
            "marker": _MARKERS[side],
            "hovertemplate": f"{side}, {step.lower()} %{{x}}: {axis.hover('y')}<extra></extra>",
        }
        traces.append(trace)

    launches_per_side = len(axis.values) / 2
    x_axis = {
        "title": {"text": step},
        "showgrid": False,
        "zeroline": False,
        "dtick": math.ceil(launches_per_side / _MOST_TICKS),
    }
    layout: Attributes = {"xaxis": x_axis, "yaxis": axis.layout}
    return Figure("Each launch of both sides", traces, layout, _HEIGHT)
