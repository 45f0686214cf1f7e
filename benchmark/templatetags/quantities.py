"""Quantities with their units, statistics that explain themselves, times and figures."""

from datetime import UTC, datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html, json_script

from benchmark.core.units import format_quantity, format_statistic
from benchmark.pages.base.glossary import MEANINGS
from benchmark.pages.plots.figure import Figure, script_path
from benchmark.results.query.columns import COLUMNS

register = template.Library()
register.filter("quantity", format_quantity)
register.simple_tag(format_statistic)


@register.simple_tag
def statistic_value(result: object, name: str) -> str:
    """One statistic of a result, in the unit that suits its median, so that a row reads in one unit."""
    like = getattr(result, "typical", None)
    return format_statistic(name, getattr(result, name), getattr(result, "unit", ""), like)


@register.simple_tag
def statistic(name: str, label: str = "") -> str:
    """A statistic's title, which explains itself."""
    return explained(label or COLUMNS[name].title, MEANINGS[name])


@register.filter
def explained(text: str, meaning: str) -> str:
    return format_html(
        '<span class="explained" tabindex="0" data-tip="{}">{}</span>', meaning, text
    )


@register.filter
def moment(time: datetime | None) -> str:
    """How long ago, or the date if that is over a week, with the exact time on hover."""
    if not time:
        return "–"
    time = time.astimezone(UTC)
    seconds = (timezone.now() - time).total_seconds()
    text = f"{time:%Y-%m-%d}"
    if -5 <= seconds < 60:
        text = "just now"
    elif 0 < seconds < 7 * 86400:
        size, unit = next(
            step for step in ((86400, "d"), (3600, "h"), (60, "min")) if seconds >= step[0]
        )
        text = f"{seconds // size:.0f} {unit} ago"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', time.isoformat(), f"{time:%F %T} UTC", text
    )


@register.simple_tag
def figure(shown: Figure) -> str:
    return format_html(
        '<div class="figure" role="img" aria-label="{}" style="height: {}px" data-plotly="{}">{}</div>',
        shown.description,
        shown.height,
        script_path(),
        json_script({"data": shown.data, "layout": shown.layout}),
    )
