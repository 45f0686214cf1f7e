import pytest

from ailab.client.verdicts import compare_stored
from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import Result
from benchmark.core.verdicts.matching import SideSettings
from benchmark.core.verdicts.wording import advice


def compare_results(*sides, **options):
    return compare_stored(*sides, **options).comparisons


def result(level, launches=5, device="pixel", side="", conditions=None, **names):
    values = [
        level * (1 + launch / 1000 + run / 10**5) for launch in range(launches) for run in range(20)
    ]
    names = {"identifier": "net", "metric": "latency", "unit": "us"} | names
    measured = Measurement(values=values, launches=[20] * launches, **names)
    return Result.of(measured, device=device, side=side, conditions=conditions or {})


def test_stored_runs_are_judged_by_their_launches_and_marked_as_not_interleaved():
    [found] = compare_results([result(100)], [result(110)])
    assert (found.verdict, found.pairs, found.interleaved, found.primary) == (
        "slower",
        5,
        False,
        True,
    )
    assert found.change == pytest.approx(0.1)


def test_an_identifier_that_was_used_again_stands_for_its_newest_job():
    slow, fast = (
        result(level).model_copy(update={"job": job}) for level, job in ((130, 1), (100, 2))
    )
    [found] = compare_results([slow, fast], [result(130)])
    assert (found.verdict, found.change) == ("slower", pytest.approx(0.3))


@pytest.mark.parametrize(
    ("metric", "verdict"),
    [
        *((name, "slower") for name in ("gflops", "TOPS", "ipc", "my_score", "memory_bandwidth")),
        ("score_loss", "faster"),
    ],
)
def test_whether_a_fall_is_worse_follows_the_metrics_name(metric, verdict):
    [found] = compare_results(
        *([result(level, metric=metric, unit="count")] for level in (100, 50))
    )
    assert found.verdict == verdict


def test_the_iterations_of_one_launch_are_no_evidence():
    [found] = compare_results([result(100, launches=1)], [result(200, launches=1)])
    assert (found.verdict, found.low, found.change) == ("inconclusive", None, pytest.approx(1))
    assert "--set launches=5" in advice(found)


def test_two_models_on_two_devices_are_set_side_by_side_with_the_primary_metric_first():
    memory = {"metric": "peak_memory", "unit": "B"}
    control = [result(5, identifier="a", **memory), result(100, identifier="a")]
    treatment = [
        result(9, device="iphone", identifier="b", **memory),
        result(50, device="iphone", identifier="b"),
    ]
    assert [
        (judged.metric, judged.verdict, judged.is_regression, judged.device)
        for judged in compare_results(control, treatment)
    ] == [
        ("latency", "faster", False, "pixel → iphone"),
        ("peak_memory", "slower", False, "pixel → iphone"),
    ]


def test_each_device_is_compared_with_itself_and_they_share_the_error():
    control = [result(100, 8), result(500, 8, device="board")]
    treatment = [result(500, 8, device="board"), result(120, 8), result(1, 8, side="control")]
    found = compare_results(control, treatment)
    assert [(judged.device, judged.verdict, judged.confidence) for judged in found] == [
        ("board", "same", 0.995),
        ("pixel", "slower", 0.995),
    ]


def test_a_very_long_run_is_thinned():
    assert (
        compare_results([result(100, launches=1000)], [result(300, launches=1000)])[0].pairs == 100
    )


def test_runs_with_nothing_in_common_are_an_error():
    with pytest.raises(UserError, match="nothing in common"):
        compare_stored([result(1)], [result(1, unit="cycles")])
    with pytest.raises(UserError, match='Did you mean "latency"'):
        compare_stored([result(1)], [result(1)], metric="latancy")


@pytest.mark.parametrize("metric", ["stops", "ops", "hit_ratio"])
def test_a_metric_with_no_direction_gets_no_verdict_until_either_run_declares_one(metric):
    control, treatment = ([result(level, metric=metric, unit="count")] for level in (100, 50))
    with pytest.raises(UserError, match="better: higher"):
        compare_stored(control, treatment)
    declared = [control[0].model_copy(update={"better": "higher"})]
    assert compare_results(declared, treatment)[0].verdict == "slower"


def test_a_slowdown_of_one_iteration_in_five_is_seen():
    steady = result(100)
    values = [value * (1.5 if number % 5 == 0 else 1) for number, value in enumerate(steady.values)]
    [found] = compare_results([steady], [steady.model_copy(update={"values": values})])
    assert (found.verdict, round(found.change, 3)) == ("slower", 0.1)


def test_other_parameters_are_refused_with_both_named_unless_they_are_the_question():
    control, treatment = ([result(100, params={"threads": threads})] for threads in (1, 4))
    with pytest.raises(UserError, match=r"net \(threads=1\) and the treatment net \(threads=4\)"):
        compare_stored(control, treatment)
    [found] = compare_results(
        control, treatment, settings=SideSettings({"threads": "1"}, {"threads": "4"})
    )
    assert (found.control_build.settings, found.treatment_build.settings) == (
        "threads=1",
        "threads=4",
    )
    with pytest.raises(UserError, match=r"not run with threads=2\. It has: 4"):
        compare_stored(
            control, treatment, settings=SideSettings({"threads": "1"}, {"threads": "2"})
        )


def test_two_points_of_one_sweep_can_be_compared_and_the_rest_of_a_sweep_is_listed():
    sweep = [result(100 * batch, params={"batch": batch}) for batch in (1, 2, 4)]
    [found] = compare_results(sweep, sweep, settings=SideSettings({"batch": "1"}, {"batch": "4"}))
    assert found.change == pytest.approx(3)
    assert [(test.name, test.side) for test in compare_stored(sweep, sweep[:2]).unmatched] == [
        ("net (batch=4)", "control")
    ]


def test_other_shapes_are_refused_even_where_the_parameters_do_not_tell_them():
    control, treatment = (
        [result(100, conditions={"inputs": f"ids [1, {size}]"})] for size in (128, 1)
    )
    with pytest.raises(UserError, match=r"takes ids \[1, 128\] and the treatment ids \[1, 1\]"):
        compare_stored(control, treatment)
    assert compare_results(
        control, treatment, settings=SideSettings({"ids": "1,128"}, {"ids": "1,1"})
    )


def test_models_of_different_names_are_compared_only_if_they_take_and_give_the_same():
    def model(name, outputs):
        return [
            result(100, net_name=name, conditions={"inputs": "image [1, 3]", "outputs": outputs})
        ]

    assert compare_results(model("v1", "class [1, 10]"), model("v2", "class [1, 10]"))
    unrelated = model("classifier", "class [1, 10]"), model("detector", "boxes [1, 4]")
    with pytest.raises(
        UserError, match="add: --control-set model=classifier --treatment-set model=detector"
    ):
        compare_stored(*unrelated)
    assert compare_results(
        *unrelated, settings=SideSettings({"model": "classifier"}, {"model": "detector"})
    )


def test_a_renamed_input_is_held_against_its_twin_beside_one_that_kept_its_name():
    inputs = ("image [1, 224], gain [1]", "pixels [1, 32], gain [1]")
    with pytest.raises(UserError, match="different work"):
        compare_stored(*([result(100, conditions={"inputs": listed})] for listed in inputs))
