"""The overview's rows: a figure with its change, its budgets and its alerts, worst first."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import NamedTuple

from django.utils import timezone

from benchmark.core.jobs.outcome import BudgetCheck
from benchmark.core.spec.cell import cell_label
from benchmark.db import dialect
from benchmark.history.alerts import open_alerts
from benchmark.models import Alert, Job
from benchmark.pages.overview.latest import Latest
from benchmark.pages.overview.past import Past, pasts

# A change is taken against the median of so many results, which one spike does not move.
BASELINE_RESULTS = 5
# A test that has not run for so long, while others have, is probably retired.
_STALE = timedelta(days=30)
_CONFIRMED = (Alert.Cause.CODE, Alert.Cause.DEVICE)


class OpenAlert(NamedTuple):
    id: int
    kind: str
    cause: str
    worse: bool
    title: str
    branch: str
    # A change has a series. The other kinds have a job, unless none has ended yet.
    series: int | None
    work_key: int | None
    metric: str | None
    job: int | None
    job_name: str | None
    job_kind: str | None

    @property
    def is_verdict(self) -> bool:
        return self.kind != Alert.Kind.CHANGE or self.cause in _CONFIRMED


_ALERT_FIELDS = (
    *("id", "kind", "cause", "worse", "title", "branch"),
    *("series", "series__work_key", "series__metric"),
    *("job", "job__name", "job__kind"),
)


@dataclass
class Row:
    latest: Latest
    # The results that the change is taken against.
    baseline: Past
    budgets: list[BudgetCheck] = field(default_factory=list)
    alerts: list[OpenAlert] = field(default_factory=list)

    @cached_property
    def before(self) -> float | None:
        known = self.baseline.known
        if not known:
            return None
        return statistics.median(known)

    @property
    def change(self) -> float | None:
        """As a fraction."""
        if self.latest.value is None or not self.before:
            return None
        return (self.latest.value - self.before) / abs(self.before)

    @property
    def worsening(self) -> float:
        """The change, made positive if it is for the worse. It is 0 where that is not known."""
        if self.change is None or not self.latest.direction:
            return 0
        if self.latest.direction == "higher":
            return -self.change
        return self.change

    @property
    def breaks_budget(self) -> bool:
        return any(check.fails for check in self.budgets)

    @property
    def has_failed(self) -> bool:
        """Whether a budget or an alert has given a verdict against it."""
        if self.breaks_budget:
            return True
        return any(alert.worse and alert.is_verdict for alert in self.alerts)

    @cached_property
    def test(self) -> str:
        """The test and its params, without a name that only repeats the model's."""
        latest = self.latest
        if latest.identifier not in ("", latest.net_name):
            return cell_label(latest.identifier, latest.params)
        return cell_label("", latest.params).removeprefix(" (").removesuffix(")")


def load_alerts(branch: str) -> list[OpenAlert]:
    alerts = open_alerts().order_by("-pk")
    if branch:
        alerts = alerts.filter(branch=branch)
    return [OpenAlert(*values) for values in alerts.values_list(*_ALERT_FIELDS)]


def make_rows(results: Sequence[Latest], alerts: Sequence[OpenAlert]) -> list[Row]:
    if not results:
        return []
    baselines = pasts([result.id for result in results], BASELINE_RESULTS)
    rows = [Row(result, baselines[result.id]) for result in results]
    _add_budgets(rows)
    _add_alerts(rows, alerts)
    newest = min(max(result.time for result in results), timezone.now())
    return sorted(rows, key=partial(_worst_first, newest=newest))


def _worst_first(row: Row, newest: datetime) -> tuple[object, ...]:
    is_suspected = any(alert.worse for alert in row.alerts)
    latest = row.latest
    names = (latest.net_name, latest.device, latest.identifier, latest.series)
    is_stale = newest - latest.time > _STALE
    return not row.has_failed, not is_suspected, is_stale, -row.worsening, *names


def _add_budgets(rows: Sequence[Row]) -> None:
    """Those that the figure's own job checked in its test, whatever their metric."""
    job_ids = {row.latest.job for row in rows if row.latest.job}
    jobs = Job.objects.filter(pk__in=dialect.ids_listed(job_ids), outcome__isnull=False)
    by_test: dict[tuple[int | None, str, str], list[BudgetCheck]] = defaultdict(list)
    for job_id, outcome in jobs.values_list("pk", "outcome"):
        for stored in outcome.get("budgets", ()):
            check = BudgetCheck.model_validate(stored)
            by_test[job_id, check.net_name, check.identifier].append(check)
    for row in rows:
        latest = row.latest
        for check in by_test[latest.job, latest.net_name, latest.identifier]:
            # A stored series may have gained params since its job was judged.
            if check.params.items() <= latest.params.items():
                row.budgets.append(check)


def _add_alerts(rows: Sequence[Row], alerts: Sequence[OpenAlert]) -> None:
    """A change in any metric or device of the test, and a failure or silence of its model."""
    changes = defaultdict(list)
    of_watches = defaultdict(list)
    for alert in alerts:
        if alert.kind == Alert.Kind.CHANGE:
            changes[alert.work_key, alert.branch].append(alert)
        else:
            of_watches[alert.job_name, alert.job_kind, alert.branch].append(alert)
    for row in rows:
        latest = row.latest
        row.alerts += of_watches[latest.net_name, latest.device, latest.branch]
        row.alerts += changes[latest.work_key, latest.branch]
