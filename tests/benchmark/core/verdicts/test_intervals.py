import math
import subprocess
import sys
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.core.verdicts.comparison import Judgement
from benchmark.core.verdicts.groups import Operator
from benchmark.core.verdicts.intervals import judge_pairs, judge_unpaired
from benchmark.core.verdicts.operators import judge_operators
from benchmark.core.verdicts.ranks import paired_shift, unpaired_shift
from benchmark.core.verdicts.rules import Rule
from benchmark.core.verdicts.stopping import ERROR_RATE, TYPICAL_SHARE, analysis_due, plan_analyses
from tests.rig import noise


def test_each_analysis_spends_a_quarter_of_the_error_that_is_left_and_the_last_spends_the_rest():
    analyses = [(analysis.pairs, round(analysis.error, 5)) for analysis in plan_analyses(40)]
    assert analyses == [(10, 0.00125), (15, 0.00094), (23, 0.0007), (35, 0.00053), (40, 0.00158)]


@given(st.integers(1, 1000), st.integers(1, 10**4))
def test_the_analyses_spend_no_more_wherever_a_time_budget_ends_them(last, family):
    analyses = filter(
        None, (analysis_due(pairs, family, pairs == last) for pairs in range(1, last + 1))
    )
    assert sum(analysis.error for analysis in analyses) == pytest.approx(ERROR_RATE / family)


@given(st.integers(1, 1000), st.integers(1, 10**7))
def test_analyses_spend_their_share_of_the_error_and_none_comes_before_a_verdict_is_possible(
    max_pairs, family
):
    analyses = plan_analyses(max_pairs, family)
    sizes = [analysis.pairs for analysis in analyses]
    assert sum(analysis.error for analysis in analyses) == pytest.approx(ERROR_RATE / family)
    assert sizes == sorted(set(sizes)) and sizes[-1] == max_pairs
    assert all(0.5**analysis.pairs <= analysis.error * TYPICAL_SHARE for analysis in analyses[:-1])


@pytest.mark.parametrize(("error", "count"), [(0.001, 1), (0.005, 5), (0.025, 25)])
def test_the_paired_interval_is_exact_over_every_fall_of_the_coin(error, count):
    sizes = np.random.default_rng(0).random(10)
    lows = [paired_shift(sizes * signs, error).bounds[0] for signs in product([-1, 1], repeat=10)]
    assert sum(low > 0 for low in lows) == count == math.floor(error * 1024)


def test_ties_and_zeros_do_not_raise_the_error():
    sizes = np.array([0, 0, 1, 1, 1, 1, 2, 2, 2, 5])
    lows = [paired_shift(sizes * signs, 0.025).bounds[0] for signs in product([-1, 1], repeat=10)]
    assert 0 < sum(low > 0 for low in lows) <= 0.025 * 1024


def test_the_unpaired_interval_is_exact_over_every_split():
    values = np.random.default_rng(0).random(12)
    splits = [list(chosen) for chosen in combinations(range(12), 5)]
    lows = [
        unpaired_shift(values[chosen], np.delete(values, chosen), 0.025).bounds[0]
        for chosen in splits
    ]
    # The tables' critical value for 5 and 7 values is 5, which 19 of the 792 splits reach.
    assert sum(low > 0 for low in lows) == 19


@pytest.mark.parametrize(
    ("control", "treatment", "verdict", "change"),
    [
        (100, 100, "same", 0),
        (100, 101, "same", 0.01),
        (100, 102, "slower", 0.02),
        (100, 50, "faster", -0.5),
        (0, 0, "same", 0),
        (0, 5, "slower", 1),
        (5, 0, "faster", -1),
        (-10, -5, "slower", 0.5),
        (1e-300, 1e100, "slower", 1e100),
    ],
)
def test_constant_launches_settle_at_the_first_analysis(control, treatment, verdict, change):
    found = noise.judge_sequentially([control] * 40, [treatment] * 40)
    assert (found.verdict, found.pairs) == (verdict, 10)
    assert (found.low, found.change, found.high) == pytest.approx([change] * 3)


def test_slower_is_worse_in_the_metrics_own_direction():
    found = judge_pairs([100] * 10, [80] * 10, 0.001, Rule(less_is_better=False))
    assert (found.verdict, found.change) == ("slower", pytest.approx(-0.2))


def test_too_few_pairs_give_no_interval_and_say_how_many_it_takes():
    found = noise.judge_sequentially([1] * 7, [9] * 7)
    assert (found.verdict, found.low, found.high, found.pairs_needed) == (
        "inconclusive",
        None,
        None,
        8,
    )
    assert noise.judge_sequentially([1] * 8, [9] * 8).verdict == "slower"


def test_the_pairs_said_to_be_needed_usually_settle_it():
    random, settled = np.random.default_rng(0), []
    for _ in range(100):
        control, treatment = random.lognormal(0, 0.1, (2, 1000)) * [[1], [1.05]]
        first = judge_pairs(control[:20].tolist(), treatment[:20].tolist(), 0.005, Rule())
        if first.verdict == "inconclusive" and (needed := first.pairs_needed) <= 300:
            again = judge_pairs(
                control[:needed].tolist(), treatment[:needed].tolist(), 0.005, Rule()
            )
            settled.append(again.verdict == "slower")
    assert len(settled) > 20 and sum(settled) > len(settled) / 2


@given(
    st.lists(st.tuples(st.floats(-1e100, 1e100), st.floats(-1e100, 1e100)), min_size=1, max_size=15)
)
def test_any_numbers_give_a_judgement_that_can_be_stored(pairs):
    for judge in (judge_pairs, judge_unpaired):
        found = judge(*zip(*pairs, strict=True), 0.005, Rule())
        assert Judgement.model_validate_json(found.model_dump_json()) == found
        assert found.low is None or found.low <= found.change <= found.high


@given(st.lists(st.tuples(st.floats(100, 103), st.floats(101, 107)), min_size=10, max_size=15))
def test_swapping_the_sides_mirrors_the_verdict(pairs):
    control, treatment = zip(*pairs, strict=True)
    verdict = judge_pairs(control, treatment, 0.005, Rule()).verdict
    mirror = {"slower": "faster", "faster": "slower"}.get(verdict, verdict)
    assert judge_pairs(treatment, control, 0.005, Rule()).verdict == mirror


@pytest.mark.parametrize("pairs", [10, 40])
def test_slowed_operators_are_ranked_by_the_time_they_add(pairs):
    control, treatment = noise.profiles(np.random.default_rng(0), pairs, slowed={3: 3, 7: 1.5})
    for launch in control + treatment:
        launch[Operator("op7", "Conv")] *= 1e5
    found = judge_operators(control, treatment)
    changed = found.changed
    assert found.responsible == changed[:1]
    assert [(one.name, round(one.change * 2) / 2) for one in changed[:2]] == [
        ("op7", 0.5),
        ("op3", 2),
    ]


def test_operators_of_one_side_are_listed_apart_and_idle_ones_are_not_flagged():
    idle, old, new = Operator("idle"), Operator("relu", "Relu"), Operator("gelu", "Gelu")
    found = judge_operators([{idle: 0, old: 5}] * 10, [{idle: 0, new: 30}] * 10)
    assert (found.tested, found.changed) == (1, [])
    assert [(one.name, one.added) for one in found.unmatched] == [("gelu", 30), ("relu", -5)]


def test_a_run_that_compares_nothing_loads_no_numpy():
    script = "import sys, ailab.cli.run, ailab.client.local; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
