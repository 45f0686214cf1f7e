"""A history of the first release goes on under params, and points of different work come apart."""

import hashlib
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connection

from benchmark.models import Alert, Series
from tests.rig import first_release
from tests.rig.api import Api, latency, plan

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def old():
    with connection.constraint_checks_disabled():
        yield SimpleNamespace(**first_release.make_tables())
    call_command("migrate", verbosity=0)


def store(old, value, params=None, side="", job=None, **conditions):
    """A whole-model result and an operator's, as the first release stored them."""
    batch = old.Batch.objects.create(
        key=str(value), time=datetime.now(UTC), side=side, job=job, conditions=conditions
    )
    for scope, name in (("operator", "conv"), ("net", "NET")):
        text = json.dumps(params, sort_keys=True) if params else ""
        names = ["", "", "", "box", "", "t", "tiny", text, scope, name, "", "latency", "us"]
        fields = {
            "net_name": "tiny",
            "identifier": "t",
            "params": params or {},
            "scope": scope,
            "type": name,
        }
        series, _ = old.Series.objects.get_or_create(
            digest=hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32],
            defaults=fields | {"metric": "latency", "unit": "us", "device": "box"},
        )
        result = old.Result.objects.create(batch=batch, series=series, scope=scope, p50=value)
    return result


def run(client, value, params, **conditions):
    names = {"identifier": "t", "net_name": "tiny", "params": params}
    results = [latency(value, scope="operator", type="conv", **names), latency(value, **names)]
    Api(client).store(*results, who=f"user-{value}", device="box", conditions=conditions)


def run_tokens(client, value, tokens, **settings):
    dimensions = {"batch": 1, "tokens": tokens}
    run(
        client,
        value,
        settings | dimensions,
        inputs=f"ids [1, {tokens}]",
        model_inputs="ids [batch, tokens]",
    )


def lines():
    """Each series' values and params, which must be the same for the model and its operator."""
    found = {"net": {}, "operator": {}}
    for series in Series.objects.all():
        values = tuple(series.results.order_by("pk").values_list("p50", flat=True))
        found[series.scope][values] = series.params
    assert found["net"] == found["operator"]
    return found["net"]


def test_runs_at_three_lengths_come_apart_and_each_goes_on(old, client):
    store(
        old, 1, inputs="ids [1, 1]", shape_note="Dynamic dimensions were taken as 1: batch, tokens."
    )
    alerted = store(old, 2, inputs="ids [1, 16]", settings="tokens=16")
    store(old, 3, inputs="ids [1, 128]", settings="tokens=128")
    store(old, 4, inputs="ids [1, 128]", settings="tokens=128")
    store(old, 5, inputs="ids [1, 128]", settings="iter=9 tokens=128")
    old.Alert.objects.create(kind="change", cause="code", series=alerted.series, result=alerted)
    call_command("migrate", verbosity=0)
    assert lines() == {(1,): {}, (2,): {"tokens": 16}, (3, 4, 5): {"tokens": 128}}
    assert Alert.objects.get().series.params == {"tokens": 16}

    for value, tokens in enumerate((128, 64, 16, 1, 128), start=6):
        run_tokens(client, value, tokens)
    assert lines() == {
        (1, 9): {"batch": 1, "tokens": 1},
        (2, 8): {"batch": 1, "tokens": 16},
        (7,): {"batch": 1, "tokens": 64},
        (3, 4, 5, 6, 10): {"batch": 1, "tokens": 128},
    }
    assert Series.objects.get(pk=alerted.series_id).params["tokens"] == 128


def test_shapes_that_a_spec_gave_come_apart_too(old, client):
    for value, tokens in enumerate((16, 16, 128), start=1):
        store(old, value, inputs=f"ids [1, {tokens}]")
    call_command("migrate", verbosity=0)
    assert lines() == {(1, 2): {"inputs": "ids [1, 16]"}, (3,): {}}

    run_tokens(client, 4, 16)
    run_tokens(client, 5, 128)
    assert lines() == {(1, 2, 4): {"batch": 1, "tokens": 16}, (3, 5): {"batch": 1, "tokens": 128}}


def test_other_settings_start_a_history_of_their_own_and_comparisons_keep_their_params(old, client):
    store(old, 1, inputs="ids [1, 1]")
    store(old, 2, inputs="ids [1, 1]", side="control", settings="threads=2")
    call_command("migrate", verbosity=0)
    run_tokens(client, 3, 1, threads=2)
    run_tokens(client, 4, 1)
    dimensions = {"batch": 1, "tokens": 1}
    assert lines() == {(1, 4): dimensions, (2,): {}, (3,): dimensions | {"threads": 2}}


def test_a_setting_joins_the_matrixs_series_of_its_value_and_a_late_spool_does_too(old, client):
    store(old, 1, params={"threads": 4})
    store(old, 2, settings="threads=4")
    call_command("migrate", verbosity=0)
    run(client, 3, {}, settings="iter=2 threads=4")
    run(client, 4, {"threads": 4})
    assert lines() == {(1, 2, 3, 4): {"threads": 4}}


def test_a_jobs_plan_tells_a_files_location_from_a_setting_of_the_work(old):
    for value, version in enumerate(("v1", "v2"), start=1):
        settings = {"data": "/sdcard/a", "version": version}
        asked = plan(
            commands=["run {data}"], files={"m": {"filename": "{version}.bin", "sha256": "0" * 64}}
        )
        asked["cells"][0]["settings"] = settings
        asked["cells"].insert(0, plan(identifier="other")["cells"][0] | {"settings": settings})
        submission = old.Submission.objects.create(user_identifier=version)
        job = old.Job.objects.create(submission=submission, plan=asked, time_limit=1, status="DONE")
        store(old, value, job=job, settings=f"data=/sdcard/a version={version}")
    call_command("migrate", verbosity=0)
    assert lines() == {(1, 2): {"data": "/sdcard/a"}}
