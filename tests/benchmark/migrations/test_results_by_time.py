"""The migration that copies a batch's time, side and branch to its results, and keys the series."""

import sqlite3
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import connection

from benchmark.core.results.keys import branch_key
from benchmark.models import Result, Series
from tests.rig import first_release
from tests.rig.api import Api, latency
from tests.rig.paths import ROOT
from tests.stored.reading import get, unpack

# It is too long for an index of PostgreSQL, and does not compress.
LONG_BRANCH = "".join(chr(0x4E00 + n * 7919 % 20_000) for n in range(1000))
PARAMS = {"größe": 1.5, "batch": 4}


@pytest.mark.django_db(transaction=True)
def test_old_rows_get_what_ingest_gives_new_ones(client):
    with connection.constraint_checks_disabled():
        old = first_release.make_tables()
    names = {"net_name": "tiny", "identifier": "t", "params": PARAMS}
    origin = {"framework": "onnx", "group": "g", "device": "box"}
    series = old["Series"].objects.create(
        digest="old", scope="net", type="NET", metric="old", **names, **origin
    )
    batches = [("main", ""), (LONG_BRANCH, ""), ("", "control")]
    for day, (branch, side) in enumerate(batches, start=1):
        time = datetime(2026, 1, day, microsecond=day, tzinfo=UTC)
        batch = old["Batch"].objects.create(key=day, time=time, branch=branch, side=side)
        old["Result"].objects.create(batch=batch, series=series, scope="net", p50=day)
    call_command("migrate", verbosity=0)

    Api(client).store(latency(4, **names), branch=LONG_BRANCH, device_hash="another", **origin)
    results = list(Result.objects.order_by("pk"))
    assert [result.p50 for result in results] == [1, 2, 3, 4]
    for result in results:
        batch = result.batch
        assert (result.time, result.side) == (batch.time, batch.side)
        assert result.branch_key == batch.branch_key == branch_key(batch.branch)
    assert len({result.branch_key for result in results}) == 3
    assert len({series.work_key for series in Series.objects.all()}) == 1


def test_every_result_of_the_first_releases_lab_gets_its_batchs_time(own_lab):
    unpack(ROOT / "tests/stored/v1", own_lab.home)
    own_lab.start_server()
    get(own_lab, "/benchmark/visualize")

    with sqlite3.connect(own_lab.home / "ailab.sqlite3") as database:
        copied = database.execute(
            """SELECT DISTINCT (result.time, result.side) = (batch.time, batch.side)
            FROM benchmark_result result JOIN benchmark_batch batch ON batch.id = batch_id"""
        )
        assert copied.fetchall() == [(1,)]
        keyed = database.execute("SELECT DISTINCT work_key <> 0 FROM benchmark_series")
        assert keyed.fetchall() == [(1,)]
