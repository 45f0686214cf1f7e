import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Measurement, pool
from benchmark.core.results.operators import with_op_types
from benchmark.core.results.statistics import Summary, summarize
from benchmark.core.units import format_quantity, parse_quantity


@given(st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=60))
def test_statistics_agree_with_numpy(values):
    summary, array = summarize(values), np.sort(values)
    cut = len(values) // 4
    expected = {
        "mean": array.mean(),
        "stdev": array.std(),
        "MAD": np.median(abs(array - np.median(array))),
        "trimmed_mean": array[cut : len(values) - cut].mean(),
    } | {f"p{n}": np.percentile(array, n) for n in (0, 10, 50, 90, 95, 99, 100)}
    for name, value in expected.items():
        assert getattr(summary, name) == pytest.approx(
            value, abs=1e-12 * max(abs(array).max(), 1)
        ), name


def test_equal_samples_have_no_spread_and_a_zero_mean_has_no_cv():
    assert (summarize([0.1] * 3).mean, summarize([0.1] * 3).stdev) == (0.1, 0)
    assert summarize([-1, 1]).cv is None


def test_launches_are_pooled_in_order():
    (pooled,) = pool(Measurement(metric="latency", values=values) for values in ([3, 1], [2]))
    assert (pooled.values, pooled.launches) == ([3, 1, 2], [2, 1])


def test_a_launch_that_gave_only_a_summary_counts_as_one_sample():
    (pooled,) = pool(
        Measurement(metric="latency", summary=Summary(mean=mean, p0=1)) for mean in (4, 6)
    )
    assert (pooled.values, pooled.statistics().p0) == ([4, 6], 4)


def test_a_types_trimmed_mean_is_the_sum_of_its_operators():
    operators = [
        Measurement(scope="operator", type=name, op_type="Conv", metric="latency", values=values)
        for name, values in (("a", [1, 1, 1, 100]), ("b", [100, 2, 2, 2]))
    ]
    total = with_op_types(operators)[-1]
    assert (total.scope, total.type, total.calls, total.values) == (
        "op_type",
        "Conv",
        2,
        [101, 3, 3, 102],
    )
    assert total.statistics().trimmed_mean == 3


@pytest.mark.parametrize(
    ("text", "quantity"),
    [
        ("20 ms", (20_000, "us")),
        ("1.5s", (1.5e6, "us")),
        ("3 MB", (3e6, "B")),
        ("1 MiB", (2**20, "B")),
        ("7", (7, "")),
    ],
)
def test_quantities_are_read_into_stored_units(text, quantity):
    assert parse_quantity(text) == quantity


@pytest.mark.parametrize("text", ["1,5 ms", "1 000 us", "ms", "", "nan ms"])
def test_an_unclear_quantity_is_refused(text):
    with pytest.raises(UserError, match="is not a quantity"):
        parse_quantity(text)


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        (1234.5, "us", "1.234 ms"),
        (999.99, "us", "1 ms"),
        (0, "B", "0 B"),
        (12345, "count", "12,345"),
        (None, "us", "–"),
    ],
)
def test_people_see_a_scaled_unit(value, unit, shown):
    assert format_quantity(value, unit) == shown
