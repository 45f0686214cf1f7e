"""Puts alerts and watches right once a run is hidden, brought back or deleted."""

from collections.abc import Iterable
from statistics import median

from django.db.models import Q
from django.utils import timezone

from benchmark.core.results.keys import branch_key
from benchmark.history import confirmation
from benchmark.models import Alert, Job, Result, Watch
from benchmark.results.query.history import TYPICAL

_POINTS_BEFORE = 5
# A comparison of the stored builds has shown that the other causes are real.
_DOUBTFUL = (Alert.Cause.CONFIRMING, Alert.Cause.UNCONFIRMED)
_BASELESS = "Nothing changed: the runs before it were hidden or deleted."


def raise_anew(alerts: Iterable[Alert]) -> None:
    """What the run's own alerts told of may be real, and then a later run has to raise it."""
    for alert in alerts:
        if alert.series_id:
            confirmation.scan_again(alert)
        elif alert.job:
            _forget_failure(alert.job)


def _forget_failure(job: Job) -> None:
    failing = Watch.objects.filter(name=job.name, kind=job.kind, branch=job.branch, failing=True)
    # A watch that fell silent while it was failing has had no alert for that.
    failing.filter(due_at=None).update(due_at=timezone.now())
    failing.update(failing=False)


def dismiss_baseless(series: Iterable[int]) -> None:
    """Dismiss the changes that were only a return from the level of the run that has gone."""
    for alert in Alert.objects.filter(series__in=series, cause__in=_DOUBTFUL, result__hidden=False):
        if _has_lost_its_baseline(alert):
            alert.cause = Alert.Cause.DISMISSED
            alert.detail = _BASELESS
            alert.send_at = None
            alert.save()


def reinstate(series: Iterable[int]) -> None:
    """Undo `dismiss_baseless` for the changes whose earlier level has been brought back."""
    dismissed = Alert.objects.filter(series__in=series, cause=Alert.Cause.DISMISSED)
    for alert in dismissed.filter(detail=_BASELESS):
        if not _has_lost_its_baseline(alert):
            alert.cause = Alert.Cause.CONFIRMING
            confirmation.begin(alert)


def _has_lost_its_baseline(alert: Alert) -> bool:
    point = alert.result
    assert point and alert.before is not None and alert.after is not None
    history = Result.objects.filter(
        series=alert.series_id, branch_key=branch_key(alert.branch), side="", hidden=False
    )
    earlier = history.filter(Q(time__lt=point.time) | Q(time=point.time, pk__lt=point.pk))
    numbers = earlier.annotate(value=TYPICAL).exclude(value=None).order_by("-time", "-pk")
    values = list(numbers.values_list("value", flat=True)[:_POINTS_BEFORE])
    if not values:
        return False
    level: float = median(values)
    return abs(level - alert.after) < abs(level - alert.before)
