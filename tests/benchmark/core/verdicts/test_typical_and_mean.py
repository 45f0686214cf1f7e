"""A slowdown of a few iterations, on a device that disturbs many."""

from collections import Counter

import numpy as np
import pytest

from benchmark.core.results.measurement import Measurement
from benchmark.core.verdicts.paired import judge_primary
from benchmark.core.verdicts.readings import LaunchedPair, read_launch
from benchmark.core.verdicts.rules import Margins
from benchmark.core.verdicts.stopping import plan_analyses
from tests.rig.noise import CELL


def verdict(control, treatment, most_pairs=23):
    """`control` and `treatment` each give one launch's iterations."""
    pairs = []
    for analysis in plan_analyses(most_pairs):
        while len(pairs) < analysis.pairs:
            launches = [list(side()) for side in (control, treatment)]
            readings = [
                read_launch(CELL, [Measurement(metric="latency", unit="us", values=one)])
                for one in launches
            ]
            pairs.append(LaunchedPair(*readings, "control", len(launches[0])))
        found = judge_primary(next(iter(pairs[0].control)), pairs, analysis.error, Margins())
        if found.verdict != "inconclusive":
            break
    return found


@pytest.mark.parametrize("disturbed", [0.1, 0.3])
def test_one_slow_iteration_in_five_does_not_pass_beside_noise(disturbed):
    random = np.random.default_rng(0)

    def launch(extra=0.0):
        stalls = np.where(random.random(35) < disturbed, 1 + random.random(35), 1)
        return (
            random.lognormal(9, 0.01, 35)
            * stalls
            * (1 + extra * (np.arange(35) % 5 == random.integers(5)))
        )

    found = [verdict(launch, lambda: launch(0.25)) for _ in range(20)]
    assert Counter(comparison.exit_status for comparison in found)[0] == 0


def test_it_is_seen_in_a_launch_of_only_five_iterations():
    found = verdict(lambda: [100] * 5, lambda: [100, 100, 200, 100, 100])
    assert (found.verdict, found.change) == ("slower", pytest.approx(0.2))


def test_a_slow_start_does_not_dilute_a_slowdown_of_the_rest():
    found = verdict(lambda: [9000, 100, 100, 100, 100], lambda: [9000, 105, 105, 105, 105])
    assert (found.verdict, found.change) == ("slower", pytest.approx(0.05, abs=1e-3))
