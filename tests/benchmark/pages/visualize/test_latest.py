"""Charts hold what was last measured, of all that was asked for, and keep unlike things apart."""

import html
import re
from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from benchmark import models
from benchmark.core.results.keys import branch_key
from benchmark.pages.visualize import view
from benchmark.pages.visualize.charts import data, section
from benchmark.results.query import latest
from tests.benchmark.pages.visualize.reading import bars, column, lines, menus, traces
from tests.rig.api import device, latency

START = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture(params=["read whole", "probed"])
def either_way(request, monkeypatch):
    """A few results are read whole. Here they are also found as those of a large lab are."""
    if request.param == "probed":
        make_charts = view.make_charts
        monkeypatch.setattr(view, "make_charts", lambda *given: make_charts(*given[:2], None))


def add_past(model, values, fields_at=lambda hour: {}):
    """One result an hour from START, far faster than through the API."""
    series = models.Series.objects.get(net_name=model)
    batches = []
    for hour in range(len(values)):
        time = START + timedelta(hours=hour)
        batch = models.Batch(key=f"{model}{hour}", time=time, **fields_at(hour))
        batch.branch_key = branch_key(batch.branch)
        batches.append(batch)
    models.Result.objects.bulk_create(
        models.Result(
            batch=batch,
            series=series,
            scope="net",
            p50=value,
            time=batch.time,
            branch_key=batch.branch_key,
        )
        for batch, value in zip(models.Batch.objects.bulk_create(batches), values, strict=True)
    )


def test_a_crowded_metric_is_charted_alone_and_the_others_are_named(api, show, read, monkeypatch):
    for model in ("a", "b"):
        api.store(latency(1, net_name=model), latency(2, net_name=model, metric="load_time"))
    assert len(bars(show())) == 2 and "to chart load_time" not in read("visualize")
    monkeypatch.setattr(data, "_CROWDED", 2)
    assert sorted(bars(show())) == [("a", "1 us"), ("b", "1 us")]
    assert "Filter by metric to chart load_time" in read("visualize")


def test_a_backfill_does_not_replace_todays_figure(api, show, either_way):
    api.store(latency(10, 10, net_name="net"), commit="today")
    for day in (2, 1):
        api.store(latency(50 + day, 50 + day, net_name="net"), time=f"2020-01-0{day}", commit="old")
    assert column(show(), "p50") == ["10 us", "52 us", "51 us"]
    assert [result["p50"] for result in api.get("results")["results"]] == [10, 52, 51]
    assert menus(show())["commit"] == ["today", "old"]
    assert bars(show()) == bars(show("user=user")) == [("net", "10 us")]
    assert bars(show("chart=samples")) == [("net (2 samples)", "10 us")]
    assert show("chart=heatmap").figures[0]["data"][0]["text"] == [["10 us"]]
    for query in ("until=2021-01-01", "commit=old", "where=p50>20"):
        assert bars(show(query)) == [("net", "52 us")]


def test_a_run_is_listed_in_the_order_measured(api, show):
    for day in (2, 3, 1):
        api.store(latency(day), time=f"2020-01-0{day}", user_identifier="run")
    assert column(show("user_identifier=run"), "p50") == ["1 us", "2 us", "3 us"]
    assert "latency 3 us" in show("user_identifier=run").words


def test_two_devices_are_compared_by_what_they_last_measured(api, read):
    api.store(latency(100), device="pi")
    api.store(latency(200), device="tv", device_hash="1")
    for serial in ("1", "2"):
        api.store(latency(900), device="tv", device_hash=serial, time="2020-01-01")
    assert "Change +100.0%" in read("compare?control_device=pi&treatment_device=tv")


def test_a_model_that_was_measured_long_ago_is_charted_beside_a_busy_one(api, show):
    api.store(latency(7, 7, net_name="rare"), time="2019-01-01")
    api.store(latency(20, 20, net_name="busy"))
    add_past("busy", [30] * 3100)
    assert bars(show()) == [("rare", "7 us (best)"), ("busy", "20 us")]
    assert lines(show("chart=history")).keys() == {"rare", "busy"}
    assert show("chart=heatmap").figures[0]["data"][0]["text"] == [["20 us"], ["7 us"]]
    assert len(bars(show("chart=samples"))) == 2


