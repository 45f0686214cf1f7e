"""The words and badges for states, verdicts, budgets, tests, builds and devices."""

import posixpath
import shlex
from collections.abc import Iterable

from django import template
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
from benchmark.pages.base.titles import results_title
from benchmark.pages.base.wording import STATE_NAMES, STATE_TONES, join_names
from benchmark.parsers.cleaning.prefixes import strip_escapes

register = template.Library()
# Pages word these as the commands do.
register.filter("percent", wording.percent)
register.filter("label", wording.label)
register.filter("headline", wording.headline)
register.filter("badge", wording.badge)
register.filter("gate", wording.gate)
register.filter("change", wording.change)
register.filter("interval", wording.interval)
register.filter("similarity", wording.similarity)
register.filter("budget_state", budget_wording.budget_state)
register.filter("budget_limit", budget_wording.budget_limit)
register.filter("subject", subjects.title)
register.filter(results_title)
register.filter("basename", posixpath.basename)
register.filter("uncoloured", strip_escapes)
register.filter("shell", shlex.quote)

_VERDICT_TONES = {
    Verdict.SLOWER: "bad",
    Verdict.FASTER: "good",
    Verdict.SAME: "",
    Verdict.INCONCLUSIVE: "muted",
}
_DEVICE_TONES = {"idle": "", "busy": "active", "quarantined": "bad", "unauthorized": "bad"}


@register.filter
def paired(first: Iterable[object], second: Iterable[object]) -> Iterable[tuple[object, object]]:
    return zip(first, second, strict=True)


@register.filter
def state_name(status: str) -> str:
    return STATE_NAMES[Status(status)]


@register.filter
def state(status: str) -> str:
    """A badge, whose title is the name that commands and the API give the state."""
    return format_html(
        '<span class="badge {}" title="{}">{}</span>',
        STATE_TONES[Status(status)],
        status,
        state_name(status),
    )


@register.filter
def device_tone(status: str) -> str:
    return _DEVICE_TONES.get(status, "muted")


@register.filter
def tone(comparison: Comparison) -> str:
    """The class that colours a verdict. Green is kept for a gain that gives the same answers."""
    if comparison.is_dissimilar or comparison.verdict == Verdict.SLOWER:
        return "bad"
    if comparison.answers_differ or comparison.is_undecided:
        return "active"
    return _VERDICT_TONES[comparison.verdict]


@register.filter
def test_name(subject: Subject) -> str:
    """The model and the test, or only the test where they are called alike."""
    test = wording.label(subject).strip()
    if subject.net_name == subject.identifier:
        return test
    return join_names([subject.net_name, test])


@register.filter
def build_of(result: Result) -> str:
    build = Build.from_conditions(result.conditions, result.commit)
    return str(build) if build.files else ""


@register.filter
def described(facts: Facts) -> str:
    """A device's system, tags, memory and chip."""
    system = f"{facts.os} {facts.os_version}".strip()
    memory = ""
    if facts.memory:
        rounded = float(f"{facts.memory:.2g}")
        memory = format_quantity(rounded, "B")
    return join_names([system, *facts.tags, memory, facts.soc])


@register.filter
def numbered(items: Iterable[object]) -> list[tuple[int, object]]:
    return list(enumerate(items, start=1))


@register.filter
def pair_change(pair: Pair) -> str:
    return wording.percent(pair.own_change)


@register.simple_tag
def whisker(comparison: Comparison) -> str:
    """The change and its interval against the margin.

    Each whisker has a scale of its own, with no change in the middle.
    """
    change = comparison.change
    low = change if comparison.low is None else comparison.low
    high = change if comparison.high is None else comparison.high
    reach = 1.08 * max(abs(low), abs(high), abs(change), 2 * comparison.margin)
    marks = {"margin": -comparison.margin, "low": low, "change": change, "high": high}
    properties = []
    for name, value in marks.items():
        properties.append(f"--{name}: {50 + 50 * value / reach:.1f}%")
    return format_html(
        '<span class="whisker {}" style="{}" aria-hidden="true"></span>',
        tone(comparison),
        "; ".join(properties),
    )
