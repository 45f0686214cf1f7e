"""The words beside a row's figure: its budget, its alerts, and what else has changed with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urlencode

from django.template.defaultfilters import pluralize

from benchmark.core.jobs.budget_wording import budget_limit, budget_state, describe_budget
from benchmark.core.jobs.outcome import BudgetCheck
from benchmark.core.verdicts.subjects import title
from benchmark.db import dialect
from benchmark.models import Alert, Result
from benchmark.pages.base.links import cached_reverse
from benchmark.pages.base.wording import shorten
from benchmark.pages.overview.rows import OpenAlert, Row
from benchmark.results.query.history import segment_of

_MOST_ALERTS = 2


@dataclass(frozen=True)
class Badge:
    word: str
    # The class that colours it.
    tone: str
    meaning: str
    url: str = ""
    # Shown below it.
    detail: str = ""


class Setup(NamedTuple):
    """What a result ran, and under which conditions."""

    model_hash: str
    segment: tuple[object, ...]


def history_url(series_id: int, branch: str) -> str:
    query = {"series": series_id, "chart": "history"}
    if branch:
        query["branch"] = branch
    return f"{cached_reverse('visualize')}?{urlencode(query)}"


def baseline_setups(rows: Sequence[Row]) -> dict[int, Setup]:
    """By the id of each result that a change is taken against."""
    ids = []
    for row in rows:
        ids += row.baseline.ids
    results = Result.objects.filter(pk__in=dialect.ids_listed(ids))
    fields = ("pk", "batch__model_hash", "batch__conditions")
    setups = {}
    for pk, model_hash, conditions in results.values_list(*fields):
        setups[pk] = Setup(model_hash, segment_of(conditions))
    return setups


def caveat(row: Row, setups: Mapping[int, Setup]) -> Badge | None:
    """Why the figure or its change may mislead."""
    latest = row.latest
    if latest.conditions.get("incomplete"):
        meaning = "The test failed, and this figure is of the launches that finished."
        return Badge("incomplete", "muted", meaning)
    segments = {segment_of(latest.conditions)}
    model_hashes = {latest.model_hash}
    # A result may have been deleted since it was read.
    for pk in setups.keys() & row.baseline.ids:
        segments.add(setups[pk].segment)
        model_hashes.add(setups[pk].model_hash)
    if len(segments) > 1:
        meaning = "The OS build, clocks, cores or settings differ from those of earlier results."
        return Badge("new conditions", "muted", meaning)
    if latest.model_hash and len(model_hashes - {""}) > 1:
        return Badge("new model file", "muted", "Earlier results ran another file of this name.")
    return None


def budget_badge(row: Row) -> Badge | None:
    """Of the most severe check, which among equals is the figure's own."""
    job_id = row.latest.job
    if not row.budgets or not job_id:
        return None

    def severity_rank(check: BudgetCheck) -> tuple[bool, bool, bool]:
        return check.fails, check.broken, check.metric == row.latest.metric

    check = max(row.budgets, key=severity_rank)
    meaning = f"{describe_budget(check)}."
    others = len(row.budgets) - 1
    if others:
        meaning += f" The job lists {others} more check{pluralize(others)}."
    limit = f"{check.statistic} {budget_limit(check)}"
    if title(check) != row.latest.metric:
        limit = f"{shorten(title(check), 30)} {limit}"
    url = cached_reverse("job", job_id)
    return Badge(budget_state(check), _budget_tone(check), meaning, url, limit)


def _budget_tone(check: BudgetCheck) -> str:
    if check.fails:
        return "bad"
    if check.broken:
        return "muted"
    return "good"


def alert_badges(alerts: Sequence[OpenAlert]) -> list[Badge]:
    most_severe = sorted(alerts, key=_most_severe_first)
    badges = [_alert_badge(alert) for alert in most_severe[:_MOST_ALERTS]]
    more = len(alerts) - len(badges)
    if more:
        badges.append(Badge(f"{more:,} more", "muted", "All open alerts", cached_reverse("alerts")))
    return badges


def _most_severe_first(alert: OpenAlert) -> tuple[bool, bool]:
    return not alert.worse, not alert.is_verdict


def _alert_badge(alert: OpenAlert) -> Badge:
    meaning = shorten(alert.title, 300)
    if not alert.series:
        assert alert.job
        return Badge(alert.kind, "bad", meaning, cached_reverse("job", alert.job))
    direction, tone = "better", "good"
    if alert.worse:
        direction, tone = "worse", "bad"
    words = f"{shorten(alert.metric or '', 30)} {direction}"
    url = history_url(alert.series, alert.branch)
    if not alert.is_verdict:
        return Badge(f"{words}, {alert.cause or Alert.Cause.UNCONFIRMED}", "active", meaning, url)
    return Badge(words, tone, meaning, url)