def test_of_too_many_series_the_best_are_loaded_and_the_rest_counted(
    api, show, either_way, monkeypatch
):
    monkeypatch.setattr(section, "MOST_POINTS", 2)
    for day, (name, value) in enumerate([("a", 3), ("b", 1), ("c", 2), ("d", 4)], 1):
        api.store(latency(value, net_name=name), time=f"2020-01-0{day}")
    assert bars(show()) == [("b", "1 us (best)"), ("c", "2 us")]
    assert "The 2 best; 2 more not shown." in show().words
    assert lines(show("chart=history")) == {"c": [2], "d": [4]}
    assert "The 2 newest series; 2 more not shown." in show("chart=history").words


def test_more_series_than_can_be_ranked_are_refused_with_advice(api, show, monkeypatch):
    monkeypatch.setattr(latest, "MOST_SERIES", 300)
    api.store(*(latency(1, net_name=str(n)) for n in range(301)))
    assert "Over 300 series are too many to chart. Filter by" in show().words


def test_a_long_history_is_thinned_but_keeps_its_ends_extremes_and_marks(api, show):
    api.store(latency(11, net_name="net"), conditions={"build": "2"}, model_hash="b" * 64)
    values = [10 + hour % 7 for hour in range(3000)]
    values[777], values[778] = 500, 1

    def fields_at(hour):
        build = "1" if hour < 1234 else "2"
        return {"conditions": {"build": build}, "model_hash": "ab"[hour >= 2345] * 64}

    add_past("net", values, fields_at)
    response = show("chart=history")
    drawn = traces(response.figures[0])
    assert len(drawn["net"]["y"]) <= 602
    assert "3,001 results" in response.words and "Thinned" in response.words

    def at(hour):
        return f"{START + timedelta(hours=hour):%F %T}"

    points = dict(zip(drawn["net"]["x"], drawn["net"]["y"], strict=True))
    assert [points[at(hour)] for hour in (0, 777, 778)] == [10, 500, 1]
    assert drawn["net"]["y"][-1] == 11
    assert drawn["Conditions changed"]["x"] == [at(1234)]
    assert drawn["New model file"]["x"] == [at(2345)]


def test_each_branch_has_its_own_line_and_bar(api, show, either_way):
    for day, (branch, value) in enumerate([("main", 10), ("try", 50), ("main", 11), ("", 3)], 1):
        api.store(latency(value), branch=branch, time=f"2020-01-0{day}", commit=str(day))
    each = {"main": [10, 11], "try": [50], "no branch": [3]}
    assert lines(show("chart=history")) == lines(show("chart=history&x=commit")) == each
    assert bars(show()) == [("no branch", "3 us"), ("main", "11 us"), ("try", "50 us")]
    assert column(show(), "branch") == ["–", "main", "try", "main"]
    assert menus(show())["branch"] == ["main", "try"]
    for query in ("branch=main", "where=branch=main", "where=branch+contains+ai", "q=main"):
        assert list(lines(show(f"chart=history&{query}")).values()) == [[10, 11]]


def test_many_branches_leave_room_for_the_longest_and_for_a_runs_own(api, show):
    for value in (1, 2):
        api.store(latency(value), branch="main")
    for n in range(9):
        api.store(latency(10 + n), branch=f"try{n}", user_identifier=f"run{n}")
    response = show("chart=history")
    assert lines(response).keys() == {"main", "try4", "try5", "try6", "try7", "try8"}
    assert "Filter by branch for 4 more lines." in response.words
    of_run = lines(show("chart=history&user_identifier=run0"))
    assert (of_run["main"], of_run["try0"], of_run["This run"]) == ([1, 2], [10], [10])


def test_two_phones_of_one_kind_are_told_apart(api, show):
    api.store(latency(1, net_name="a"), device="pixel", device_hash="S1")
    assert "device_hash" not in [*show().context["table"].columns, *menus(show("device=pixel"))]
    api.store(latency(2, net_name="b"), device="pixel", device_hash="S2")
    assert column(show(), "device_hash") == ["S2", "S1"]
    assert menus(show("device=pixel"))["device_hash"] == ["S1", "S2"]
    assert [name for name, _ in bars(show())] == ["a · S1", "b · S2"]
    assert lines(show("chart=history")).keys() == {"a · S1", "b · S2"}
    across = show("chart=heatmap").figures[0]["layout"]["xaxis"]["ticktext"]
    assert across == ["pixel · S1", "pixel · S2"]


