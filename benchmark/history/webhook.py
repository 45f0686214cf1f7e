"""Posts each alert to the operator's webhook until it has been taken."""

import logging
from datetime import timedelta

import requests
from django.conf import settings
from django.utils import timezone

from benchmark.history import alerts, chat
from benchmark.models import Alert

logger = logging.getLogger(__name__)

_CALL_SECONDS = 10
# Pauses double up to an hour, so these tries span about four days.
_TRIES = 100


def send_due() -> None:
    if not settings.AILAB_WEBHOOK_URL:
        return
    for alert in alerts.shown().filter(send_at__lte=timezone.now()).order_by("pk")[:50]:
        if _claim_try(alert) and _post(alert):
            Alert.objects.filter(pk=alert.pk).update(send_at=None)


def _claim_try(alert: Alert) -> bool:
    """Set the time of the next try. Of several servers, the one that does so makes this try."""
    tries = alert.tries + 1
    retry_at = None
    if tries < _TRIES:
        # The pause outlasts the call, so that no other server joins in meanwhile.
        pause = min(3 * _CALL_SECONDS * 2**alert.tries, 3600)
        retry_at = timezone.now() + timedelta(seconds=pause)
    unchanged = Alert.objects.filter(pk=alert.pk, send_at=alert.send_at)
    return unchanged.update(send_at=retry_at, tries=tries) > 0


def _post(alert: Alert) -> bool:
    """Whether the webhook took it."""
    (view,) = alerts.describe(Alert.objects.filter(pk=alert.pk))
    notice = chat.Notice(view, settings.AILAB_PUBLIC_URL)
    key = f"ailab-alert-{alert.pk}-{alert.created_at.timestamp():.0f}"
    try:
        with requests.post(
            settings.AILAB_WEBHOOK_URL,
            json=chat.body_for(settings.AILAB_WEBHOOK_URL, notice),
            headers={"Idempotency-Key": key},
            timeout=_CALL_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as answer:
            if answer.status_code < 300:
                return True
            fault = f"it answers {answer.status_code}"
    except (requests.RequestException, ValueError) as error:
        # Its message would hold the address, which is often a secret.
        fault = type(error).__name__
    logger.warning("alert=%s was not taken by the webhook: %s", alert.pk, fault)
    return False
