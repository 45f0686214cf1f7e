import random
from datetime import UTC, datetime

import pytest

from benchmark.core.verdicts.change_points import find_change_point
from benchmark.core.verdicts.comparison import Comparison, Pair
from benchmark.core.verdicts.noise import measure_noise
from tests.rig.noise import judge_sequentially


def noisy(rng, points, level=100, noise=0.02):
    return [level * rng.lognormvariate(0, noise) for _ in range(points)]


def test_a_small_lasting_step_is_placed():
    rng = random.Random(1)
    found = [find_change_point(noisy(rng, 40) + noisy(rng, 8, level=108)) for _ in range(100)]
    assert sum(step is not None and step.index == 40 for step in found) >= 80
    assert all(step.after / step.before == pytest.approx(1.08, abs=0.04) for step in found if step)


def test_one_far_point_nominates_at_once():
    step = find_change_point([100, 101, 99, 100, 102, 150])
    assert (step.index, step.before, step.after) == (5, 100, 150)


@pytest.mark.parametrize(
    "values", [[], [1, 1, 1, 1, 9], [7] * 40, [100] * 20 + [101] * 10, [0] * 30]
)
def test_too_few_points_or_too_small_a_step_is_no_change(values):
    assert find_change_point(values) is None


def test_independent_noise_is_seldom_nominated():
    rng = random.Random(2)
    # At one in a thousand, more than 10 of 3,000 would happen in fewer than one run in a thousand.
    assert sum(find_change_point(noisy(rng, 30, noise=0.05)) is not None for _ in range(3000)) <= 10


def calibration(rng, pairs, level=100, past=()):
    samples = [
        Pair(control=a, treatment=b, first="control")
        for a, b in (noisy(rng, 2, level) for _ in range(pairs))
    ]
    figures = {"change": 0, "margin": 0.02, "pairs": pairs, "control": level, "treatment": level}
    comparison = Comparison(metric="latency", verdict="same", samples=samples, **figures)
    return measure_noise(comparison, past, job=1, time=datetime.now(UTC))


def test_the_change_that_a_noise_report_calls_detectable_is_found_about_nine_times_in_ten():
    rng = random.Random(3)
    report = calibration(rng, 2000)
    assert report.noise == pytest.approx(0.02, rel=0.05)
    level = 100 * (1 + report.detectable)
    verdicts = [
        judge_sequentially(noisy(rng, 40), noisy(rng, 40, level), margin=0.001) for _ in range(300)
    ]
    assert 0.8 < sum(judged.verdict == "slower" for judged in verdicts) / 300 < 0.97


@pytest.mark.parametrize(
    ("level", "past", "drifted"), [(100, [], False), (101, [100], False), (115, [100, 101], True)]
)
def test_a_device_far_from_its_past_has_drifted(level, past, drifted):
    assert calibration(random.Random(4), 20, level, past).drifted is drifted
