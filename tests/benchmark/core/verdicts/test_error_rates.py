import numpy as np
import pytest

from benchmark.core.verdicts.operators import judge_operators
from tests.rig import noise


def test_the_binomial_bound_is_that_of_the_tables():
    assert (noise.most_allowed(2000, 0.01), noise.most_allowed(100, 0.5)) == (35, 65)


@pytest.mark.parametrize("device", [noise.recorded, noise.heating, noise.heavy_tailed])
def test_identical_builds_are_called_different_at_most_once_in_a_hundred(device):
    found = noise.verdicts(device, 2000)
    assert found["slower"] + found["faster"] <= noise.most_allowed(2000, 0.01)


def test_prefill_and_decoding_together_keep_to_the_one_error_rate():
    shared = noise.called_different(noise.verdicts_on_both_rates(noise.recorded, 2000))
    assert shared <= noise.most_allowed(2000, 0.01)


def test_a_loss_in_prefill_and_a_gain_in_decoding_are_both_found():
    found = noise.verdicts_on_both_rates(noise.quiet, 200, slowdowns=(0.05, -0.05))
    assert 200 - found["slower", "faster"] <= noise.most_allowed(200, 0.01)


@pytest.mark.parametrize("margin", [0.02, 1e-6])
def test_recorded_turns_of_unchanged_work_keep_the_promise_at_any_margin(margin):
    found = noise.replayed_verdicts(2000, margin)
    assert found["slower"] + found["faster"] <= noise.most_allowed(2000, 0.01)


def test_a_slowdown_of_three_percent_under_two_of_noise_is_found_nine_times_in_ten():
    assert 1000 - noise.verdicts(noise.quiet, 1000, slowdown=0.03)["slower"] <= noise.most_allowed(
        1000, 0.1
    )


def test_any_of_300_unchanged_operators_is_flagged_at_most_once_in_twenty():
    random = np.random.default_rng(0)
    flagged = sum(
        bool(judge_operators(*noise.profiles(random, pairs=10)).changed) for _ in range(300)
    )
    assert flagged <= noise.most_allowed(300, 0.05)
