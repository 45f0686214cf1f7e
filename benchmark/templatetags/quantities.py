"""Numbers with their units, statistics that explain themselves, times and figures."""

from datetime import UTC, datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html, json_script

from benchmark.core.units import format_duration, format_quantity, format_statistic
from benchmark.graphs.timing import format_added
from benchmark.pages.base.wording import MEANINGS
from benchmark.pages.plots.figure import Figure
from benchmark.pages.plots.script import script_path
from benchmark.results.query.columns import COLUMNS

_MINUTE = 60
_HOUR = 3600
_DAY = 86400
# An agent's clock may be this many seconds ahead of the server's.
_CLOCK_SKEW = 5

register = template.Library()
register.filter("quantity", format_quantity)
register.filter("added", format_added)
register.simple_tag(format_statistic)


@register.filter
def thousands(count: int) -> str:
    return f"{count:,}"


@register.filter
def share(fraction: float) -> str:
    return f"{fraction * 100:.4g}%"


@register.simple_tag
def statistic_value(result: object, name: str) -> str:
    """One statistic of a result, in the unit that suits its median, so a row has one unit."""
    typical = getattr(result, "typical", None)
    return format_statistic(name, getattr(result, name), getattr(result, "unit", ""), typical)


@register.simple_tag
def statistic(name: str, label: str = "") -> str:
    """A statistic's title, which explains itself."""
    return explained(label or COLUMNS[name].title, MEANINGS[name])


@register.filter
def explained(text: str, meaning: str) -> str:
    """Text that shows its meaning on hover and focus."""
    return format_html(
        '<span class="explained" tabindex="0" data-tip="{}">{}</span>', meaning, text
    )


@register.filter
def moment(time: datetime | None) -> str:
    """How long ago, or the date if that is over a week, with the exact time on hover."""
    if not time:
        return "–"
    time = time.astimezone(UTC)
    exact = f"{time:%F %T} UTC"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>', time.isoformat(), exact, _age_or_date(time)
    )


def _age_or_date(time: datetime) -> str:
    seconds = (timezone.now() - time).total_seconds()
    if not -_CLOCK_SKEW <= seconds < 7 * _DAY:
        return f"{time:%Y-%m-%d}"
    for unit in (_DAY, _HOUR, _MINUTE):
        if seconds >= unit:
            return f"{format_duration(seconds // unit * unit)} ago"
    return "just now"


@register.filter
def lasted(start: datetime | None, end: datetime | None) -> str:
    """Until now, in whole seconds, if it has not ended."""
    if not start:
        return "–"
    seconds = ((end or timezone.now()) - start).total_seconds()
    if not end:
        seconds = int(seconds)
    return format_duration(max(seconds, 0))


@register.simple_tag
def figure(shown: Figure) -> str:
    return format_html(
        '<div class="figure" role="img" aria-label="{}" style="height: {}px" data-plotly="{}">'
        "{}</div>",
        shown.description,
        shown.height,
        script_path(),
        json_script({"data": shown.data, "layout": shown.layout}),
    )
