import math
import random

import pytest

from benchmark.core.results.energy import Meaningless, Trace, draw

IDLE, RUN = (0, 5), (5, 15)


def sampled(watts, step=0.01):
    return Trace.of_power([(n * step, watts(n * step)) for n in range(round(16 / step))])


def test_the_idle_draw_is_subtracted():
    drawn = draw(sampled(lambda t: 2.5 if 5 < t <= 15 else 0.5), IDLE, RUN, shortest=1)
    assert (drawn.watts, drawn.idle_watts, drawn.joules) == pytest.approx((2, 0.5, 20), rel=0.002)


def test_bursts_under_noise_and_ripple_give_their_known_energy():
    noise = random.Random(1)

    def watts(t):
        burst = 4 if 5 <= t < 15 and t % 0.1 < 0.025 else 0
        return 0.6 + 0.2 * math.sin(100 * math.pi * t) + noise.gauss(0, 0.1) + burst

    assert draw(sampled(watts, step=0.0002), IDLE, RUN, shortest=1).joules == pytest.approx(
        100 * 4 * 0.025, rel=0.01
    )


def test_uneven_samples_are_weighted_by_time():
    assert Trace.of_power([(0, 1), (0.1, 1), (0.2, 1), (1, 1), (1, 3), (4, 3)]).watts(
        (0, 4)
    ) == pytest.approx(2.5)


def test_a_counter_that_wraps_loses_nothing():
    trace = Trace.of_counter([(t, (90 + 30 * t) % 100) for t in range(11)], wraps_at=100)
    assert trace.watts((0.5, 9.5)) == pytest.approx(30)


@pytest.mark.parametrize(
    ("watts", "run", "reason"),
    [
        (lambda t: 1 + (t > 5), (5, 5.3), "the run took 0.3 s, and this meter needs 1 s"),
        (lambda t: 1, RUN, "cannot be told from the idle 1 W"),
        (lambda t: 2 - (t > 5), RUN, "cannot be told"),
        (lambda t: 3 if t < 1 else 1 if t < 5 else 1.6, RUN, "cannot be told"),
        (lambda t: 1 + (t > 5), (5, 20), "do not cover the launch"),
    ],
)
def test_a_reading_that_means_nothing_gives_no_number(watts, run, reason):
    with pytest.raises(Meaningless, match=reason):
        draw(sampled(watts), IDLE, run, shortest=1)
