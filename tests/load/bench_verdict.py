"""Times the verdict, and measures its error rates by simulation or, with --real N, by N real comparisons.

Run from the repository's top: python -m tests.load.bench_verdict
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from statistics import fmean, median

import numpy as np

from ailab.comparing import CompareReport, plan_comparison
from ailab.examples import onnx_model
from ailab.local import run_local
from benchmark.core.verdicts.operators import judge_operators
from benchmark.core.verdicts.wording import describe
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


def real(comparisons):
    """ShuffleNet against itself, under ONNX Runtime on this host."""
    model, counts = onnx_model("shufflenet"), Counter()
    settings = {"iter": 20, "threads": 1, "operators": False}
    for seed in range(comparisons):
        work = plan_comparison(model, settings=settings, seed=seed)
        primary = CompareReport.of(run_local(work)).comparisons[0]
        counts[primary.verdict.value] += 1
        apart = sum(abs(pair.treatment / pair.control - 1) > 0.05 for pair in primary.samples)
        print(f"  {describe(primary)}; {apart} of them differ by more than 5%", flush=True)
    print(
        f"Real launches of identical builds: {dict(counts)} (target: at most 1% slower or faster)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--real", type=int, metavar="N")
    given = parser.parse_args()
    if given.real:
        with tempfile.TemporaryDirectory() as home:
            os.environ["AILAB_HOME"] = home
            real(given.real)
    else:
        speed()
        simulated(given.trials)


if __name__ == "__main__":
    main()
