"""Sizes just past those at which a database refuses a statement. tests/limits has the full ones."""

import sqlite3

import pytest
from django.db import OperationalError, connection, transaction

from benchmark import models
from benchmark.db import outages
from benchmark.jobs import reruns
from tests.rig.api import latency

MANY = 1100


@pytest.fixture(autouse=True)
def fewest_variables(db):
    """The limit depends on how SQLite was built, and this is the lowest that there is."""
    if connection.vendor != "sqlite":
        yield
        return
    connection.ensure_connection()
    usual = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
    yield
    connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, usual)


def operators(count):
    return [latency(n + 1, scope="operator", type=f"op{n}", op_type="Add") for n in range(count)]


def test_an_answer_may_have_over_a_thousand_series(api, client):
    api.store(latency(9), *operators(MANY), user_identifier="big")
    results = api.results("limit=5000")
    assert [result["values"] for result in results[1:]] == [[n + 1] for n in range(MANY)]
    for page in (
        "visualize?user_identifier=big&scope=operator",
        f"results/{results[0]['id']}/graph",
    ):
        assert f"op{MANY - 1}" in api.call("GET", f"/benchmark/{page}").text
    download = api.call("GET", "/benchmark/visualize.csv?scope=all").getvalue()
    assert len(download.splitlines()) == MANY + 2


def test_an_answer_may_have_over_a_thousand_batches(api):
    api.store(latency(9))
    first = models.Result.objects.get()
    batches = models.Batch.objects.bulk_create(
        models.Batch(key=n, time=first.batch.time) for n in range(MANY)
    )
    models.Result.objects.bulk_create(
        models.Result(batch=batch, series=first.series, scope="net", time=batch.time)
        for batch in batches
    )
    assert len(api.results("limit=5000")) == MANY + 1
    assert len(api.get("results?limit=5000&sort=time")["results"]) == MANY + 1


def test_a_filter_may_match_over_a_thousand_sets_of_parameters(api):
    api.store(*(latency(n, params={"size": n, "name": 'é"'}) for n in range(MANY)))
    assert len(api.results("limit=5000&where=params.size>=50")) == MANY - 50


def test_a_second_attempt_replaces_over_a_thousand_results(api):
    api.report()
    api.submit()
    first = api.take()
    api.store(*operators(MANY), attempt=first, who="agent")
    api.finish(first, "FAILED")
    api.report()
    api.store(latency(7), attempt=api.take(), who="agent")
    assert [result["values"] for result in api.results()] == [[7]]


def test_a_submission_of_over_a_thousand_jobs_is_listed_cancelled_and_run_again(api):
    api.report()
    plans = [
        {"cells": [{"model": {"name": f"m{n}"}, "test": {"commands": ["true"]}}]}
        for n in range(MANY)
    ]
    submission = api.submit(*plans, devices=["a"])
    assert len(submission["jobs"]) == MANY
    assert len(api.get(f"submissions/{submission['id']}/progress")["jobs"]) == MANY
    cancelled = api.post(f"submissions/{submission['id']}/cancel")["jobs"]
    assert [job["status"] for job in cancelled] == ["KILLED"] * MANY
    assert len(reruns.run_again(models.Job.objects.all(), "user", "again")) == MANY


def test_a_statement_that_is_too_large_is_no_outage():
    columns = ", ".join(["1"] * 40_000)
    with (
        pytest.raises(OperationalError) as refusal,
        transaction.atomic(),
        connection.cursor() as cursor,
    ):
        cursor.execute(f"SELECT {columns}")
    assert not outages.is_outage(refusal.value)
