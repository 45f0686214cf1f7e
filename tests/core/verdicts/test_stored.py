import pytest

from ailab.comparing import compare_stored
from benchmark.core.errors import UserError
from benchmark.core.measurement import Measurement
from benchmark.core.result import Result
from benchmark.core.verdicts.stored import compare_results
from benchmark.core.verdicts.wording import advice


def result(level, launches=5, device="pixel", side="", **names):
    values = [level * (1 + launch / 1000 + run / 10**5) for launch in range(launches) for run in range(20)]
    names = {"identifier": "net", "metric": "latency", "unit": "us"} | names
    return Result.of(Measurement(values=values, launches=[20] * launches, **names), device=device, side=side)


def test_stored_runs_are_judged_by_their_launches_and_marked_as_not_interleaved():
    [found] = compare_results([result(100)], [result(110)])
    assert (found.verdict, found.pairs, found.interleaved, found.primary) == ("slower", 5, False, True)
    assert found.change == pytest.approx(0.1)


def test_an_identifier_that_was_used_again_stands_for_its_newest_job():
    slow, fast = (result(level).model_copy(update={"job": job}) for level, job in ((130, 1), (100, 2)))
    [found] = compare_results([slow, fast], [result(130)])
    assert (found.verdict, found.change) == ("slower", pytest.approx(0.3))


@pytest.mark.parametrize(
    ("metric", "verdict"),
    [
        *((name, "slower") for name in ("gflops", "TOPS", "ipc", "my_score", "memory_bandwidth")),
        *((name, "faster") for name in ("stops", "ops", "score_loss")),
    ],
)
def test_whether_a_fall_is_worse_follows_the_metrics_name(metric, verdict):
    [found] = compare_results(*([result(level, metric=metric, unit="count")] for level in (100, 50)))
    assert found.verdict == verdict


def test_the_iterations_of_one_launch_are_no_evidence():
    [found] = compare_results([result(100, launches=1)], [result(200, launches=1)])
    assert (found.verdict, found.low, found.change) == ("inconclusive", None, pytest.approx(1))
    assert "--set launches=5" in advice(found)


def test_two_models_on_two_devices_are_set_side_by_side_with_the_primary_metric_first():
    memory = {"metric": "peak_memory", "unit": "B"}
    control = [result(5, identifier="a", **memory), result(100, identifier="a")]
    treatment = [result(9, device="iphone", identifier="b", **memory), result(50, device="iphone", identifier="b")]
    assert [(one.metric, one.verdict, one.is_regression, one.device) for one in compare_stored(control, treatment)] == [
        ("latency", "faster", False, "pixel → iphone"),
        ("peak_memory", "slower", False, "pixel → iphone"),
    ]


def test_each_device_is_compared_with_itself_and_they_share_the_error():
    control = [result(100, 8), result(500, 8, device="board")]
    treatment = [result(500, 8, device="board"), result(120, 8), result(1, 8, side="control")]
    found = compare_stored(control, treatment)
    assert [(one.device, one.verdict, one.confidence) for one in found] == [
        ("board", "same", 0.995),
        ("pixel", "slower", 0.995),
    ]


def test_a_very_long_run_is_thinned():
    assert compare_results([result(100, launches=1000)], [result(300, launches=1000)])[0].pairs == 100


def test_runs_with_nothing_in_common_are_an_error():
    with pytest.raises(UserError, match="nothing in common"):
        compare_stored([result(1)], [result(1, unit="cycles")])
    with pytest.raises(UserError, match='Did you mean "latency"'):
        compare_stored([result(1)], [result(1)], metric="latancy")
