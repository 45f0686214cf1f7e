import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import F
from django.utils import timezone

from benchmark.db.locks import lab_lock
from benchmark.models import Alert, Attempt, Batch, Job, Result, SignInFailure, StoredFile
from benchmark.operations import protected_jobs, retention
from benchmark.storage import StorageUnavailable, files, store
from tests.rig.api import latency, plan


def pass_days(days):
    for model, name in [
        (StoredFile, "wanted_at"),
        (Job, "ended_at"),
        (Attempt, "ended_at"),
        (Batch, "time"),
        (Result, "time"),
    ]:
        model.objects.update(**{name: F(name) - timedelta(days=days)})


@pytest.fixture
def kept(own_storage, settings):
    """Sweep after so many days, and give the contents of the files that are left."""
    settings.AILAB_KEEP_LOGS = timedelta(days=180)
    settings.AILAB_KEEP_ARTIFACTS = timedelta(days=90)
    settings.AILAB_KEEP_FILES = timedelta(days=30)

    def kept(days):
        pass_days(days)
        retention.sweep()
        on_disk = list(own_storage.glob("*/*"))
        assert {path.name for path in on_disk} == set(
            StoredFile.objects.values_list("pk", flat=True)
        )
        return {path.read_text() for path in on_disk}

    return kept


def submit_build(api, build, **fields):
    api.report()
    return api.new_job(
        plan(input_files={"x": {"filename": "x", "sha256": api.upload(build.encode())}}), **fields
    )


def run_build(api, build, *results, **fields):
    job, attempt = submit_build(api, build, **fields), api.take()
    if results:
        api.store(*results, attempt=attempt, who="agent")
    api.finish(attempt)
    return job


def test_a_file_stays_while_anything_needs_it(api, kept):
    api.upload(b"unused")
    run_build(api, "finished")
    submit_build(api, "running")
    api.take()
    submit_build(api, "queued")
    api.store(latency(1), graph=api.upload(b"graph"))
    assert kept(29) == {"unused", "finished", "running", "queued", "graph"}
    assert kept(2) == kept(5000) == {"running", "queued", "graph"}


def test_a_builds_days_count_from_the_end_of_its_last_job(api, kept):
    submit_build(api, "build")
    pass_days(100)
    api.finish(api.take())
    assert kept(29) == {"build"}
    assert kept(2) == set()


def test_a_file_that_a_client_was_told_is_there_stays(api, kept):
    asked, sent_again = api.upload(b"asked about"), api.upload(b"sent again")
    pass_days(100)
    assert api.post("files/missing", {"hashes": [asked]}) == {"hashes": []}
    api.upload(b"sent again")
    assert kept(0) == {"asked about", "sent again"}
    assert kept(31) == set()
    assert api.post("files/missing", {"hashes": [sent_again]}) == {"hashes": [sent_again]}


def test_a_history_keeps_the_latest_builds_of_each_branch_for_half_a_year(api, kept, monkeypatch):
    monkeypatch.setattr(protected_jobs, "JOBS_PER_HISTORY", 2)
    run_build(api, "release", latency(1), branch="release")
    for build in "abc":
        run_build(api, build, latency(1))
    api.store(latency(1), device="box", device_hash="a")
    assert kept(179) == {"release", "b", "c"}
    assert kept(2) == set()
    assert Result.objects.count() == 5


def test_an_alert_keeps_its_builds_unless_it_was_dismissed(api, kept):
    jobs = {f"{link}_id": run_build(api, link) for link in ("job", "earlier_job", "confirmation")}
    Alert.objects.create(kind="change", cause="code", **jobs)
    Alert.objects.create(kind="silent")
    Alert.objects.create(kind="change", cause="dismissed", job_id=run_build(api, "dismissed"))
    assert kept(5000) == {"job", "earlier_job", "confirmation"}


def test_logs_and_artifacts_go_each_in_their_time(api, kept):
    api.report()
    job, attempt = api.new_job(), api.take()
    artifacts = [{"name": "trace", "sha256": api.upload(b"trace")}]
    api.update(
        attempt, logs=[{"sequence": n, "text": "line\n"} for n in range(2)], artifacts=artifacts
    )
    assert kept(1000) == {"trace"}
    api.finish(attempt)
    assert kept(89) == {"trace"}
    assert kept(2) == set() and api.job(job)["artifacts"] == []
    assert api.get(f"jobs/{job}/log")["text"] == "line\nline\n"
    kept(90)
    note = api.get(f"jobs/{job}/log")
    assert note["text"].startswith("[ailab] This log was removed on") and note["complete"]
    kept(90)
    assert api.get(f"jobs/{job}/log") == note


