"""Alerts and noise reports."""

from django.http import HttpResponse
from pydantic import Field
from rest_framework.request import Request

from benchmark.accounts.access import Actor
from benchmark.api.endpoint import Endpoint, answer, documented
from benchmark.core.fields import Count, Message
from benchmark.core.protocol.client_messages import AlertList, AlertView
from benchmark.core.verdicts.noise import NoiseReport
from benchmark.history import alerts, calibration
from benchmark.jobs import queries
from benchmark.models import Alert, Role


class _AlertFilters(Message):
    all: bool = Field(False, description="Also those that were acknowledged or dismissed")
    limit: int = Field(100, ge=1, le=5000)
    cursor: Count = 0


class Alerts(Endpoint):
    @documented("list_alerts", AlertList, query=_AlertFilters)
    def get(self, request: Request) -> HttpResponse:
        """Open alerts, newest first."""
        asked = self.parameters(_AlertFilters)
        rows = alerts.shown() if asked.all else alerts.open_alerts()
        if asked.cursor:
            rows = rows.filter(pk__lt=asked.cursor)
        # The row after the last shows whether there is another page.
        found = alerts.describe(rows.order_by("-pk")[: asked.limit + 1])
        page = found[: asked.limit]
        cursor = page[-1].id if len(found) > asked.limit else None
        return answer(AlertList(alerts=page, next=self.next_page(cursor)))


class AcknowledgeAlert(Endpoint):
    writers = (Role.USER,)

    @documented("acknowledge_alert", AlertView)
    def post(self, request: Request, alert: int) -> HttpResponse:
        """Say that someone has seen to an alert."""
        alerts.acknowledge(alert, Actor.of_token(self.token))
        return answer(alerts.describe(Alert.objects.filter(pk=alert))[0])


class RecordNoise(Endpoint):
    writers = (Role.USER,)

    @documented("record_noise", NoiseReport)
    def post(self, request: Request, job: int) -> HttpResponse:
        """File a finished comparison of one build with itself as its device's noise report."""
        return answer(calibration.record(queries.find_job(job)))
