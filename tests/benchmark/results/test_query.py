import random
from dataclasses import replace
from urllib.parse import urlencode

import pytest

from benchmark import models
from benchmark.results import query
from benchmark.results.query import ordering
from benchmark.results.query.columns import COLUMNS
from benchmark.results.query.export import typical_of, value_of
from benchmark.results.query.form import MOST_VALUES
from benchmark.results.query.rules import MOST_RULES
from tests.rig.api import latency


@pytest.fixture
def names(api):
    """Stores four results, and gives the names of those that a query finds."""
    hash = "0123abcd" * 5
    api.store(
        latency(900, net_name="MobileNet", params={"batch": 4}),
        device="pixel",
        commit=hash,
        time="2026-01-30",
    )
    late = "2026-01-31T23:59:59"
    api.store(
        latency(25_000, net_name="res 50%", params={"batch": 16, "gpu": True}),
        device="pi",
        time=late,
    )
    memory = {"metric": "peak_memory", "unit": "B", "values": [30_000], "net_name": "memory"}
    api.store(memory, who="user-2", user_identifier="77", time="2026-02-01")
    api.store(
        latency(5, net_name="op", scope="operator", type="conv1", op_type="Conv"), side="control"
    )
    return lambda **asked: [
        result["net_name"] for result in api.results(urlencode(asked, doseq=True))
    ]


FILTERS = [
    ({}, "MobileNet,res 50%,memory,op"),
    ({"scope": "all"}, "MobileNet,res 50%,memory,op"),
    ({"scope": "operator"}, "op"),
    ({"model": ["op", "memory"]}, "memory,op"),
    ({"platform": "pi"}, "res 50%"),
    ({"user_identifier": "77"}, "memory"),
    ({"user_identifier": ""}, ""),
    ({"metric": "delay", "unit": "ms", "scope": "net"}, "MobileNet,res 50%"),
    ({"commit": "0123abc"}, "MobileNet"),
    ({"batch": "16"}, "res 50%"),
    ({"params.gpu": "true"}, "res 50%"),
    ({"time": "2026-01-31"}, "res 50%"),
    ({"since": "2026-01-31", "until": "2026-01-31"}, "res 50%"),
    ({"until": "2026-01-31T01:00+02:00"}, "MobileNet"),
    ({"since": "1h"}, "op"),
    ({"q": "NET pix"}, "MobileNet"),
    ({"q": "%"}, "res 50%"),
    ({"q": "user-2"}, "memory"),
    ({"q": "0123abcd"}, "MobileNet"),
    ({"q": "nowhere"}, ""),
    ({"where": "p50 > 20000"}, "res 50%,memory"),
    ({"where": "p50 > 20 ms"}, "res 50%"),
    ({"where": "p50 not > 20ms"}, "MobileNet,op"),
    ({"where": "p50 between 900 and 25000"}, "MobileNet,res 50%"),
    ({"where": "params.batch > 5"}, "res 50%"),
    ({"where": "params.batch != 4"}, "res 50%,memory,op"),
    ({"where": "model begins_with mobile or model ends_with ORY"}, "MobileNet,memory"),
    ({"where": "model not contains o"}, "res 50%"),
    (
        {"where": "user = user-2 or (side != control and (p50 < 1ms or device = nowhere))"},
        "MobileNet,memory",
    ),
    ({"where": ["p50 > 10", 'side = ""'], "device": "pixel"}, "MobileNet"),
]


def test_filters_find_what_they_say(names):
    assert [(asked, ",".join(names(**asked))) for asked, _ in FILTERS] == FILTERS