def test_forever_removes_nothing_but_what_has_expired(api, kept, settings):
    settings.AILAB_KEEP_LOGS = settings.AILAB_KEEP_ARTIFACTS = settings.AILAB_KEEP_FILES = None
    api.upload(b"unused")
    for key, days in {"old": -1, "new": 1}.items():
        Session.objects.create(session_key=key, expire_date=timezone.now() + timedelta(days=days))
        SignInFailure.objects.create(address=key, time=timezone.now() + timedelta(days=days))
    assert kept(5000) == {"unused"}
    assert Session.objects.get().pk == SignInFailure.objects.get().address == "new"


def test_nothing_goes_while_a_backup_is_made(api, kept):
    api.upload(b"unused")
    with lab_lock("retention"):
        assert kept(100) == {"unused"}
    assert kept(0) == set()


def test_a_removal_that_failed_is_finished_later_unless_the_file_is_back(api, kept, monkeypatch):
    def away(name):
        raise StorageUnavailable("The bucket is away.")

    gone = api.upload(b"gone")
    api.upload(b"back")
    with monkeypatch.context() as patch, pytest.raises(StorageUnavailable):
        patch.setattr(store(), "remove", away)
        kept(100)
    assert files.missing([gone]) == [gone]
    api.upload(b"back")
    assert kept(0) == {"back"}


@pytest.mark.django_db(transaction=True)
def test_a_file_that_is_uploaded_while_it_is_being_removed_is_there_afterwards(kept, monkeypatch):
    files.receive([b"weights"])
    remove, under_way, uploads = store().remove, threading.Event(), []

    def upload():
        def note_the_wait(execute, sql, *arguments):
            # The statement that has to wait: any write on SQLite, and that on the locked row on
            # PostgreSQL.
            if connection.vendor == "sqlite" or "discardedfile" in sql:
                under_way.set()
            return execute(sql, *arguments)

        try:
            with connection.execute_wrapper(note_the_wait):
                files.receive([b"weights"])
        finally:
            under_way.set()
            connection.close()

    def remove_late(name):
        uploads.append(pool.submit(upload))
        assert under_way.wait(60)
        remove(name)

    monkeypatch.setattr(store(), "remove", remove_late)
    with ThreadPoolExecutor(1) as pool:
        pass_days(100)
        retention.sweep()
        uploads[0].result()
    assert kept(0) == {"weights"}


def test_by_default_nothing_is_ever_removed(api, own_storage):
    api.upload(b"unused")
    run_build(api, "build", latency(1, 2, scope="operator", type="Conv"))
    pass_days(10_000)
    retention.sweep()
    assert retention.Ages.of_settings() == retention.Ages()
    assert StoredFile.objects.count() == 2
    assert api.results()[0]["values"] == [1, 2]


def test_old_operators_lose_their_samples_unless_an_alert_rests_on_them(api, own_storage):
    results = latency(1, 2), latency(3, 4, scope="operator", type="Conv")
    plain, alerted, before = (run_build(api, build, *results) for build in "abc")
    Alert.objects.create(kind="change", cause="code", job_id=alerted, earlier_job_id=before)
    pass_days(100)
    recent = run_build(api, "d", *results)
    ages = retention.Ages(samples=timedelta(days=90))
    assert retention.prune(ages, dry_run=True) == retention.prune(ages, dry_run=False)
    assert retention.prune(ages, dry_run=False) == retention.Pruned()

    thinned = [result for result in api.results() if not result["values"]]
    assert [(result["job"], result["type"], result["p50"]) for result in thinned] == [
        (plain, "Conv", 3.5)
    ]
    assert len(api.results(f"job={recent}")) == 2
    number = thinned[0]["id"]
    for page in (f"results/{number}", f"results/{number}/operators", f"results/{number}/graph"):
        api.call("GET", f"/benchmark/{page}")
    api.call("GET", "/benchmark/visualize?scope=operator&chart=samples")
    api.call("GET", "/benchmark/compare?control=s1&treatment=s4")


def test_a_dry_run_counts_the_files_of_the_artifacts_that_would_go(api, own_storage):
    submit_build(api, "build")
    attempt = api.take()
    api.update(attempt, artifacts=[{"name": "out", "sha256": api.upload(b"out")}])
    api.finish(attempt)
    pass_days(10)
    ages = retention.Ages(artifacts=timedelta(days=1), files=timedelta(days=1))
    for dry_run in (True, False):
        assert retention.prune(ages, dry_run) == retention.Pruned(artifacts=1, files=2)
