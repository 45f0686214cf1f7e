"""A chart as the page shows it, and the layout that charts of rows share."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.pages.base.links import Link
from benchmark.pages.plots.figure import Attributes, Figure, escape

_LABEL_PIXELS = 20


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    figure: Figure
    is_wide: bool = False
    # In pixels. A narrower screen scrolls.
    least_width: int = 0
    link: Link | None = None


def rows_layout(
    axis_title: str,
    span: tuple[float, float],
    labels: Sequence[str],
    values: Sequence[str],
    label_offset: float,
    row_pixels: float,
) -> Attributes:
    """Rows from the top down, each with its value on the right.

    A row's label stands `label_offset` rows above it, where even a phone has room for it.
    """
    annotations = []
    for row, label in enumerate(labels):
        annotation = {
            "text": escape(label),
            "font": {"color": "var(--text)"},
            "xref": "paper",
            "x": 0,
            "y": row - label_offset,
            "xanchor": "left",
            "yanchor": "bottom",
            "showarrow": False,
            "borderpad": 0,
        }
        annotations.append(annotation)

    low, high = span
    padding = (high - low) / 50 or 1
    top = -label_offset - _LABEL_PIXELS / row_pixels
    bottom = len(labels) - 0.6
    return {
        "margin": {"b": 44},
        "showlegend": False,
        "dragmode": False,
        "xaxis": {
            "title": {"text": escape(axis_title)},
            "range": [low, high + padding],
            "fixedrange": True,
            "showgrid": False,
            "showline": True,
            "zeroline": False,
            "ticks": "outside",
            "tickcolor": "var(--line)",
            "exponentformat": "none",
        },
        "yaxis": {
            "range": [bottom, top],
            "side": "right",
            "tickvals": list(range(len(values))),
            "ticktext": [escape(value) for value in values],
            "tickfont": {"color": "var(--text)"},
            "ticklabelstandoff": 6,
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
        },
        "annotations": annotations,
    }