def test_the_largest_filters_allowed_are_answered(names):
    commits = [f"{n:07x}" for n in range(MOST_VALUES - 1)]
    where = " or ".join(
        [*(f"(user = {n} and p50 > 1ms)" for n in range(MOST_RULES // 2 - 1)), "model contains net"]
    )
    assert names(commit=[*commits, "0123abc"], where=where) == ["MobileNet"]
    for column, value in (("p50", "{}e9 ms"), ("time", "{}"), ("cv", "{}00")):
        assert (
            names(**{column: [value.format(n + 1) for n in range(MOST_VALUES)]}, sort="model") == []
        )


def test_a_bad_filter_is_a_400_that_names_it(api):
    for asked, message in {
        "devcie=x": 'Did you mean "device"',
        "limit=-1": "limit must be",
        "scope=nets": 'Did you mean "net"',
        "sort=params": "cannot be sorted",
        "sort=p50&cursor=5": "is gone",
        "model=%00": "without NUL",
        "%00=1": "without NUL",
        "job=x": "whole number",
    }.items():
        assert message in api.get(f"results?{asked}", status=400)["error"]


@pytest.fixture
def archive(api):
    """Rows with many ties and missing values, stored in no order of time."""
    chance = random.Random(1)
    for n in range(14):
        params = {"batch": chance.choice([1, 2, "auto"])}
        whole = latency(chance.randint(1, 3), chance.randint(1, 2), net_name="aba"[n % 3])
        if n % 4 == 0:
            whole = {"metric": "m", "info_string": "x"}
        operator = latency(chance.randint(1, 3), scope="operator", type=f"op{n % 5}")
        if n % 2:
            operator = operator | {"values": [], "summary": {"mean": chance.randint(1, 3)}}
        results = [whole | {"params": params}, operator]
        api.store(
            *results[n % 5 == 0 :],
            key=str(n),
            time=f"2026-03-{chance.randint(1, 9):02}",
            commit_time=chance.choice([None, "2026-01-01", "2026-01-02"]),
            who=chance.choice(["user", "user-2"]),
            branch=chance.choice(["main", "main", "Try", ""]),
            device=chance.choice(["pi", "Pixel", "é"]),
        )


def walk(**asked):
    parameters, ids = {name: [str(value)] for name, value in asked.items()}, []
    while True:
        page = query.page(parameters)
        ids += [result.id for result in page.results]
        if not page.cursor:
            return ids
        parameters["cursor"] = [page.cursor]


def in_order(results, name, descending):
    """Missing values come last. Each sort is stable, so the ties' order is given first."""

    def by(rows, name, descending):
        def value(row):
            return typical_of(row) if name == "p50" else value_of(row, COLUMNS[name])

        known = [row for row in rows if value(row) is not None]
        known.sort(key=value, reverse=descending)
        return known + [row for row in rows if value(row) is None]

    column = COLUMNS[name]
    if name == "time":
        rows = by(results, "id", descending)
    elif column.table != "result":
        rows = by(by(results, "id", descending=True), "time", descending=True)
    else:
        rows = by(results, "id", descending=False)
    if column.kind == "quantity":
        rows = by(rows, "p50", descending)
    return [row.pk for row in by(rows, name, descending)]


def in_pages(asked, size):
    ids = []
    while page := ordering.first(replace(asked, cursor=ids[-1] if ids else None), size):
        ids += page
    return ids


NARROWINGS = [
    ({}, {}),
    ({"model": ["a"]}, {"series__net_name": "a"}),
    ({"user": ["user"], "scope": ["net"]}, {"batch__user": "user", "scope": "net"}),
    (
        {"branch": ["main"], "until": ["2026-03-07"]},
        {"batch__branch": "main", "batch__time__lt": "2026-03-08T00:00Z"},
    ),
]


def test_pages_in_every_order_hold_each_result_once(archive, monkeypatch):
    # So that these few rows take the ways that a large archive's do.
    monkeypatch.setattr(ordering, "_SPARSE", 1)
    for filters, lookup in NARROWINGS:
        results = list(models.Result.objects.filter(**lookup).select_related("series", "batch"))
        assert len(results) > 3
        for name in sorted(COLUMNS.keys() - {"params", "labels"}):
            for sign in ("", "-"):
                asked = query.read(filters | {"sort": [sign + name]})
                expected = in_order(results, name, descending=bool(sign))
                size = max(2, len(results) // 4)
                assert in_pages(asked, size) == list(ordering.every(asked)) == expected, asked


def test_the_last_measured_come_first_unless_told(archive):
    results = list(models.Result.objects.all())
    assert walk(limit=2) == in_order(results, "time", descending=True)
    assert walk(limit=2) != walk(sort="-id") == in_order(results, "id", descending=True)


def test_a_page_stops_early_rather_than_hold_too_many_samples(api, monkeypatch):
    monkeypatch.setattr(query, "_PAGE_SAMPLES", 3)
    api.store(*(latency(1, 2, net_name=name) for name in "abc"))
    assert [result.values for result in query.page({}).results] == [[1, 2], [1, 2]]
    assert len(walk()) == 3
