"""A declared direction reaches stored results and alerts, and none is guessed."""

import pytest

from benchmark.core.results.batch import Batch
from benchmark.history import scan
from benchmark.models import Alert, Job, Series
from tests.rig.api import plan

LEVELS = (0.90, 0.91, 0.89, 0.90, 0.92)


def run(api, value, **declared):
    api.new_job(plan(build=value))
    attempt = api.take()
    result = {
        "identifier": "t",
        "net_name": "tiny",
        "metric": "hit_ratio",
        "values": [value],
        **declared,
    }
    api.store(result, attempt=attempt, who="agent")
    api.finish(attempt)
    scan.scan_new_results()


@pytest.fixture
def past(api):
    api.report()
    for value in LEVELS:
        run(api, value)


@pytest.mark.parametrize(("better", "worse"), [("higher", True), ("lower", False)])
def test_a_declaration_holds_for_the_series_past_and_its_confirmation(api, past, better, worse):
    run(api, 0.5, better=better)
    assert Series.objects.count() == 1
    assert {result["better"] for result in api.results()} == {better}
    alert = Alert.objects.get()
    assert alert.worse is worse
    compared = Job.objects.get(pk=alert.confirmation_id).plan
    for side in ("control", "cells"):
        assert compared[side][0]["test"]["metrics"] == {"hit_ratio": {"better": better}}


def test_a_metric_with_no_direction_raises_no_alert_and_its_page_says_what_to_do(api, past):
    run(api, 0.5)
    assert not Alert.objects.exists()
    page = f"/benchmark/results/{api.results()[0]['id']}"
    assert "metrics: {hit_ratio: {better: higher}}" in api.call("GET", page).text

    run(api, 0.5, better="higher")
    assert "raises no alerts" not in api.call("GET", page).text


def test_a_later_declaration_corrects_an_earlier_one_and_silence_does_not(api):
    for value, better in enumerate(["lower", "higher", ""]):
        api.store({"metric": "hit_ratio", "values": [value], "better": better})
    assert Series.objects.get().better == "higher"


def test_a_batch_that_the_first_release_stored_is_known_again():
    assert "better" not in Batch(results=[{"metric": "latency", "values": [1]}]).content()
