"""Times the verdict, and measures its error rates by simulation and on recorded turns.

Run from the repository's top: python -m tests.load.bench_verdict
"""

import argparse
import time
from collections import Counter
from statistics import fmean, median

import numpy as np

from benchmark.core.verdicts.operators import judge_operators
from tests.load.figures import report
from tests.rig import noise


def speed():
    random = np.random.default_rng(0)
    sides = noise.profiles(random, pairs=40, slowed={7: 1.5})
    seconds = []
    for _ in range(21):
        start = time.process_time()
        noise.compare(noise.recorded, random)
        judge_operators(*sides)
        seconds.append(time.process_time() - start)
    report(
        "Verdict for 40 pairs of 300 operators, CPU time", median(seconds) * 1e3, "ms", target=50
    )
    report("The same, the first time in a process", seconds[0] * 1e3, "ms", target=50)


def shares(counts):
    total = counts.total()
    return ", ".join(f"{verdict} {counts[verdict] / total:.2%}" for verdict in sorted(counts))


def simulated(trials):
    print(f"{trials:,} trials each. Target: at most 1% different with no slowdown.")
    for device, slowdown in [
        (noise.recorded, 0),
        (noise.heating, 0),
        (noise.heavy_tailed, 0),
        (noise.quiet, 0),
        (noise.quiet, 0.03),
        (noise.recorded, 0.1),
        (noise.recorded, 0.2),
    ]:
        random = np.random.default_rng(0)
        found = [noise.compare(device, random, slowdown) for _ in range(trials)]
        counts = Counter(judgement.verdict for judgement in found)
        pairs = fmean(judgement.pairs for judgement in found)
        print(f"  {device.__name__}, {slowdown:+.0%}: {shares(counts)}; {pairs:.0f} pairs")


def both_rates(trials):
    print("Prefill and decoding, both unchanged. Target: either is different in at most 1%.")
    for family, how in ((2, "sharing the error"), (1, "if each had all of it")):
        counts = noise.verdicts_on_both_rates(noise.recorded, trials, family=family)
        print(f"  Recorded launches, {how}: {noise.called_different(counts) / trials:.2%}")
    counts = noise.verdicts_on_both_rates(noise.quiet, trials, slowdowns=(0.03, -0.03))
    print(
        f"  +3% and -3% under 2% of noise: both found in {counts['slower', 'faster'] / trials:.2%}"
    )


def operators(trials):
    by_chance = noise.most_allowed(trials, 0.05) / trials
    print(f"Any of 300 unchanged operators flagged, in {trials:,} trials.")
    print(f"Target: 5%, which chance can take to {by_chance:.1%}.")
    for pairs in (10, 40):
        random = np.random.default_rng(0)
        flagged = 0
        for _ in range(trials):
            if judge_operators(*noise.profiles(random, pairs)).changed:
                flagged += 1
        print(f"  {pairs} pairs: {flagged / trials:.1%}")


def replayed(trials):
    print("Recorded turns of unchanged work, with a new coin for each pair.")
    print("Target: at most 1% different.")
    for margin in (0.02, 1e-6):
        counts = noise.replayed_verdicts(trials, margin)
        print(f"  At a margin of {margin * 100:g}%: {shares(counts)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    trials = parser.parse_args().trials
    speed()
    simulated(trials)
    both_rates(trials)
    operators(trials // 5)
    replayed(trials)


if __name__ == "__main__":
    main()
