import pytest
import yaml
from pydantic import ValidationError

from benchmark.core.device import DeviceInfo, Facts
from benchmark.core.errors import UserError, explain
from benchmark.core.jobs.budgets import check_budgets, expected_failures, refuse_unclear_budgets
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.metrics import direction
from benchmark.core.results.statistics import Summary
from benchmark.core.spec.expand import expand
from benchmark.core.spec.sections import Spec

PIXEL = DeviceInfo(
    kind="Pixel-8-14",
    hash="SERIAL1",
    platform="android",
    facts=Facts(build="AP2A.24", tags=["big"]),
)
RESULTS = [
    Measurement(metric="latency", unit="us", values=[1000 * ms for ms in range(101)]),
    Measurement(metric="latency", unit="us", values=[9e6], scope="operator", type="conv 1"),
    Measurement(metric="peak_memory", unit="B", values=[301e6]),
    Measurement(metric="tokens_per_second", unit="1/s", values=[10, 12, 14]),
    Measurement(metric="accuracy", values=[0.9]),
    Measurement(metric="decode", unit="us", summary=Summary(mean=5)),
]


def cell(**test):
    return expand(
        Spec.model_validate({"model": {"name": "net"}, "tests": [{"command": "true", **test}]}), {}
    )[0]


def audit(budget, **test):
    return check_budgets(cell(budget=budget, **test), RESULTS, PIXEL)


@pytest.mark.parametrize(
    ("metric", "statistic", "kept", "broken"),
    [
        ("latency", "p50", "50 ms", "49.9ms"),
        ("delay", "mean", "0.05 s", "49999 µs"),
        ("latency", "p99.5", "99.5 ms", "99.4 ms"),
        ("latency", "cv", "60%", 0.5),
        ("latency", "num_runs", 101, 102),
        ("conv 1 latency", "p50", "9 s", "8 s"),
        ("peak_memory", "p100", "300 MiB", "300 MB"),
        ("tokens_per_second", "p50", "12 tok/s", 13),
        ("tokens_per_second", "MAD", 3, 1),
        ("accuracy", "mean", 0.8, 0.95),
        ("decode", "mean", "5 us", "4 us"),
    ],
)
def test_a_budget_holds_in_the_direction_that_the_metric_calls_worse(
    metric, statistic, kept, broken
):
    assert [check.fails for check in audit({metric: {statistic: kept}}).checks] == [False]
    assert [check.fails for check in audit({metric: {statistic: broken}}).checks] == [True]


@pytest.mark.parametrize(
    ("budget", "fault"),
    [
        (
            {"latancy": {"p50": "1 s"}},
            'budget.latancy.p50 matches no result of the test. Did you mean "latency"?',
        ),
        ({"energy": {"p50": "1 J"}}, "It reports latency, peak_memory"),
        ({"decode": {"p99": "1 s"}}, "no samples of decode that yield p99"),
        ({"decode": {"mean": "1 MB"}}, 'is "1 MB", but the result is 5 us'),
        ({"decode": {"mean": 20}}, 'is "20", but the result is 5 us'),
        ({"latency": {"p50": {"Pixle*": "1 s"}}}, "has no limit for Pixel-8-14"),
    ],
)
def test_a_budget_that_cannot_be_checked_is_a_fault_and_never_a_pass(budget, fault):
    found = audit(budget)
    assert found.checks == [] and fault in found.faults[0]


def test_the_most_specific_device_sets_the_limit_in_any_order():
    selectors = ["*", "android", "Pix*", "Pixel-8*", "tag:big", "Pixel-8-14", "SERIAL1"]
    for count in range(1, len(selectors) + 1):
        limits = [(selector, f"{number} us") for number, selector in enumerate(selectors[:count])]
        for order in (limits, limits[::-1]):
            assert (
                audit({"latency": {"p50": dict(order) | {"iPhone*": "1 s"}}}).checks[0].limit
                == count - 1
            )


def test_devices_can_be_exempted():
    found = audit({"latency": {"p50": {"iPhone*": "1 ms", "*": None}}})
    assert (found.checks, found.faults) == ([], [])


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"budget": "20 ms"}, "tests[0].budget: should name metrics"),
        ({"budget": {"latency": "20 ms"}}, "tests[0].budget.latency: should name statistics"),
        ({"budget": {"latency": {}}}, "tests[0].budget.latency: should name statistics"),
        (
            {"budget": {"latency": {"median": "2 s"}}},
            'budget.latency.median: is not a statistic. Did you mean "p50"?',
        ),
        ({"budget": {"latency": {"p101": "2 s"}}}, "budget.latency.p101: is not a statistic"),
        (
            {"budget": {"latency": {"p50": 20}}},
            'tests[0].budget.latency.p50: "20" needs a unit of latency',
        ),
        ({"budget": {"latency": {"p50": "20 MB"}}}, 'as in "20 ms"'),
        ({"budget": {"latency": {"p50": "2,5 ms"}}}, "decimal point"),
        ({"budget": {"latency": {"p50": "-2 ms"}}}, "out of range"),
        ({"budget": {"latency": {"p50": None}}}, "should be a limit"),
        ({"budget": {"latency": {"p50": {"*": None}}}}, "should be a limit"),
        ({"budget": {"latency": {"cv": "2 ms"}}}, "cv has no unit"),
        (
            {"budget": {"latency": {"p50": {"host": "fast"}}}},
            'tests[0].budget.latency.p50.host: "fast" is not a',
        ),
        (
            {"expected_failures": [{"devices": "host"}]},
            "tests[0].expected_failures[0].reason is missing",
        ),
        ({"expected_failures": [{"reason": " "}]}, "reason: should say why"),
        (
            {"expected_failures": [{"reason": "x", "phones": "a"}]},
            "expected_failures[0].phones is not a field",
        ),
        (
            {"expected_failures": [{"reason": "x", "budget": "power"}]},
            "expected_failures[0].budget: the test has no",
        ),
    ],
)
def test_a_bad_budget_is_refused_by_its_field(test, message):
    with pytest.raises(ValidationError) as refused:
        cell(**test)
    assert message in explain(refused.value)