@pytest.mark.parametrize("comparisons", [1, latest.RECENT])
def test_an_ordinary_run_stands_beside_a_comparisons_sides(api, show, either_way, comparisons):
    api.store(latency(11), user_identifier="run")
    for n in range(comparisons):
        for side, value in (("control", 10), ("treatment", 12)):
            api.store(latency(value), side=side, key=f"{side}{n}", user_identifier="run")
    all_three = [("control", "10 us"), ("ordinary run", "11 us"), ("treatment", "12 us")]
    assert bars(show()) == bars(show("user_identifier=run")) == all_three


def test_an_old_comparison_or_model_file_drops_out(api, show, either_way):
    api.store(latency(1), side="control")
    api.store(latency(2), model_hash="old")
    for n in range(latest.RECENT):
        api.store(latency(10 + n), model_hash="new")
    assert [value for _, value in bars(show())] == ["17 us"]


def test_a_test_with_no_parameters_is_named_beside_a_matrix(api, show):
    api.store(
        latency(1, net_name="net", identifier="speed", params={"n": 1}),
        latency(2, net_name="net", identifier="speed", params={"n": 2}),
        latency(3, net_name="net", identifier="accuracy"),
    )
    names = ["speed · n=1", "speed · n=2", "accuracy"]
    assert [name for name, _ in bars(show())] == names
    assert lines(show("chart=history")).keys() == set(names)
    assert bars(show("identifier=accuracy")) == [("net · accuracy", "3 us")]
    assert "unnamed" not in show("chart=heatmap").text


def test_a_platform_stands_for_its_kinds_of_device(api, show, read):
    api.report(device("a", "Linux-x86_64"), device("b", "Pixel-8", platform="android"))
    api.store(latency(1, net_name="here"), device="Linux-x86_64")
    api.store(latency(2, net_name="there"), device="Pixel-8")
    assert column(show("where=device+!%3D+host"), "model") == ["there"]
    assert column(show("device=host"), "model") == menus(show("device=host"))["model"] == ["here"]
    api.store(latency(2, net_name="here"), device="Pixel-8")
    assert "Change +100.0%" in read("compare?control_device=host&treatment_device=android")


def test_a_bare_parameter_is_a_column_wherever_one_is_named(api, show):
    for threads in (1, 4):
        api.store(latency(threads, params={"threads": threads, "n": 5 - threads}))
    assert column(show("where=threads>1+or+(n>9)"), "p50") == ["4 us"]
    assert column(show("columns=threads,p50"), "params.threads") == ["4", "1"]
    across = show("chart=heatmap&x=threads").figures[0]["layout"]["xaxis"]["ticktext"]
    assert across == ["threads=1", "threads=4"]
    assert "cannot be sorted by matrix parameters" in show("sort=-threads", status=400).words
    assert '"thread" is not a column' in show("where=thread>1", status=400).words


def test_operators_that_have_only_a_mean_are_listed_slowest_first(api, show):
    for name, mean in (("a", 2), ("b", 9), ("c", 1)):
        operator = {"metric": "latency", "unit": "us", "summary": {"mean": mean}, "type": name}
        api.store(operator, user_identifier="run")
    for sort in ("", "&sort=-p50", "&sort=-p10"):
        assert column(show(f"user_identifier=run&scope=operator{sort}"), "type") == ["b", "a", "c"]


def test_the_graphs_table_of_operators_keeps_to_its_cell_side_and_device(api, show, reader):
    cells = product(("pi", "tv"), ("control", "treatment"), (1, "a&b"))
    for time, (kind, side, size) in enumerate(cells, 1):
        params = {"size": size, "empty": "", "long": "x" * 2000}
        operator = latency(time, scope="operator", type="conv", params=params)
        api.store(operator, device=kind, side=side, user_identifier="run", key=str(time))
    for result in api.results():
        graph = reader.get(f"/benchmark/results/{result['id']}/graph").text
        (query,) = re.findall(r'visualize\?([^"]*)">Table of operators', graph)
        assert column(show(html.unescape(query)), "p50") == [f"{result['p50']:g} us"]
