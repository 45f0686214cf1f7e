import random

import pytest

from benchmark.core.results.sustained import MOST_WINDOWS, Level, endurance, levels


def each_second(*values):
    return [Level(second + 0.5, value) for second, value in enumerate(values)]


@pytest.mark.parametrize(("better", "fast", "slow"), [("lower", 10, 16), ("higher", 32, 20)])
def test_a_step_down_gives_both_levels_and_its_time(better, fast, slow):
    found = endurance(each_second(*[fast] * 40, *[slow] * 60), better)
    assert (found.peak, found.sustained, found.ratio) == (fast, slow, 0.625)
    assert found.throttled_at == 40


@pytest.mark.parametrize(
    "latencies",
    [
        [10] * 100,
        [10] * 50 + [11] * 50,
        [30] * 10 + [10] * 90,
        [10] * 50 + [40, 40] + [10] * 48,
        [10] * 50 + [2] + [10] * 49,
        [10, 13, 10, 12, 10, 10, 10, 10, 10, 10, 10],
    ],
    ids=["steady", "within a tenth", "slow start", "brief stall", "one lucky window", "two dips"],
)
def test_what_is_no_throttling(latencies):
    found = endurance(each_second(*latencies), "lower")
    assert (found.peak, found.throttled_at) == (10, None)


def test_a_slow_decline_is_throttled_where_it_has_lost_a_tenth():
    found = endurance(each_second(*[100 - second / 4 for second in range(200)]), "higher")
    assert found.throttled_at == pytest.approx(41, abs=1)
    assert found.sustained == pytest.approx(56, abs=0.5)


def test_a_long_first_reading_is_the_peak_although_the_second_is_slower():
    rates = [30, 24, 20, 20, 20, 20, 20, 20]
    found = endurance([Level(15 + 30 * start, rate) for start, rate in enumerate(rates)], "higher")
    assert (found.peak, found.sustained, found.throttled_at) == (30, 20, 30)


def test_a_device_that_recovers_was_still_throttled():
    found = endurance(each_second(*[10] * 20, *[20] * 20, *[10] * 60), "lower")
    assert (found.ratio, found.throttled_at) == (1, 20)


def test_noise_is_not_taken_for_throttling_and_does_not_hide_it():
    noise = random.Random(0)
    for _ in range(10):
        steady = [Level(n / 20, noise.lognormvariate(0, 0.1)) for n in range(12_000)]
        assert endurance(levels(steady), "lower").throttled_at is None
        hot = [Level(at, value * (1.2 if at > 200 else 1)) for at, value in steady]
        assert endurance(levels(hot), "lower").throttled_at == pytest.approx(200, abs=3)


def test_the_last_quarter_is_of_the_time_and_not_of_the_readings():
    quick = [Level(second, 1) for second in range(60)]
    slow = [Level(second, 10) for second in range(60, 101, 10)]
    assert endurance(quick + slow, "lower").sustained == 10


def test_levels_are_few_and_a_time_with_no_sample_has_none():
    samples = [Level(n / 10, 5) for n in range(36_000) if not 10_000 < n < 20_000]
    found = levels(samples)
    assert 200 < len(found) <= MOST_WINDOWS
    assert not [level for level in found if 1001 < level.moment < 1999]


def test_the_level_of_a_rate_is_its_work_over_its_time():
    assert levels([Level(1, 10), Level(1, 30)], is_rate=True) == [Level(1, 15)]
