"""The overview's scatter, and the variants that nothing beats."""

from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from benchmark.pages.overview.variants import Axis, unbeaten


def accuracy(value):
    return {"metric": "top1_accuracy", "values": [value]}


def memory(value):
    return {"metric": "peak_memory", "unit": "B", "values": [value]}


def points(response):
    """Those that nothing beats, and the others."""
    return [list(zip(trace["x"], trace["y"], strict=True)) for trace in response.traces]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=12))
def test_the_unbeaten_are_those_that_no_other_betters(pairs):
    def beats(first, second):
        return first != second and first[0] <= second[0] and first[1] >= second[1]

    variants = [SimpleNamespace(x=x, y=y) for x, y in pairs]
    front = unbeaten(variants, Axis("latency", "us", "lower"), Axis("accuracy", "", "higher"))
    expected = [pair for pair in pairs if not any(beats(other, pair) for other in pairs)]
    assert [(variant.x, variant.y) for variant in front] == sorted(expected)


def test_latency_is_set_against_accuracy_memory_or_size(measure, overview, read):
    for model, time, score, peak, size in (
        ("int8", 10, 0.70, 300, 50),
        ("fp16", 20, 0.69, 100, 60),
        ("fp32", 40, 0.76, 200, 40),
    ):
        file = {"model_file": model, "model_sha256": model, "model_bytes": size}
        measure(model, time, accuracy(score), memory(peak), conditions=file)
    measure("unscored", 1)

    assert points(overview()) == [[(10, 0.70), (40, 0.76)], [(20, 0.69)]]
    assert points(overview("against=peak_memory")) == [[(10, 300), (20, 100)], [(40, 200)]]
    assert points(overview("against=model_size")) == [[(10, 50), (40, 40)], [(20, 60)]]
    assert "1 more has no top1_accuracy, or another size of input." in read("overview")


def test_a_smaller_input_beats_nothing_by_its_time_and_memory(measure, overview):
    for model, tokens, batch, time in (
        ("fp32", 128, 1, 30),
        ("fp32", 32, 1, 7),
        ("fp32", 128, 4, 99),
        ("int8", 128, 1, 20),
    ):
        params = {"tokens": tokens, "batch": batch}
        shapes = {"inputs": f"ids [{tokens}]", "model_inputs": "ids [tokens]"}
        measure(model, time, memory(time), params=params, conditions=shapes)
    measure("static", 40, memory(1))
    assert points(overview()) == [[(20, 20), (40, 1)], [(30, 30)]]


def test_each_kind_of_device_has_its_own_variants(measure, overview):
    for device, factor in (("box", 1), ("phone", 10)):
        measure("small", 1 * factor, memory(2), device=device)
        measure("large", 2 * factor, memory(3), device=device)
    assert points(overview()) == [[(1, 2)], [(2, 3)]]
    assert points(overview("variants_on=phone")) == [[(10, 2)], [(20, 3)]]


def test_another_tests_accuracy_counts_only_for_the_same_file_and_params(measure, overview):
    for threads, time in ((1, 30), (4, 10)):
        measure("swept", time, params={"threads": threads}, model_hash="a")
    measure("swept", accuracy(0.7), test="accuracy", model_hash="a")
    measure("retrained", accuracy(0.9), test="accuracy", model_hash="old")
    measure("retrained", 1, model_hash="new")
    measure("resized", accuracy(0.9), test="accuracy", params={"side": 224})
    measure("resized", 1, params={"side": 96})
    assert points(overview()) == [[(10, 0.7)], [(30, 0.7)]]


def test_an_accuracy_that_names_only_its_model_counts_on_every_device(measure, overview):
    for model, time, score in (("int8", 10, 0.7), ("fp32", 40, 0.8)):
        measure(model, time, model_hash=model, framework="onnx", branch="main")
        measure(model, accuracy(score), memory(1), test="evaluation", device="")
    measure("fp32", accuracy(0.1), test="evaluation", device="phone")
    assert points(overview("against=peak_memory")) == [[(10, 0.7), (40, 0.8)], []]
    assert points(overview("variants_on=")) == [[(0.8, 1)], [(0.7, 1)]]


def test_a_higher_rate_is_better(measure, overview):
    for model, rate, peak in (("q4", 30, 4), ("q8", 20, 8)):
        measure(
            model, {"metric": "tokens_per_second", "unit": "1/s", "values": [rate]}, memory(peak)
        )
    assert points(overview()) == [[(30, 4)], [(20, 8)]]


def test_a_variant_is_named_by_what_sets_it_apart(measure, read):
    for threads, time in ((1, 30), (4, 10)):
        measure("net", time, memory(5), params={"side": 224, "threads": threads}, framework="onnx")
    assert "1 net · threads=4 10 us 5 B" in read("overview")


def test_one_variant_makes_no_scatter(measure, overview):
    measure("alone", 1, memory(1))
    assert not overview().traces
