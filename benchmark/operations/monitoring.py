"""The lab's state for Prometheus. It is read from the database at each scrape, so every node gives the same figures."""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db import connection
from django.utils import timezone
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from benchmark.core.status import Status
from benchmark.jobs import fleet, queue
from benchmark.models import Attempt, Job

_RECENT = timedelta(minutes=5)
_MOST_WAITS = 1000
_DEVICE_STATES = (
    "idle",
    "busy",
    "checking",
    "offline",
    "unauthorized",
    "quarantined",
    "maintenance",
)


class LabCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _lines()
        yield _waits()
        yield from _attempts()
        yield _devices()


def _lines() -> Iterator[Metric]:
    depth = GaugeMetricFamily(
        "ailab_queue_depth", "Jobs that wait for a device", labels=["queue", "kind"]
    )
    oldest = GaugeMetricFamily(
        "ailab_queue_oldest_seconds",
        "Age of the oldest waiting job, or 0",
        labels=["queue", "kind"],
    )
    # Left to choose, SQLite reads every waiting job's row and sorts them, which takes ten times as long.
    table = (
        "benchmark_job INDEXED BY job_line" if connection.vendor == "sqlite" else "benchmark_job"
    )
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT queue, kind, COUNT(*), MIN(id) FROM {table} WHERE status = 'QUEUE' GROUP BY 1, 2"
        )
        lines = {(name, kind): (count, first) for name, kind, count, first in cursor.fetchall()}
    since = dict(
        Job.objects.filter(pk__in=[first for _, first in lines.values()]).values_list(
            "pk", "queued_at"
        )
    )
    now = timezone.now()
    for line in sorted(lines.keys() | fleet.listed().values_list("queue", "kind").distinct()):
        count, first = lines.get(line, (0, None))
        depth.add_metric(line, count)
        oldest.add_metric(line, (now - since.get(first, now)).total_seconds())
    yield depth
    yield oldest


def _waits() -> Metric:
    family = GaugeMetricFamily(
        "ailab_queue_wait_seconds",
        "From submission to first claim, for jobs claimed in the last 5 minutes",
        labels=["percentile"],
    )
    latest = Attempt.objects.order_by("-pk").values_list("number", "claimed_at", "job__queued_at")[
        :_MOST_WAITS
    ]
    start = timezone.now() - _RECENT
    waits = sorted(
        claimed - queued for number, claimed, queued in latest if number == 1 and claimed > start
    )
    for percentile in (50, 90, 99) if waits else ():
        family.add_metric(
            [str(percentile)], waits[math.ceil(len(waits) * percentile / 100) - 1].total_seconds()
        )
    return family


def _attempts() -> Iterator[Metric]:
    yield GaugeMetricFamily(
        "ailab_attempts_live", "Attempts that hold a device", queue.live_attempts().count()
    )
    retries = Attempt.objects.filter(number__gt=1).count()
    yield CounterMetricFamily(
        "ailab_retries", "Attempts made because the lab failed the one before", retries
    )
    ended = GaugeMetricFamily(
        "ailab_attempts_ended", "Attempts that ended in the last 5 minutes", labels=["status"]
    )
    counts = Counter(
        Attempt.objects.filter(ended_at__gt=timezone.now() - _RECENT).values_list(
            "status", flat=True
        )
    )
    for status in Status:
        if status.is_final:
            ended.add_metric([status.value], counts[status.value])
    yield ended


def _devices() -> Metric:
    family = GaugeMetricFamily(
        "ailab_devices", "Devices by state", labels=["queue", "kind", "state"]
    )
    devices = fleet.with_status(fleet.listed().defer("facts", "readings"))
    counts = Counter((device.queue, device.kind, state) for device, state, _ in devices)
    # A state that no device is in reads 0, so that a rule such as "none is idle" has a series to test.
    usual = {(name, kind, state) for name, kind, _ in counts for state in _DEVICE_STATES}
    for labels in sorted(usual | counts.keys()):
        family.add_metric(labels, counts[labels])
    return family
