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


def simulated(trials):
    print(
        f"{trials:,} trials each. Targets: at most 1% different with no slowdown; 3% found 90% of the time if quiet."
    )
    cases = [
        (device, 0) for device in (noise.recorded, noise.heating, noise.heavy_tailed, noise.quiet)
    ]
    for device, slowdown in [
        *cases,
        (noise.quiet, 0.03),
        (noise.recorded, 0.1),
        (noise.recorded, 0.2),
    ]:
        random = np.random.default_rng(0)
        found = [noise.compare(device, random, slowdown) for _ in range(trials)]
        counts = Counter(judgement.verdict for judgement in found)
        shares = ", ".join(
            f"{verdict} {count / trials:.2%}" for verdict, count in sorted(counts.items())
        )
        print(
            f"  {device.__name__}, {slowdown:+.0%}: {shares}; {fmean(one.pairs for one in found):.0f} pairs"
        )
    for pairs in (10, 40):
        random, fewer = np.random.default_rng(0), trials // 5
        flagged = sum(
            bool(judge_operators(*noise.profiles(random, pairs)).changed) for _ in range(fewer)
        )
        print(
            f"  Any of 300 unchanged operators flagged, {pairs} pairs: {flagged / fewer:.1%} of {fewer:,} trials "
            f"(target: 5%, which chance can take to {noise.most_allowed(fewer, 0.05) / fewer:.1%})"
        )


def replayed(trials):
    print(
        "Recorded turns of unchanged work, with a new coin for each pair. Target: at most 1% different."
    )
    for margin in (0.02, 1e-6):
        counts = noise.replayed_verdicts(trials, margin)
        shares = ", ".join(
            f"{verdict} {count / trials:.2%}" for verdict, count in sorted(counts.items())
        )
        print(f"  At a margin of {margin * 100:g}%: {shares}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    trials = parser.parse_args().trials
    speed()
    simulated(trials)
    replayed(trials)


if __name__ == "__main__":
    main()
