"""A row's recent figures as a small line, drawn on the server so that it needs no script."""

from collections.abc import Sequence

from django.utils.html import format_html

from benchmark.core.units import format_quantity

_WIDTH = 120
_HEIGHT = 26
_PADDING = 3
# The height spans at least this share of the figure, so that a steady series looks steady.
_LEAST_SPAN = 0.1


def sparkline(values: Sequence[float | None], unit: str) -> str:
    """Oldest first, with a dot on the last. A missing value leaves a gap."""
    known = [value for value in values if value is not None]
    if not known:
        return ""
    low = min(known)
    high = max(known)
    middle = (low + high) / 2
    span = max(high - low, abs(middle) * _LEAST_SPAN) or 1
    step = (_WIDTH - 2 * _PADDING) / max(len(values) - 1, 1)

    line = ""
    dot = ""
    for place, value in enumerate(values):
        if value is None:
            dot = ""
            continue
        x = _WIDTH - _PADDING - (len(values) - 1 - place) * step
        y = _HEIGHT / 2 - (value - middle) / span * (_HEIGHT - 2 * _PADDING)
        follows_a_point = bool(dot)
        # A stroke of no length, which its round ends make a dot.
        dot = f"M{x:.0f} {y:.1f}h0"
        if follows_a_point:
            line += f"L{x:.0f} {y:.1f}"
        else:
            line += dot
    return format_html(
        '<svg class="sparkline" width="{}" height="{}" role="img"><title>{}</title>'
        '<path d="{}"/><path class="last" d="{}"/></svg>',
        _WIDTH,
        _HEIGHT,
        _description(known, unit),
        line,
        dot,
    )


def _description(known: Sequence[float], unit: str) -> str:
    low = format_quantity(min(known), unit)
    if len(known) == 1:
        return f"History: one result, {low}"
    return f"History: the last {len(known)} results, {low} to {format_quantity(max(known), unit)}"
