"""The lab's state for Prometheus.

It is read from the database at each scrape, so every node gives the same figures.
"""

import math
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import connection
from django.utils import timezone
from prometheus_client.metrics_core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from benchmark.core.status import Status
from benchmark.db import fetch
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


class _Backlog(NamedTuple):
    jobs: int
    since: datetime


class LabCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _queues()
        yield _waits()
        yield from _attempts()
        yield _devices()


def _queues() -> Iterator[Metric]:
    depth = GaugeMetricFamily(
        "ailab_queue_depth", "Jobs that wait for a device", labels=["queue", "kind"]
    )
    oldest = GaugeMetricFamily(
        "ailab_queue_oldest_seconds",
        "Age of the oldest waiting job, or 0",
        labels=["queue", "kind"],
    )
    backlogs = _backlogs()
    now = timezone.now()
    lines_with_devices = fleet.listed().values_list("queue", "kind").distinct()
    for line in sorted({*backlogs, *lines_with_devices}):
        backlog = backlogs.get(line, _Backlog(jobs=0, since=now))
        depth.add_metric(line, backlog.jobs)
        oldest.add_metric(line, (now - backlog.since).total_seconds())
    yield depth
    yield oldest


def _backlogs() -> dict[tuple[str, str], _Backlog]:
    """By queue and kind, for those that have waiting jobs."""
    table = "benchmark_job"
    if connection.vendor == "sqlite":
        # Left to choose, it reads every waiting job's row and sorts them: ten times as slow.
        table += " INDEXED BY job_line"
    sql = f"SELECT queue, kind, COUNT(*), MIN(id) FROM {table} WHERE status = 'QUEUE' GROUP BY 1, 2"
    rows = fetch.rows(sql, [])

    oldest_jobs = Job.objects.filter(pk__in=[oldest_id for *_, oldest_id in rows])
    queued_at = dict(oldest_jobs.values_list("pk", "queued_at"))
    backlogs = {}
    for queue_name, kind, count, oldest_id in rows:
        # The job may have been deleted between the two queries.
        since = queued_at.get(oldest_id, timezone.now())
        backlogs[queue_name, kind] = _Backlog(count, since)
    return backlogs


def _waits() -> Metric:
    family = GaugeMetricFamily(
        "ailab_queue_wait_seconds",
        "From submission to first claim, for jobs claimed in the last 5 minutes",
        labels=["percentile"],
    )
    latest = Attempt.objects.order_by("-pk").values_list("number", "claimed_at", "job__queued_at")
    start = timezone.now() - _RECENT
    waits = []
    for number, claimed_at, queued_at in latest[:_MOST_WAITS]:
        if number == 1 and claimed_at > start:
            waits.append((claimed_at - queued_at).total_seconds())
    if not waits:
        return family
    waits.sort()
    for percentile in (50, 90, 99):
        rank = math.ceil(len(waits) * percentile / 100)
        family.add_metric([str(percentile)], waits[rank - 1])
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
    recently_ended = Attempt.objects.filter(ended_at__gt=timezone.now() - _RECENT)
    counts = Counter(recently_ended.values_list("status", flat=True))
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
    # A state that no device is in reads 0, so that a rule such as "none is idle" has a series.
    lines = {(queue_name, kind) for queue_name, kind, _ in counts}
    for queue_name, kind in lines:
        for state in _DEVICE_STATES:
            counts.setdefault((queue_name, kind, state), 0)
    for labels, count in sorted(counts.items()):
        family.add_metric(labels, count)
    return family
