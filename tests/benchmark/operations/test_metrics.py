from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from benchmark.models import Job
from tests.rig.api import device, plan


def scrape(api):
    families = text_string_to_metric_families(api.call("GET", "/metrics").text)
    return {
        (s.name, *(s.labels[key] for key in sorted(s.labels))): s.value
        for f in families
        for s in f.samples
    }


def test_metrics_tell_the_queue_the_devices_and_the_retries(api):
    odd = 'a "phone" \\ 手机'
    api.report(device("a"), device("b", kind=odd, state="quarantined"))
    api.submit(plan("one"), plan("two"), plan("three"), devices=["box"])
    Job.objects.update(queued_at=F("queued_at") - timedelta(seconds=1000))
    api.finish(api.take(), "FAILED")
    api.report(device("a"), device("b", kind=odd, state="quarantined"))
    api.take()

    metrics = scrape(api)
    assert metrics["ailab_queue_depth", "box", "default"] == 2
    assert (
        metrics["ailab_queue_depth", odd, "default"]
        == metrics["ailab_queue_oldest_seconds", odd, "default"]
        == 0
    )
    assert metrics["ailab_queue_oldest_seconds", "box", "default"] == pytest.approx(1030, abs=30)
    assert metrics["ailab_queue_wait_seconds", "99"] == pytest.approx(1030, abs=30)
    assert metrics["ailab_devices", "box", "default", "busy"] == 1
    assert metrics["ailab_devices", "box", "default", "idle"] == 0
    assert metrics["ailab_devices", odd, "default", "quarantined"] == 1
    assert metrics[("ailab_retries_total",)] == metrics[("ailab_attempts_live",)] == 1
    assert (metrics["ailab_attempts_ended", "FAILED"], metrics["ailab_attempts_ended", "DONE"]) == (
        1,
        0,
    )


def test_metrics_follow_the_rule_for_reading(api, settings):
    api.call("GET", "/metrics", who=None, HTTP_HOST="localhost")
    settings.AILAB_PUBLIC_URL = "http://lab.example.com"
    api.call("GET", "/metrics", who=None, HTTP_HOST="localhost", status=401)
    assert scrape(api)[("ailab_retries_total",)] == 0


def test_a_scrape_makes_as_many_queries_for_many_kinds_as_for_one(api):
    def queries(kinds):
        api.report(*(device(str(n), f"kind-{n}") for n in range(kinds)))
        api.submit(devices=["kind-*"])
        with CaptureQueriesContext(connection) as made:
            scrape(api)
        return len(made)

    assert queries(1) == queries(20)
