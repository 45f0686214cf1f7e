"""A Plotly figure as plain data. The `figure` tag puts it on a page, and figures.js draws it."""

import html
from dataclasses import dataclass, field

# Plotly's own attributes. A colour may be one of the stylesheet's, as in "var(--accent)".
Attributes = dict[str, object]


@dataclass(frozen=True)
class Figure:
    # What a screen reader says in its place.
    description: str
    # The traces. A point's `customdata` is the path that a click on it leads to.
    data: list[Attributes]
    layout: Attributes = field(default_factory=dict)
    height: int = 320


def escape(text: str) -> str:
    """Users' text for a label or a hover, where Plotly would read tags and templates in it."""
    return html.escape(text, quote=False).replace("%{", "&#37;{")
