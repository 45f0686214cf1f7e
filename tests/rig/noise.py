"""Simulated devices, and what the verdict makes of them.

launches.txt holds 400 consecutive launches of one unchanged ShuffleNet on a shared host: 20
latencies in us a line. turns.txt holds pairs of one unchanged model that took turns beside a busy
neighbour, as bench_turns records them.
"""

import math
from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np

from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.cell import Cell
from benchmark.core.verdicts.groups import Operator
from benchmark.core.verdicts.intervals import judge_pairs
from benchmark.core.verdicts.readings import LaunchedPair, read_launch
from benchmark.core.verdicts.rules import Rule
from benchmark.core.verdicts.stopping import TYPICAL_SHARE, plan_analyses
from benchmark.core.verdicts.typical_and_mean import judge_typical_and_means

PAIRS = 40
CELL = Cell(model={"name": "net"}, test={})


@cache
def _recorded():
    return np.median(np.loadtxt(Path(__file__).with_name("launches.txt")), axis=1)


def recorded(random, count):
    """Consecutive launches, so that their drift and autocorrelation are kept."""
    start = random.integers(len(_recorded()) - count + 1)
    return _recorded()[start : start + count]


def quiet(random, count):
    return 1000 * random.lognormal(0, 0.02, count)


def heating(random, count):
    """Slows by up to 30% as it warms, and by 3% from a pair's first launch to its second."""
    launch = np.arange(count)
    return quiet(random, count) * (1.3 - 0.3 * np.exp(-launch / 20)) * (1 + 0.03 * (launch % 2))


def heavy_tailed(random, count):
    """One launch in ten also stalls, for up to five times as long."""
    stalls = np.where(random.random(count) < 0.1, random.uniform(1, 5, count), 1)
    return 1000 * np.exp(0.03 * random.standard_t(2, count).clip(-100, 100)) * stalls


def judge_sequentially(control, treatment, family=1, margin=0.02):
    """The verdict of the first analysis that gives one, or else of the last pair."""
    for analysis in plan_analyses(len(control), family):
        seen = slice(analysis.pairs)
        found = judge_pairs(
            control[seen], treatment[seen], analysis.error * TYPICAL_SHARE, Rule(margin)
        )
        if found.verdict != "inconclusive":
            break
    return found


def compare(device, random, slowdown=0.0, family=1):
    launches = device(random, 2 * PAIRS).reshape(PAIRS, 2)
    control, treatment = random.permuted(launches, axis=1).T
    return judge_sequentially(control.tolist(), (treatment * (1 + slowdown)).tolist(), family)


def verdicts(device, trials, slowdown=0.0, family=1):
    random = np.random.default_rng(0)
    return Counter(compare(device, random, slowdown, family).verdict for _ in range(trials))


def verdicts_on_both_rates(device, trials, slowdowns=(0.0, 0.0), family=2):
    """Counts the pairs of verdicts on prefill and decoding, which one coin orders alike.

    Their noise is independent, which gives the most chances of a false verdict.
    """
    random = np.random.default_rng(0)
    counts = Counter()
    for _ in range(trials):
        is_swapped = random.random((PAIRS, 1)) < 0.5
        found = []
        for slowdown in slowdowns:
            times = device(random, 2 * PAIRS).reshape(PAIRS, 2)
            control, treatment = np.where(is_swapped, times[:, ::-1], times).T
            treatment = treatment * (1 + slowdown)
            found.append(judge_sequentially(control.tolist(), treatment.tolist(), family).verdict)
        counts[tuple(found)] += 1
    return counts


def called_different(counts):
    """Of `verdicts_on_both_rates`, the trials in which either verdict is a change."""
    return sum(count for both, count in counts.items() if {"slower", "faster"} & set(both))


@cache
def _recorded_turns():
    """Each pair as it was launched, and with its sides swapped: in each case its two views."""
    launches = [
        list(map(float, line.split()))
        for line in Path(__file__).with_name("turns.txt").read_text().splitlines()
    ]
    readings = [
        read_launch(CELL, [Measurement(metric="latency", unit="us", values=values)])
        for values in launches
    ]
    (key,) = readings[0]
    pairs = []
    for first, second, values in zip(readings[::2], readings[1::2], launches[::2], strict=True):
        ways = [
            LaunchedPair(*sides, "control", len(values))
            for sides in ((first, second), (second, first))
        ]
        pairs.append([(way.typical(key), way.means(key)) for way in ways])
    return pairs


def replayed_verdicts(trials, margin):
    """Of up to 40 consecutive pairs. In each, a new coin says which side is the treatment."""
    random, recorded_pairs, counts = np.random.default_rng(0), _recorded_turns(), Counter()
    for _ in range(trials):
        start = random.integers(len(recorded_pairs) - PAIRS + 1)
        pairs = [ways[random.integers(2)] for ways in recorded_pairs[start : start + PAIRS]]
        for analysis in plan_analyses(PAIRS):
            found, _ = judge_typical_and_means(
                *zip(*pairs[: analysis.pairs], strict=True), analysis.error, Rule(margin)
            )
            if found.verdict != "inconclusive":
                break
        counts[found.verdict] += 1
    return counts


def profiles(random, pairs, count=300, slowed=None):
    """Both sides' operators, whose times move together within a launch.

    `slowed` gives factors by number.
    """
    operators = [Operator(f"op{number}", "Conv") for number in range(count)]
    times = random.lognormal(4, 1.5, count) * random.lognormal(0, 0.05, (2, pairs, count))
    times *= random.lognormal(0, 0.03, (2, pairs, 1))
    for number, factor in (slowed or {}).items():
        times[1, :, number] *= factor
    return [
        [dict(zip(operators, launch, strict=True)) for launch in side] for side in times.tolist()
    ]


def most_allowed(trials, rate):
    """The count that a true `rate` exceeds once in a thousand times, so that any seed will do."""
    log_chance, below = trials * math.log1p(-rate), 0.0
    for count in range(trials):
        if (below := below + math.exp(log_chance)) >= 0.999:
            return count
        log_chance += math.log((trials - count) / (count + 1) * rate / (1 - rate))
    return trials
