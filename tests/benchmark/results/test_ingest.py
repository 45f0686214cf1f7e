import json

import pytest

from benchmark.core import limits
from benchmark.models import Batch, Result, Series
from tests.rig.api import latency


def test_statistics_are_computed_from_the_samples_in_the_stored_unit(api):
    api.store(
        {"metric": "delay", "unit": "ms", "values": [0.16, 0.17, 0.15], "summary": {"p50": 0}}
    )
    (result,) = api.results()
    assert (result["metric"], result["unit"], result["num_runs"]) == ("latency", "us", 3)
    assert result["values"] == pytest.approx([160, 170, 150])
    assert [result[name] for name in ("p10", "p50", "stdev", "MAD")] == pytest.approx(
        [152, 160, 8.164966, 10]
    )


def test_every_bit_of_a_sample_is_kept(api):
    values = [0.1, 1 / 3, 2**53 + 2.0, -5e-324]
    api.store(latency(*values, metric="latency_change"))
    assert api.results()[0]["values"] == values


def test_what_a_tool_did_not_give_is_null(api):
    api.store({"metric": "latency", "unit": "furlong", "summary": {"mean": 4}})
    (result,) = api.results()
    assert (result["mean"], result["unit"]) == (4, "furlong")
    assert {result[name] for name in ("p50", "stdev", "num_runs", "values")} == {None}


@pytest.mark.parametrize("key", [{}, {"key": "k"}])
def test_a_batch_that_is_sent_twice_is_stored_once(api, key):
    first, again = api.store(latency(1), **key), api.store(latency(1), **key)
    assert (first["duplicate"], again["duplicate"], again["count"]) == (False, True, 1)
    assert first["result_url"] == again["result_url"]
    assert Result.objects.count() == 1


def test_one_users_key_does_not_hide_anothers_batch(api):
    api.store(latency(1), key="k")
    api.store(latency(2), key="k", who="user-2")
    assert [result["user"] for result in api.results()] == ["user", "user-2"]


def test_a_resent_batch_is_acknowledged_after_its_attempt_has_ended(api):
    api.report()
    api.new_job()
    attempt = api.take()
    api.store(latency(1), attempt=attempt, who="agent")
    api.finish(attempt)
    assert api.store(latency(1), attempt=attempt, who="agent")["duplicate"]


def test_an_attempts_results_are_filed_as_its_job_says(api):
    api.report()
    job = api.new_job(user_identifier="mine", commit="abc")
    api.store(
        latency(1),
        attempt=api.take(),
        who="agent",
        user_identifier="other",
        device="other",
        commit="other",
    )
    expected = {
        "job": job,
        "user": "user",
        "user_identifier": "mine",
        "device": "box",
        "commit": "abc",
    }
    assert api.results()[0].items() >= expected.items()


def test_batches_share_their_series(api):
    api.store(latency(1, params={"a": 1, "b": 2}))
    api.store(latency(2, params={"b": 2, "a": 1}))
    api.store(latency(3, params={"a": 2, "b": 2}))
    assert Series.objects.count() == 2


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (latency(1, float("nan"), type="x"), "results[1].values[1]: should be a finite number"),
        (latency(float("inf"), type="x"), "results[1].values[0]"),
        (latency("fast", type="x"), "results[1].values[0]"),
        (latency(type="x"), "has no values"),
        (latency(1, type="a\0b"), "results[1].type"),
        (latency(1, unit="B"), 'changes from "us" to "B"'),
        (latency(2), "is there twice"),
        (latency(1e99, unit="s", type="x"), "x latency"),
        ({"unit": "us", "values": [1]}, "results[1].metric is missing"),
    ],
)
def test_one_bad_result_keeps_the_whole_batch_out(api, bad, cause):
    assert cause in api.store(latency(1), bad, status=400)["error"]
    assert not Batch.objects.exists()
    assert not Series.objects.exists()


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff\xfe", b'{"results": []}', b"[" * 100_000]
)
def test_a_malformed_body_is_a_json_400(api, body):
    assert api.post("/benchmark/store-result", body, status=400)["status"] == "error"


def test_input_past_a_limit_is_refused(api):
    too_many = [latency(1, type=str(n)) for n in range(limits.ROWS_PER_BATCH + 1)]
    assert "at most 20000" in api.store(*too_many, status=400)["error"]
    assert (
        "at most 2000000"
        in api.store(latency(*[1] * (limits.SAMPLES_PER_RESULT + 1)), status=400)["error"]
    )
    huge = {"CONTENT_LENGTH": str(limits.BODY_BYTES + 1)}
    assert "64 MiB" in api.post("/benchmark/store-result", status=413, **huge)["error"]


def test_the_token_may_come_in_the_body(api):
    body = {"results": [latency(1)], "access_token": api.token("agent")}
    assert api.post("/benchmark/store-result", body, who=None)["count"] == 1
    assert api.token("agent") not in json.dumps(api.results())
    api.post("/benchmark/store-result", body | {"access_token": "wrong"}, who=None, status=401)


def test_results_come_in_pages_that_miss_none(api):
    api.store(*(latency(n, type=str(n)) for n in range(5)))
    page, seen = {"next": "/api/v1/results?limit=2"}, []
    while page["next"]:
        page = api.get(page["next"].removeprefix("http://testserver"))
        seen += [result["type"] for result in page["results"]]
    assert sorted(seen) == list("01234")


def test_a_series_has_the_digest_by_which_stored_labs_know_it(api):
    names = {"identifier": "t", "net_name": "né", "params": {"b": 2, "a": "x"}}
    operator = {"scope": "operator", "type": "conv1", "op_type": "Conv"}
    result = names | operator | {"metric": "latency", "unit": "us", "values": [1]}
    api.store(result, device="Pixel-8", device_hash="A1", framework="onnx", group="g")
    assert Series.objects.get().digest == "907edc4cffc740a49e7b71aa4f2626b5"
