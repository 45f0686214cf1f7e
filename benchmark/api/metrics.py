"""What Prometheus scrapes."""

from django.http import HttpResponse
from prometheus_client import generate_latest
from rest_framework.request import Request

from benchmark.api.endpoint import Endpoint
from benchmark.operations.monitoring import LabCollector


class Metrics(Endpoint):
    schema = None

    def get(self, request: Request) -> HttpResponse:
        text = generate_latest(LabCollector())
        return HttpResponse(text, content_type="text/plain; version=0.0.4; charset=utf-8")
