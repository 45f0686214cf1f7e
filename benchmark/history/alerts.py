"""Raises, lists and acknowledges alerts."""

import logging

from django.conf import settings
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from benchmark.accounts.access import Actor
from benchmark.core.protocol.client_messages import AlertView
from benchmark.exceptions import NotFound
from benchmark.models import Alert

logger = logging.getLogger(__name__)


def announce(alert: Alert) -> None:
    """Save an alert whose words are final, and have it sent."""
    alert.send_at = timezone.now() if settings.AILAB_WEBHOOK_URL else None
    alert.save()
    logger.warning("alert=%s %s. %s", alert.pk, alert.title, alert.detail)


def shown() -> QuerySet[Alert]:
    """All but those that a hidden run raised. Silence is not the doing of the job before it."""
    of_hidden_job = Q(job__hidden=True) & ~Q(kind=Alert.Kind.SILENT)
    return Alert.objects.exclude(result__hidden=True).exclude(of_hidden_job)


def open_alerts() -> QuerySet[Alert]:
    """Those that nobody has acknowledged, and no comparison has dismissed."""
    return shown().filter(acknowledged_at=None).exclude(cause=Alert.Cause.DISMISSED)


def acknowledge(alert: int, actor: Actor) -> None:
    """The first to acknowledge an alert stays on its record."""
    if not Alert.objects.filter(pk=alert).exists():
        raise NotFound(f"There is no alert {alert}. `ailab alerts` lists them.")
    unseen = Alert.objects.filter(pk=alert, acknowledged_at=None)
    unseen.update(acknowledged_at=timezone.now(), acknowledged_by=actor.name)


def describe(alerts: QuerySet[Alert]) -> list[AlertView]:
    return [_view(alert) for alert in alerts]


def _view(alert: Alert) -> AlertView:
    return AlertView(
        id=alert.pk,
        kind=alert.kind,
        cause=alert.cause,
        title=alert.title,
        detail=alert.detail,
        worse=alert.worse,
        series=alert.series_id,
        job=alert.job_id,
        confirmation=alert.confirmation_id,
        branch=alert.branch,
        last_good_commit=alert.last_good_commit,
        path=_path(alert),
        comparison_path=_comparison_path(alert),
        created_at=alert.created_at,
        acknowledged_at=alert.acknowledged_at,
        acknowledged_by=alert.acknowledged_by,
    )


def _path(alert: Alert) -> str:
    if alert.series_id:
        return reverse("visualize", query={"series": alert.series_id, "chart": "history"})
    if alert.job_id:
        return reverse("job", args=[alert.job_id])
    return reverse("alerts")


def _comparison_path(alert: Alert) -> str | None:
    if not alert.confirmation_id:
        return None
    # These may have no verdict to show, and the job's page says why.
    if alert.cause in (Alert.Cause.CONFIRMING, Alert.Cause.UNCONFIRMED):
        return reverse("job", args=[alert.confirmation_id])
    return reverse("compare", query={"job": alert.confirmation_id})
