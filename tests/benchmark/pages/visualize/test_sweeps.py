"""Which setting is the best?"""

import pytest

from tests.benchmark.pages.visualize.reading import bars, column, lines
from tests.rig.api import latency

# Eight items at a time go the fastest.
LATENCIES = {1: 1000, 8: 2000, 64: 32_000}


@pytest.fixture
def sweep(api):
    for size, value in LATENCIES.items():
        result = latency(value, net_name="net", params={"batch_size": size})
        memory = result | {"metric": "peak_memory", "unit": "B"}
        api.store(result, memory, user_identifier="sweep")


def outlined(figure):
    cells = []
    for shape in figure["layout"]["shapes"]:
        cells.append(figure["data"][0]["text"][round(shape["y0"])][round(shape["x0"])])
    return cells


@pytest.mark.parametrize("query", ["user_identifier=sweep", "model=net"])
def test_a_sweep_of_batch_sizes_marks_the_quickest_and_the_most_items_a_second(sweep, show, query):
    response = show(query)
    assert bars(response) == [
        ("batch_size=1", "1 ms (best)"),
        ("batch_size=8", "2 ms"),
        ("batch_size=64", "32 ms"),
    ]
    assert bars(response, chart=1) == [
        ("batch_size=8", "4,000 items/s (best)"),
        ("batch_size=64", "2,000 items/s"),
        ("batch_size=1", "1,000 items/s"),
    ]
    assert "Batch size ÷ median latency" in response.words
    heat_maps = show(f"{query}&chart=heatmap").figures
    assert [outlined(figure) for figure in heat_maps] == [["1 ms"], ["4,000 items/s"]]


def test_the_figures_of_each_item_are_shown_sorted_charted_and_downloaded(sweep, show, reader):
    response = show("sort=-items_per_second")
    rates = ["4,000 items/s", "2,000 items/s", "1,000 items/s"]
    assert column(response, "items_per_second") == [*rates, "–", "–", "–"]
    assert column(response, "time_per_item")[:3] == ["250 us", "500 us", "1 ms"]
    assert bars(show("stat=time_per_item"))[0] == ("batch_size=8", "250 us (best)")
    assert lines(show("stat=items_per_second&chart=history"))["batch_size=8"] == [4000]
    assert "items a second 4,000 items/s" in show("user_identifier=sweep&batch_size=8").words
    assert "Sort by it instead" in show("where=time_per_item<1ms", status=400).words
    assert "parameter named batch" in show("stat=time_per_item&metric=peak_memory").words

    asked = "metric=latency&sort=time_per_item&columns=batch_size,items_per_second"
    downloaded = reader.get(f"/benchmark/visualize.csv?{asked}").getvalue().decode()
    assert downloaded.splitlines()[1] == "8,4000.0,latency,us"


def test_a_latency_of_zero_or_with_no_batch_has_no_rate(api, show):
    api.store(latency(1))
    assert "parameter named batch" in show("sort=time_per_item&stat=time_per_item").words
    api.store(latency(0, params={"batch": 1}), latency(5, params={"batch": 2}))
    response = show("sort=-items_per_second&stat=items_per_second")
    assert column(response, "items_per_second") == ["400,000 items/s", "–", "–"]
    assert [value for _, value in bars(response)] == ["400,000 items/s"]


@pytest.mark.parametrize(
    ("fields", "first", "word"),
    [
        ({}, ("n=1", "1 us (best)"), "best"),
        ({"metric": "accuracy", "unit": ""}, ("n=40", "40 (best)"), "best"),
        ({"better": "higher"}, ("n=40", "40 us (best)"), "best"),
        ({"metric": "widgets", "unit": ""}, ("n=40", "40"), "largest"),
    ],
)
def test_a_long_sweep_keeps_the_best_and_counts_the_rest(api, show, fields, first, word):
    results = [latency(n, params={"n": n}) | fields for n in range(1, 41)]
    api.store(*results, user_identifier="sweep")
    response = show("user_identifier=sweep")
    assert bars(response)[0] == first
    assert f"The 32 {word}; 8 more not shown." in response.words
    assert first[0] in lines(show("chart=history"))


def test_a_sweep_too_long_to_load_keeps_its_best_in_every_chart(api, show):
    api.store(*(latency(n, n, params={"n": n}) for n in range(1, 401)))
    assert bars(show())[0] == ("n=1", "1 us (best)")
    assert bars(show("chart=samples"))[0] == ("n=1 (2 samples)", "1 us")
    assert lines(show("chart=history")) == {f"n={n}": [n] for n in range(1, 7)}
    assert "The 6 best series; 394 more not shown." in show("chart=history").words


def test_neither_side_of_a_comparison_is_called_the_best(api, show):
    for side, value in (("control", 10), ("treatment", 9)):
        api.store(latency(value, net_name="a"), latency(20, net_name="b"), side=side)
    assert "(best)" not in show().text


def test_a_heat_map_shows_a_whole_matrix(api, show):
    cells = [(a, b) for a in range(1, 21) for b in range(1, 36)]
    api.store(*(latency(100 * a + b, params={"a": a, "b": b}) for a, b in cells))
    response = show("chart=heatmap")
    layout = response.figures[0]["layout"]
    assert layout["xaxis"]["ticktext"] == [f"a={a}" for a in range(1, 21)]
    assert layout["yaxis"]["ticktext"] == [f"b={b}" for b in range(1, 36)]
    assert "The best is outlined: b=1 · a=1." in response.words
    assert "not shown" not in response.words


@pytest.mark.parametrize(("x", "axis", "what"), [("n", "xaxis", "columns"), ("k", "yaxis", "rows")])
def test_a_heat_map_ranks_before_it_cuts(api, show, x, axis, what):
    # The best are neither the first nor the last, by name or as stored.
    for k in (1, 2):
        api.store(*(latency(k + abs(n - 30.4), params={"n": n, "k": k}) for n in range(1, 61)))
    response = show(f"chart=heatmap&x={x}")
    assert response.figures[0]["layout"][axis]["ticktext"] == [f"n={n}" for n in range(6, 56)]
    assert f"The 50 best {what}; 10 more not shown." in response.words
    assert outlined(response.figures[0]) == ["1.4 us"]


def test_with_devices_across_each_has_its_own_best(api, show):
    for device, values in (("pi", (5, 7)), ("tv", (30, 20))):
        results = [latency(value, params={"threads": n}) for n, value in enumerate(values)]
        api.store(*results, device=device)
    assert outlined(show("chart=heatmap").figures[0]) == ["5 us", "20 us"]
