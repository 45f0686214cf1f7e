import json

import pytest

from benchmark.curation import batch_groups
from benchmark.db import raw_sql
from benchmark.models import (
    Attempt,
    Batch,
    BatchLabel,
    Change,
    Job,
    LogChunk,
    Samples,
    Series,
    Submission,
)
from tests.rig.api import latency


def test_what_goes_is_what_was_said_and_nothing_else(api, run, medians):
    kept = run(1)
    gone = run(2, name="wrong", user_identifier="bad", labels={"a": "1"})
    run(3, user_identifier="bad")
    said = api.get("run?user_identifier=bad")["contents"]
    assert said == {"jobs": 2, "results": 4, "logs": 2, "artifacts": 0, "alerts": 0}
    assert api.post("run/delete", {"user_identifier": "bad"}) == said

    assert medians("hidden=include") == [1]
    assert [job.pk for job in Job.objects.all()] == [kept]
    counts = [model.objects.count() for model in (Attempt, LogChunk, Batch, Samples, BatchLabel)]
    assert counts == [1, 1, 1, 2, 0]
    assert set(Series.objects.values_list("net_name", flat=True)) == {"tiny"}
    for name in ("user_identifier=bad", f"job={gone}"):
        assert "was deleted by user on" in api.get(f"run?{name}", status=404)["error"]


def test_a_job_that_may_still_store_results_is_not_deleted(api):
    api.report()
    job = api.new_job()
    assert "has not ended" in api.post("run/delete", {"job": job}, status=409)["error"]
    attempt = api.take()
    api.post(f"jobs/{job}/cancel")
    api.post("run/delete", {"job": job}, status=409)
    api.finish(attempt, "KILLED")
    api.post("run/delete", {"job": job})
    api.store(latency(1), attempt=attempt, who="agent", status=409)


@pytest.mark.parametrize("model", [Job, Submission])
def test_the_admins_deletion_is_told_beforehand_and_recorded(run, medians, admin_client, model):
    run(1)
    run(2, name="wrong", user_identifier="bad")
    path = f"/admin/benchmark/{model._meta.model_name}/"
    form = {"action": "delete_selected", "_selected_action": model.objects.latest("pk").pk}
    assert "2 results" in admin_client.post(path, form).text
    assert medians() == [1, 2]

    admin_client.post(path, form | {"post": "yes"})
    assert medians() == [1]
    assert model.objects.count() == 1
    assert set(Series.objects.values_list("net_name", flat=True)) == {"tiny"}
    assert set(Change.objects.values_list("user_identifier", "user")) == {("bad", "admin")}


def test_the_admin_deletes_an_imports_batch_but_not_a_jobs(api, run, medians, admin_client):
    job = run(1)
    api.store(latency(2), user_identifier="log")
    api.store(latency(3), user_identifier="log")
    of_job, imported, _ = Batch.objects.order_by("pk")
    refused = admin_client.post(f"/admin/benchmark/batch/{of_job.pk}/delete/", {"post": "yes"})
    assert f"Job {job}, which measured it" in refused.text
    admin_client.post(f"/admin/benchmark/batch/{imported.pk}/delete/", {"post": "yes"})
    assert medians() == [1, 3]
    assert Change.objects.get().user == "admin"


def test_the_admin_does_not_delete_a_running_job(api, admin_client):
    api.report()
    job = api.new_job()
    api.take()
    answer = admin_client.post(f"/admin/benchmark/job/{job}/delete/", {"post": "yes"})
    assert f"Job {job}, which is running" in answer.text
    assert Job.objects.get().status == "CLAIMED"


def test_a_deleted_import_can_be_imported_again(api, medians):
    api.store(latency(1), user_identifier="log")
    api.post("run/delete", {"user_identifier": "log"})
    assert not api.store(latency(1), user_identifier="log")["duplicate"]
    assert medians("user_identifier=log") == [1]


def test_a_deletion_that_was_cut_short_is_finished_by_the_next(api, medians, monkeypatch):
    for value in (1, 2, 3):
        api.store(latency(value), user_identifier="log")
    monkeypatch.setattr(batch_groups, "_RESULTS", 1)
    delete_batches = raw_sql.delete_batches

    def fail_after_one(batches):
        if Batch.objects.count() < 3:
            raise KeyboardInterrupt
        delete_batches(batches)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(raw_sql, "delete_batches", fail_after_one)
        api.post("run/delete", {"user_identifier": "log"})
    assert medians() == [2, 3]
    assert api.post("run/delete", {"user_identifier": "log"})["results"] == 2
    assert medians() == []


def test_of_a_shared_identifier_a_user_deletes_what_they_sent(api, medians):
    row = {
        "normal": {"type": "NET", "metric": "latency", "user": "ada", "user_identifier": "7"},
        "normvector": {"values": [1]},
    }
    body = {"logs": json.dumps([{"message": json.dumps(row)}])}
    api.post("/benchmark/store-result", body)
    api.store(latency(2), user_identifier="7", who="agent")
    assert api.get("run?user_identifier=7")["contents"]["results"] == 1
    api.post("run/delete", {"user_identifier": "7"})
    assert medians() == [2]


@pytest.mark.parametrize("asked", [{}, {"job": 1, "user_identifier": "s1"}])
def test_a_deletion_names_one_run(api, run, asked):
    run()
    assert "either" in api.post("run/delete", asked, status=400)["error"]