@pytest.mark.parametrize(
    ("where", "applies"),
    [
        ({}, True),
        (
            {
                "devices": ["iPhone*", "Pixel*"],
                "os_builds": "AP2A.*",
                "commits": "abc12",
                "params": {"batch": "4"},
            },
            True,
        ),
        ({"devices": "iPhone*"}, False),
        ({"devices": "Pixel*", "os_builds": "UQ1A*"}, False),
        ({"commits": "def"}, False),
        ({"params": {"batch": 8}}, False),
    ],
)
def test_a_failure_is_expected_only_where_every_field_matches(where, applies):
    excused = cell(matrix={"batch": [4]}, expected_failures=[{"reason": "known", **where}])
    assert bool(expected_failures(excused, PIXEL, "abc1234")) == applies


def test_an_excuse_for_one_budget_covers_no_other():
    budget = {"latency": {"p50": "1 ms"}, "peak_memory": {"p50": "1 MB"}}
    found = audit(budget, expected_failures=[{"reason": "leak", "budget": "peak_memory"}])
    assert [(check.broken, check.fails, check.expected) for check in found.checks] == [
        (True, True, ""),
        (True, False, "leak"),
    ]


def test_a_metrics_name_says_which_way_is_better():
    rising = [
        "top1",
        "top_5_acc",
        "mAP",
        "map@50",
        "f1",
        "fps",
        "images_per_sec",
        "top1_accuracy",
        "mIoU",
    ]
    falling = ["latency", "top1_error", "accuracy_drop", "max_abs_error"]
    falling += [
        "delay",
        "load_time",
        "cpu_atom_cycles",
        "cache_misses_u",
        "l1_miss_rate",
        "val_loss",
    ]
    unknown = [
        "hit_ratio",
        "cache_accesses",
        "map_calls",
        "laptop1",
        "error_free_share",
        "latency_drop",
    ]
    assert {direction(name) for name in rising} == {"higher"}
    assert {direction(name) for name in falling} == {"lower"}
    assert {direction(name) for name in unknown} == {""}


def test_a_unit_says_which_way_is_better_unless_the_test_does():
    units = ["ms", "MiB", "mJ", "W", "tok/s", "MB/s", "count", "%"]
    assert [direction("mine", unit) for unit in units] == [
        *["lower"] * 4,
        "higher",
        "higher",
        "",
        "",
    ]
    assert direction("free_space", "B", "higher") == "higher"


@pytest.mark.parametrize(("better", "fails"), [("higher", True), ("lower", False)])
def test_a_budget_follows_the_declared_direction(better, fails):
    test = cell(budget={"hit_ratio": {"p50": 0.9}}, metrics={"hit_ratio": {"better": better}})
    (check,) = check_budgets(test, [Measurement(metric="hit_ratio", values=[0.5])], PIXEL).checks
    assert (check.fails, check.better) == (fails, better)


@pytest.mark.parametrize("metric", ["hit_ratio", "hits: warm, cold"])
def test_a_budget_with_no_direction_gives_the_line_that_declares_it(metric):
    budget = {metric: {"p50": 0.9, "stdev": 1, "num_runs": 2}}
    results = [Measurement(metric=metric, values=[0.5, 0.6])]
    found = check_budgets(cell(budget=budget), results, PIXEL)
    assert [check.statistic for check in found.checks] == ["stdev", "num_runs"]
    (fault,) = found.faults
    pasted = yaml.safe_load(fault[fault.index("metrics: {") :])
    assert check_budgets(cell(budget=budget, **pasted), results, PIXEL).checks[0].fails


def test_a_limits_unit_shows_before_any_run_that_a_direction_is_lacking():
    with pytest.raises(UserError, match=r"metrics: \{hit_ratio: \{better: higher\}\}"):
        refuse_unclear_budgets(cell(budget={"hit_ratio": {"p50": "90%"}}))
    known = {"hit_ratio": {"p50": "90%"}, "frames": {"p50": 30}, "conv 1 mine": {"p50": "1 ms"}}
    refuse_unclear_budgets(cell(budget=known, metrics={"hit_ratio": {"better": "higher"}}))


def test_one_sample_keeps_no_budget_on_its_spread_and_is_each_percentile():
    found = audit({"peak_memory": {"cv": "5%", "stdev": "1 MB", "p10": "300 MB"}})
    assert [(check.statistic, check.value) for check in found.checks] == [("p10", 301e6)]
    assert ["has one sample, and so no spread" in fault for fault in found.faults] == [True, True]


def test_a_cv_that_lacks_its_percent_sign_is_refused():
    with pytest.raises(UserError, match='Write "5%", or "500%"'):
        refuse_unclear_budgets(cell(budget={"latency": {"cv": 5}}))
    refuse_unclear_budgets(cell(budget={"latency": {"cv": 0.05}, "load_time": {"cv": "150%"}}))


@pytest.mark.parametrize("declared", [{"better": "more"}, {"beter": "higher"}, {}, "higher"])
def test_a_direction_is_higher_or_lower(declared):
    with pytest.raises(ValidationError, match=r"metrics\.hit_ratio"):
        cell(metrics={"hit_ratio": declared})
