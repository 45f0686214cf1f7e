"""States, verdicts and durations in words, for the pages of jobs and comparisons."""

import posixpath
import shlex
from collections.abc import Iterable
from datetime import datetime

from django import template
from django.utils import timezone
from django.utils.html import format_html

from benchmark.core.device import Facts
from benchmark.core.jobs import budget_wording
from benchmark.core.results.measurement import Subject
from benchmark.core.results.result import Result
from benchmark.core.status import Status
from benchmark.core.units import format_quantity
from benchmark.core.verdicts import subjects, wording
from benchmark.core.verdicts.builds import Build
from benchmark.core.verdicts.comparison import Comparison, Pair, Verdict
from benchmark.pages.base.glossary import STATES
from benchmark.pages.base.links import submission_page

register = template.Library()
for _name in (
    "percent",
    "label",
    "headline",
    "badge",
    "gate",
    "change",
    "interval",
    "similarity",
):
    register.filter(_name, getattr(wording, _name))
register.filter("budget_state", budget_wording.budget_state)
register.filter("budget_limit", budget_wording.budget_limit)
register.filter("basename", posixpath.basename)
register.filter("subject", subjects.title)
register.filter("shell", shlex.quote)
register.filter("submission_page", submission_page)

_TONES = {
    Verdict.SLOWER: "bad",
    Verdict.FASTER: "good",
    Verdict.SAME: "",
    Verdict.INCONCLUSIVE: "muted",
}


@register.filter
def state_name(status: str) -> str:
    return STATES[Status(status)][0]


@register.filter
def state(status: str) -> str:
    """The title is the name that commands and the API give it."""
    name, tone = STATES[Status(status)]
    return format_html('<span class="badge {}" title="{}">{}</span>', tone, status, name)


@register.filter
def tone(comparison: Comparison) -> str:
    """Green is kept for a gain that gives the same answers."""
    if comparison.is_dissimilar:
        return "bad"
    if comparison.verdict != Verdict.SLOWER and (
        comparison.answers_differ or comparison.is_undecided
    ):
        return "active"
    return _TONES[comparison.verdict]


@register.filter
def test_name(subject: Subject) -> str:
    """The model and the test, or only the test where they are called alike."""
    model = "" if subject.net_name == subject.identifier else subject.net_name
    return " · ".join(filter(None, [model, wording.label(subject).strip()]))


@register.filter
def build_of(result: Result) -> str:
    build = Build.from_conditions(result.conditions, result.commit)
    return str(build) if build.files else ""


@register.filter
def described(facts: Facts) -> str:
    memory = format_quantity(float(f"{facts.memory:.2g}"), "B") if facts.memory else ""
    return " · ".join(
        filter(None, [f"{facts.os} {facts.os_version}".strip(), *facts.tags, memory, facts.soc])
    )


@register.filter
def numbered(items: Iterable[object]) -> list[tuple[int, object]]:
    return list(enumerate(items, start=1))


@register.filter
def thousands(count: int) -> str:
    return f"{count:,}"


@register.filter
def share(fraction: float) -> str:
    return f"{fraction * 100:.4g}%"


@register.filter
def added(microseconds: float) -> str:
    return "+" * (microseconds > 0) + format_quantity(microseconds, "us")


@register.filter
def pair_change(pair: Pair) -> str:
    return wording.percent(pair.own_change)


@register.filter
def lasted(start: datetime | None, end: datetime | None) -> str:
    """Until now, if it has not ended."""
    if not start:
        return "–"
    seconds = max(((end or timezone.now()) - start).total_seconds(), 0)
    if seconds < 60:
        return f"{seconds:.1f} s" if end else f"{seconds // 1:.0f} s"
    minutes, seconds = divmod(int(seconds), 60)
    return (
        f"{minutes} min {seconds} s" if minutes < 60 else f"{minutes // 60:,} h {minutes % 60} min"
    )


@register.simple_tag
def whisker(one: Comparison) -> str:
    """The change and its interval against the margin, each on its own scale with no change in the middle."""
    low, high = (one.change if end is None else end for end in (one.low, one.high))
    reach = 1.08 * max(abs(low), abs(high), abs(one.change), 2 * one.margin)
    places = [f"{50 + 50 * change / reach:.1f}%" for change in (-one.margin, low, one.change, high)]
    style = "--margin: {}; --low: {}; --change: {}; --high: {}".format(*places)
    return format_html(
        '<span class="whisker {}" style="{}" aria-hidden="true"></span>', tone(one), style
    )
