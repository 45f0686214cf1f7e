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
    for alert in Alert.objects.filter(send_at__lte=timezone.now()).order_by("pk")[:50]:
        # Whoever moves the time on has this try. It is past the end of the call, so no other node joins in meanwhile.
        pause = timedelta(seconds=min(3 * _CALL_SECONDS * 2**alert.tries, 3600))
        retry_at = timezone.now() + pause if alert.tries + 1 < _TRIES else None
        row = Alert.objects.filter(pk=alert.pk)
        if row.filter(send_at=alert.send_at).update(
            send_at=retry_at, tries=alert.tries + 1
        ) and _post(alert):
            row.update(send_at=None)


def _post(alert: Alert) -> bool:
    (view,) = alerts.describe(Alert.objects.filter(pk=alert.pk))
    notice = chat.Notice(view, settings.AILAB_PUBLIC_URL)
    try:
        with requests.post(
            settings.AILAB_WEBHOOK_URL,
            json=chat.body_for(settings.AILAB_WEBHOOK_URL, notice),
            headers={
                "Idempotency-Key": f"ailab-alert-{alert.pk}-{alert.created_at.timestamp():.0f}"
            },
            timeout=_CALL_SECONDS,
            allow_redirects=False,
            stream=True,
        ) as answer:
            fault = "" if answer.status_code < 300 else f"it answers {answer.status_code}"
    except (requests.RequestException, ValueError) as error:
        # Its message would hold the address, which is often a secret.
        fault = type(error).__name__
    if fault:
        logger.warning("alert=%s was not taken by the webhook: %s", alert.pk, fault)
    return not fault
