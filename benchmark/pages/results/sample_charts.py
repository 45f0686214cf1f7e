"""The figures of one result's samples, and of a comparison's launches."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from benchmark.core.results.result import Result
from benchmark.core.units import display_unit
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.ranks import Floats
from benchmark.pages.plots.figure import Attributes, Figure, plain
from benchmark.results.query.history import extremes

_MOST_POINTS = 1000
_MOST_LAUNCH_MARKS = 50
_HEIGHT = 240


def in_order(result: Result) -> Figure:
    """Of a long run, the smallest and the largest sample of each stretch, so that no spike is lost."""
    values, axis, hover = _scaled(result.values or [], result.metric, result.unit)
    kept = np.array(sorted(extremes(result.values or [], _MOST_POINTS)), int)
    trace: Attributes = {
        "x": (kept + 1).tolist(),
        "y": values[kept].tolist(),
        "mode": "lines+markers",
    }
    trace |= {
        "line": {"width": 1},
        "marker": {"size": 4},
        "hovertemplate": f"Sample %{{x:,}}: {hover}<extra></extra>",
    }
    ends = list(accumulate(result.launches or []))[:-1]
    line = {
        "type": "line",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "line": {"color": "var(--muted)", "width": 1, "dash": "dot"},
    }
    marks = (
        [line | {"x0": end + 0.5, "x1": end + 0.5} for end in ends]
        if len(ends) < _MOST_LAUNCH_MARKS
        else []
    )
    foot = "Sample (a dotted line starts a launch)" if marks else "Sample, in the order measured"
    if len(kept) < len(values):
        foot = f"Sample (the extremes of each {len(values) // (_MOST_POINTS // 2):,})"
    layout: Attributes = {"xaxis": {"title": {"text": foot}, "showgrid": False, "zeroline": False}}
    layout |= {"yaxis": axis, "shapes": marks}
    return Figure("The samples in the order measured", [trace], layout, _HEIGHT)


def histogram(result: Result) -> Figure:
    values, axis, hover = _scaled(result.values or [], result.metric, result.unit)
    low, bins = values.min(), min(60, max(8, round(2 * len(values) ** 0.5)))
    # Values that are all alike, or differ only in their last digits, get one narrow bar.
    width = max((values.max() - low) / bins, abs(low) * 1e-6) or 1
    counts = np.bincount(np.minimum((values - low) // width, bins - 1).astype(int))
    middles = low + width * (np.arange(len(counts)) + 0.5)
    trace: Attributes = {
        "type": "bar",
        "x": middles.tolist(),
        "y": counts.tolist(),
        "width": float(width) * 0.92,
    }
    trace["hovertemplate"] = f"%{{y:,}} near {hover.replace('%{y', '%{x')}<extra></extra>"
    layout: Attributes = {"xaxis": axis, "yaxis": {"title": {"text": "Samples"}}}
    return Figure("How the samples are distributed", [trace], layout, _HEIGHT)


def launches(
    comparison: Comparison, control: Sequence[float], treatment: Sequence[float]
) -> Figure:
    """Each launch of each side, as the one number that it counts as."""
    values, axis, hover = _scaled([*control, *treatment], comparison.metric, comparison.unit)
    step = "Pair" if comparison.interleaved else "Launch"
    sides: list[tuple[str, Floats, Attributes]] = [
        (
            "Control",
            values[: len(control)],
            {"color": "var(--series-6)", "symbol": "circle-open", "line": {"width": 2}},
        ),
        ("Treatment", values[len(control) :], {"color": "var(--accent)"}),
    ]
    traces: list[Attributes] = [
        {"name": name, "x": list(range(1, len(side) + 1)), "y": side.tolist(), "mode": "markers"}
        | {
            "marker": marker | {"size": 8},
            "hovertemplate": f"{name}, {step.lower()} %{{x}}: {hover}<extra></extra>",
        }
        for name, side, marker in sides
    ]
    foot = {
        "title": {"text": step},
        "showgrid": False,
        "zeroline": False,
        "dtick": -(-len(values) // 24),
    }
    return Figure("Each launch of both sides", traces, {"xaxis": foot, "yaxis": axis}, 280)


def _scaled(values: Sequence[float], metric: str, unit: str) -> tuple[Floats, Attributes, str]:
    """The values in the unit that suits them, the axis that says so, and a hover's template for one."""
    stored = np.array(values)
    symbol, factor = display_unit(float(np.median(stored)), unit)
    symbol = "" if symbol == "count" else plain(symbol)
    title = f"{plain(metric)} ({symbol})" if symbol else plain(metric)
    return stored / factor, {"title": {"text": title}, "zeroline": False}, f"%{{y:.4~g}} {symbol}"
