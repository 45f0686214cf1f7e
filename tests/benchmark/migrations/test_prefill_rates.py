"""The first release stored each of llama-bench's rates as `tokens_per_second`."""

import hashlib
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.db import connection

from benchmark.models import Alert, Job, Series
from benchmark.parsers import parse
from tests.rig import first_release
from tests.rig.api import Api, plan

pytestmark = pytest.mark.django_db(transaction=True)

DECODING = "tokens_per_second"
PREFILL = "prefill_tokens_per_second"
LLAMA = {"framework": "llama.cpp"}
TESTS = ("pp16", "tg8 @ d4", "pp16+tg8")


@pytest.fixture
def old():
    with connection.constraint_checks_disabled():
        yield SimpleNamespace(**first_release.make_tables())
    call_command("migrate", verbosity=0)


def store(old, value, test, params=None, job=None, conditions=LLAMA):
    text = json.dumps(params, sort_keys=True) if params else ""
    names = ["", "", "", "box", "", test, "tiny", text, "net", "NET", "", DECODING, "1/s"]
    series, _ = old.Series.objects.get_or_create(
        digest=hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32],
        defaults={"net_name": "tiny", "identifier": test, "params": params or {}, "device": "box"}
        | {"scope": "net", "type": "NET", "metric": DECODING, "unit": "1/s"},
    )
    batch = old.Batch.objects.create(
        key=f"{test} {value}", time=datetime.now(UTC), job=job, conditions=conditions
    )
    return old.Result.objects.create(batch=batch, series=series, scope="net", mean=value)


def run(client, value):
    rows = [f"| tiny | {test} | {value} ± 0.1 |\n" for test in TESTS]
    parsed = parse("| model | test | t/s |\n" + "".join(rows))
    results = [result.model_dump(mode="json") for result in parsed.measurements]
    Api(client).store(*results, who=f"user-{value}", device="box", conditions=LLAMA)


def histories():
    found = []
    for series in Series.objects.filter(unit="1/s").order_by("identifier"):
        means = list(series.results.order_by("pk").values_list("mean", flat=True))
        found.append((series.identifier, series.metric, means))
    return found


def test_each_history_goes_on_under_its_own_metric(old, client):
    for test in TESTS:
        store(old, 1, test)
    call_command("migrate", verbosity=0)
    run(client, 2)
    # As a spool or an --out folder of the first release holds them.
    spooled = [
        {"identifier": test, "net_name": "tiny", "metric": DECODING, "unit": "1/s", "values": [3]}
        for test in TESTS
    ]
    Api(client).store(*spooled, who="user-spool", device="box", conditions=LLAMA)
    assert histories() == [
        ("pp16", PREFILL, [1, 2, 3]),
        ("pp16+tg8", "combined_tokens_per_second", [1, 2, 3]),
        ("tg8 @ d4", DECODING, [1, 2, 3]),
    ]
    # The time to the first token is new, and joins the renamed rate as one test's.
    keys = Series.objects.filter(identifier="pp16").values_list("work_key", flat=True)
    assert (len(keys), len(set(keys))) == (2, 1)


def test_one_length_from_a_spec_and_from_a_matrix_is_one_history(old):
    first = store(old, 1, "t/pp16")
    newest = store(old, 2, "t/pp16", {"prompt_tokens": 16})
    old.Alert.objects.create(series=first.series, result=first, title=f"{DECODING} fell")
    store(old, 3, "pp16", conditions={})
    call_command("migrate", verbosity=0)
    assert histories() == [("pp16", DECODING, [3]), ("t/pp16", PREFILL, [1, 2])]
    alert = Alert.objects.get()
    assert (alert.series_id, alert.title) == (newest.series_id, f"{PREFILL} fell")


def test_a_verdict_and_a_confirmation_follow_their_series(old):
    cells = plan()["cells"]
    cells[0]["test"]["primary_metric"] = DECODING
    submission = old.Submission.objects.create(user_identifier="a")
    outcome = {"comparisons": [{"identifier": "t/pp16", "metric": DECODING, "params": {}}]}
    job = old.Job.objects.create(
        submission=submission, plan={"cells": cells}, outcome=outcome, time_limit=1
    )
    result = store(old, 1, "t/pp16", job=job)
    old.Alert.objects.create(series=result.series, result=result, confirmation=job)
    call_command("migrate", verbosity=0)
    job = Job.objects.get()
    series = Series.objects.get()
    assert job.outcome["comparisons"] == [
        {"identifier": "t/pp16", "metric": series.metric, "params": {"prompt_tokens": 16}}
    ]
    assert job.plan["cells"][0]["test"]["primary_metric"] == series.metric == PREFILL
