"""Raises, lists and acknowledges alerts."""

import logging
from urllib.parse import urlencode

from django.conf import settings
from django.db.models import QuerySet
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


def open_alerts() -> QuerySet[Alert]:
    """Those that nobody has acknowledged, and no comparison has dismissed."""
    return Alert.objects.filter(acknowledged_at=None).exclude(cause=Alert.Cause.DISMISSED)


def acknowledge(alert: int, actor: Actor) -> None:
    """The first to acknowledge an alert stays on its record."""
    if not Alert.objects.filter(pk=alert).exists():
        raise NotFound(f"There is no alert {alert}. `ailab alerts` lists them.")
    unseen = Alert.objects.filter(pk=alert, acknowledged_at=None)
    unseen.update(acknowledged_at=timezone.now(), acknowledged_by=actor.name)


def describe(alerts: QuerySet[Alert]) -> list[AlertView]:
    same = (
        "id",
        "kind",
        "cause",
        "title",
        "detail",
        "worse",
        "created_at",
        "acknowledged_at",
        "acknowledged_by",
    )
    return [
        AlertView(
            **{name: getattr(alert, name) for name in same},
            series=alert.series_id,
            job=alert.job_id,
            confirmation=alert.confirmation_id,
            branch=alert.branch,
            last_good_commit=alert.last_good_commit,
            path=_path(alert),
            comparison_path=_comparison_path(alert),
        )
        for alert in alerts
    ]


def _path(alert: Alert) -> str:
    if alert.series_id:
        return f"/benchmark/visualize?{urlencode({'series': alert.series_id, 'chart': 'history'})}"
    return f"/benchmark/jobs/{alert.job_id}" if alert.job_id else "/benchmark/alerts"


def _comparison_path(alert: Alert) -> str | None:
    if not alert.confirmation_id:
        return None
    # These may have no verdict to show, and the job's page says why.
    if alert.cause in (Alert.Cause.CONFIRMING, Alert.Cause.UNCONFIRMED):
        return f"/benchmark/jobs/{alert.confirmation_id}"
    return f"/benchmark/compare?job={alert.confirmation_id}"
