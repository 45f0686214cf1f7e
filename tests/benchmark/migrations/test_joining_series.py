"""The migration that takes the model's hash out of a series, on rows of the first release."""

import hashlib
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connection

from benchmark.models import Alert, Batch, Job, Samples, Series
from benchmark.operations.backup.restoring import restore_archive
from benchmark.operations.backup.writing import write_archive
from tests.rig import first_release
from tests.rig.api import Api, latency, plan

pytestmark = pytest.mark.django_db(transaction=True)

TIME = datetime(2026, 1, 1, tzinfo=UTC)
PARAMS = {"größe": 1.0, "batch": 4, "huge": 1e16, "tiny": 1e-7, "on": True}


@pytest.fixture
def old():
    with connection.constraint_checks_disabled():
        yield SimpleNamespace(**first_release.make_tables())
    call_command("migrate", verbosity=0)


def store(old, value, model_hash, device="box", **batch):
    params = json.dumps(PARAMS, sort_keys=True)
    names = ["", "", model_hash, device, "", "t", "tiny", params, "net", "NET", "", "latency", "us"]
    series, _ = old.Series.objects.get_or_create(
        digest=hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32],
        defaults={
            "net_name": "tiny",
            "identifier": "t",
            "params": PARAMS,
            "scope": "net",
            "type": "NET",
        }
        | {"metric": "latency", "unit": "us", "model_hash": model_hash, "device": device},
    )
    row = old.Batch.objects.create(key=str(value), time=TIME, **batch)
    result = old.Result.objects.create(batch=row, series=series, scope="net", p50=value)
    old.Samples.objects.create(result=result, packed=Samples.pack([value]))
    return result


def new_job(old, commit, **fields):
    submission = old.Submission.objects.create(user_identifier=f"s{old.Job.objects.count()}")
    fields = {
        "name": "tiny",
        "kind": "box",
        "branch": "main",
        "plan": plan(),
        "time_limit": 1,
    } | fields
    return old.Job.objects.create(submission=submission, commit=commit, status="DONE", **fields)


@pytest.mark.parametrize("through_backup", [False, True])
def test_series_are_joined_with_every_result_sample_and_alert(
    old, client, tmp_path, through_backup
):
    results = [store(old, value, model) for value, model in enumerate(["a", "a", "b", "", "c"], 1)]
    store(old, 6, "a", device="phone")
    for result in (results[1], results[2]):
        old.Alert.objects.create(kind="change", cause="code", series=result.series, result=result)
    if through_backup:
        with (tmp_path / "lab.zip").open("wb") as file:
            write_archive(file)
        first_release.make_tables()
        restore_archive(tmp_path / "lab.zip")
    call_command("migrate", verbosity=0)

    api = Api(client)
    api.store(
        latency(7, identifier="t", net_name="tiny", params=PARAMS), device="box", model_hash="d"
    )
    joined = results[-1].series_id
    assert [result["values"] for result in api.results(f"series={joined}")] == [
        [1],
        [2],
        [3],
        [4],
        [5],
        [7],
    ]
    assert [result["p50"] for result in api.results("model_hash=a")] == [1, 2, 6]
    assert list(Batch.objects.order_by("pk").values_list("model_hash", flat=True)) == [
        *"aab",
        "",
        *"cad",
    ]
    assert Series.objects.count() == 2
    assert set(Alert.objects.values_list("series", "result__p50")) == {(joined, 2), (joined, 3)}


def test_controls_leave_their_treatments_commit(old):
    earlier, later = new_job(old, "good", commit_time=TIME), new_job(old, "bad")
    confirmation, compared, of_faipep = (new_job(old, "bad") for _ in range(3))
    first = store(old, 0, "a", job=later, commit="bad", branch="main")
    jobs = {"job": later, "earlier_job": earlier, "confirmation": confirmation}
    old.Alert.objects.create(kind="change", cause="code", series=first.series, result=first, **jobs)
    cases = {
        "confirmation": {"job": confirmation},
        "compared": {"job": compared},
        "faipep": {"job": of_faipep, "conditions": {"control_commit": "1234567"}},
        "imported": {"conditions": {"os": "Linux", "build": "6"}},
        "named by its sender": {},
    }
    for name, fields in cases.items():
        for side in ("control", "treatment"):
            origin = {"user_identifier": name, "commit": "bad", "branch": "main", "side": side}
            store(old, old.Batch.objects.count(), "a", **origin, **fields)
    call_command("migrate", verbosity=0)

    controls = Batch.objects.filter(side="control").order_by("pk")
    assert list(controls.values_list("commit", "branch", "commit_time")) == [
        ("good", "main", TIME),
        ("", "", None),
        ("1234567", "", None),
        ("", "", None),
        ("bad", "main", None),
    ]
    assert set(Batch.objects.exclude(side="control").values_list("commit", "branch")) == {
        ("bad", "main")
    }
    assert Job.objects.get(pk=confirmation.pk).plan["control_revision"]["commit"] == "good"
    assert Alert.objects.values_list("branch", "last_good_commit").get() == ("main", "good")


def test_a_watchs_latest_jobs_are_known_to_be_watched(old):
    last_done, failed, other = (
        new_job(old, "c1"),
        new_job(old, "c2"),
        new_job(old, "c2", branch="feature"),
    )
    old.Watch.objects.create(
        name="tiny", kind="box", branch="main", seconds=60, last_done=last_done
    )
    call_command("migrate", verbosity=0)
    periods = dict(Job.objects.values_list("pk", "expect_every"))
    assert periods == {last_done.pk: 60, failed.pk: 60, other.pk: None}
