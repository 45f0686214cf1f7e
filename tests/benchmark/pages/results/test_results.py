import pytest

from benchmark.core.results.result import Result
from benchmark.models import StoredFile
from benchmark.pages.results import sample_charts
from tests.rig.api import latency

NET = b"""
layer { name: "data" type: "Input" top: "data" }
layer { name: "conv" type: "Convolution" bottom: "data" top: "conv" }
layer { name: "relu" type: "ReLU" bottom: "conv" top: "conv" }
"""


def operator(name, *values, **fields):
    return latency(*values, scope="operator", type=name, **fields)


def store(api, *results, **fields):
    """Gives the id of each result."""
    api.store(*results, **fields)
    return [result["id"] for result in api.results()][-len(results) :]


def test_a_result_shows_each_statistic_in_one_unit_and_what_is_missing_as_a_dash(api, read):
    sampled, summed = store(
        api, latency(900, 2000, 4000), latency(metric="load_time", summary={"mean": 5, "p0": 4})
    )
    text = read(f"results/{sampled}")
    assert "Median 2 ms Mean 2.3 ms" in text
    assert "Min 0.9 ms" in text
    assert "load_time 5 us" in text
    text = read(f"results/{summed}")
    assert "Min 4 us p10 – " in text
    assert "a summary and no samples" in text


def test_a_long_run_is_thinned_without_losing_a_spike():
    values = [1000.0] * 200_000
    values[123_456], values[7] = 90_000, 10
    result = Result(metric="latency", unit="us", values=values)
    (trace,) = sample_charts.in_order(result).data
    assert len(trace["x"]) <= 1000
    assert {(123_457, 90), (8, 0.01)} <= set(zip(trace["x"], trace["y"], strict=True))
    assert sum(sample_charts.histogram(result).data[0]["y"]) == 200_000


@pytest.mark.parametrize("values", [(0, 0), (5, 5), (-1e100, 1e100), (1, 1 + 2e-16), (0, 5e-324)])
def test_any_samples_can_be_drawn(api, read, values):
    text = read(f"results/{store(api, latency(*values, metric='latency_change'))[0]}")
    assert "Samples 2" in text
    assert "NaN" not in text
    assert "Infinity" not in text


def test_the_graph_has_the_operators_of_its_own_test_and_opens_on_the_one_asked_for(
    api, read, reader
):
    own = [latency(50), operator("conv", 30), operator("relu", 10), operator("copy", 10)]
    others = [
        operator("conv", 999, identifier="other"),
        operator("conv", 7, metric="memory", unit="B"),
    ]
    whole, _, relu, *_ = store(api, *own, *others, graph=api.upload(NET), graph_format="caffe")
    assert "3 operators took 50 us. 20.0% of that time (10 us) could not be placed" in read(
        f"results/{whole}/graph"
    )
    assert (
        f'href="/benchmark/results/{relu}/graph"' in reader.get(f"/benchmark/results/{relu}").text
    )
    assert 'data-start="relu"' in reader.get(f"/benchmark/results/{relu}/graph").text


def test_a_graph_that_cannot_be_read_leaves_the_operators_in_run_order(api, read, settings):
    (result,) = store(
        api, operator("conv", 30), graph=api.upload(b"\xff\xff broken"), graph_format="onnx"
    )
    assert "cannot be drawn as an ONNX model" in read(f"results/{result}/graph")
    next(settings.AILAB_HOME.rglob(StoredFile.objects.get().pk)).unlink()
    text = read(f"results/{result}/graph")
    assert "no longer keeps this model's file" in text
    assert "shown in run order" in text


def test_a_batch_with_many_results_makes_a_light_page(api, read):
    (first, *_) = store(
        api, *[latency(n, metric=f"metric{n}") for n in range(400)], user_identifier="many"
    )
    assert "These are the first of all its results" in read("submission?user_identifier=many")
    assert "metric0" in read(f"results/{first}")
