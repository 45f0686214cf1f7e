"""What store-result refuses, and what it files where."""

import pytest

from tests.rig.api import latency


def test_a_named_part_with_no_scope_is_an_operator(api):
    api.store(
        latency(9),
        latency(8, type="net"),
        latency(2, type="conv1"),
        latency(3, type="Conv", scope="op_type"),
    )
    assert [result["scope"] for result in api.results()] == ["net", "net", "operator", "op_type"]


@pytest.mark.parametrize("fields", [{"scope": "operator"}, {"op_type": "Conv"}])
def test_a_part_needs_its_name(api, fields):
    assert "results[0].type is missing" in api.store(latency(2, **fields), status=400)["error"]


@pytest.mark.parametrize("field", ["net_name", "device", "device_hash", "commit"])
def test_names_have_200_characters(api, field):
    def store(length, status):
        name = {field: "é" * length}
        if field == "net_name":
            return api.store(latency(1, **name), status=status)
        return api.store(latency(1), **name, status=status)

    assert f"{field}: should have at most 200 characters" in store(201, 400)["error"]
    store(200, 200)
    assert [result[field] for result in api.results()] == ["é" * 200]


@pytest.mark.parametrize(
    "result",
    [
        latency(3, -5),
        latency(-5, unit="", metric="delay"),
        latency(-5, unit="ms", metric="load_time"),
        latency(-5, unit="fps", metric="frames"),
        latency(-5, unit="MB", metric="peak_memory"),
        latency(summary={"p50": -5}),
        latency(metric="score", unit="", summary={"mean": 1, "stdev": -5}),
    ],
)
def test_what_cannot_be_negative_is_refused_with_its_batch(api, result):
    error = api.store(latency(1, net_name="good"), result, status=400)["error"]
    assert error.startswith("results[1]") and "negative" in error
    assert api.results() == []


def test_zero_and_differences_are_kept(api):
    signed = [
        ("latency_change", "us"),
        ("memory_change", "B"),
        ("temperature", "°C"),
        ("energy", "J"),
    ]
    api.store(latency(0), *(latency(-5, metric=metric, unit=unit) for metric, unit in signed))
    assert [result["p50"] for result in api.results()] == [0, -5, -5, -5, -5]
