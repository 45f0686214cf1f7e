"""Real comparisons with default settings, on this host and beside a busy neighbour.

Run from the repository's top:

    python -m tests.load.bench_turns [CASE]... [--times N] [--record FILE]
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import chdir
from itertools import accumulate, pairwise
from pathlib import Path
from statistics import median, stdev

import numpy as np
import onnx

from ailab.examples import FOLDER, onnx_model
from benchmark.core.verdicts.ranks import paired_shift
from benchmark.core.verdicts.wording import percent
from tests.load.figures import report
from tests.load.neighbour import busy_neighbour
from tests.rig.lab import AILAB
from tests.rig.onnx_models import FLOAT, constant, node, products, save, tensor

RECORDED_PAIRS = 100
MODELS = ("--control", "old.onnx", "--treatment", "new.onnx")
# The example program, with half as much work again in every fifth iteration if it is told so.
EVERY_FIFTH = """
CALLS = iter(range(10**9))


def infer():
    more = TERMS // 2 if sys.argv[2] == "1" and next(CALLS) % 5 == 0 else 0
    return sum(map(math.sqrt, range(TERMS + more)))


def measure("""


def compare(*arguments):
    started = time.monotonic()
    done = subprocess.run(
        [*AILAB, "compare", *arguments, "--local", "--json"], capture_output=True, text=True
    )
    assert done.returncode in (0, 1, 4), done.stderr
    found = json.loads(done.stdout)
    return found["comparisons"][0] | {
        "seconds": time.monotonic() - started,
        "results": found["jobs"][0]["results"],
    }


def repeat(title, times, wanted, *arguments, truth=0.0):
    print(title, flush=True)
    found = []
    with busy_neighbour():
        for _ in range(times):
            found.append(last := compare(*arguments))
            interval = f"{percent(last['low'])} to {percent(last['high'])}"
            verdict = f"{last['verdict']} {percent(last['change'])} ({interval})"
            print(f"  {verdict}, {last['pairs']} pairs, {last['seconds']:.0f} s", flush=True)
    print(f"  Verdicts: {dict(Counter(one['verdict'] for one in found))}")
    report(
        f"  Called {wanted}",
        100 * sum(one["verdict"] == wanted for one in found) / times,
        "%",
        90,
        at_least=True,
    )
    report(
        "  Intervals that hold the truth",
        sum(one["low"] <= truth <= one["high"] for one in found),
        f"of {times}",
    )
    report("  Median command", median(one["seconds"] for one in found), "s", 45)
    report("  Median pairs", median(one["pairs"] for one in found), "")
    report("  Latency", median(one["control"] for one in found) / 1000, "ms")
    report("  Spread of a pair", 100 * stdev(log_ratios(found)), "%")
    return found


def log_ratios(comparisons):
    pairs = [pair for comparison in comparisons for pair in comparison["samples"]]
    changes = (
        pair["treatment"] / pair["control"] - 1 if pair["change"] is None else pair["change"]
        for pair in pairs
    )
    return list(map(math.log1p, changes))


def unchanged(times):
    products("old.onnx", 100), products("new.onnx", 100, note="other bytes")
    repeat("100 matrix products, unchanged", times, "same", *MODELS)


def slower(times):
    products("old.onnx", 100), products("new.onnx", 103)
    repeat("103 products against 100", times, "slower", *MODELS, truth=0.03)


def shufflenet(times, *settings):
    model = onnx.load(onnx_model("shufflenet"))
    onnx.save(model, "old.onnx")
    model.doc_string = "other bytes"
    onnx.save(model, "new.onnx")
    return repeat(f"ShuffleNet, unchanged {' '.join(settings)}", times, "same", *MODELS, *settings)


def two_threads(times):
    shufflenet(times, "--set", "threads=2")


def every_fifth(times):
    Path("program.py").write_text(
        (FOLDER / "take_turns.py").read_text().replace("\n\ndef measure(", EVERY_FIFTH)
    )
    test = {"command": "{python} {program} 200000 {slow}", "take_turns": True}
    Path("spec.json").write_text(
        json.dumps({"model": {"name": "roots"}, "program": "program.py", "tests": [test]})
    )
    sides = ("--control-set", "slow=0", "--treatment-set", "slow=1")
    repeat(
        "Half as much work again in one iteration of five",
        times,
        "slower",
        "spec.json",
        *sides,
        truth=0.1,
    )


def memory(times):
    """Either side's weights fit in a cache of 32 MB, and both do not. No neighbour runs."""
    for name, columns in (("old.onnx", 4096), ("new.onnx", 5120)):
        ends = [tensor("x", FLOAT, [1, 1024])], [tensor("y", FLOAT, [1, columns])]
        weights = constant("w", np.random.default_rng(0).random((1024, columns)))
        save(name, [node("MatMul", ["x", "w"], ["y"])], *ends, [weights])
    print("A vector times 21 MB of weights against 17 MB, on one thread")
    found = {"true": [], "false": []}
    for _ in range(times):
        for turns, comparisons in found.items():
            settings = ("threads=1", "operators=false", f"take_turns={turns}")
            comparisons.append(
                compare(*MODELS, *(word for one in settings for word in ("--set", one)))
            )
    for turns, comparisons in found.items():
        shift = paired_shift(np.array(log_ratios(comparisons)), 0.005)
        change, low, high = (
            percent(math.expm1(value)) for value in (shift.estimate, *shift.bounds)
        )
        pairs, control = (
            sum(one["pairs"] for one in comparisons),
            median(one["control"] for one in comparisons),
        )
        print(f"  take_turns={turns}: {change} ({low} to {high}) in {pairs} pairs")
        print(f"    The control takes {control:.0f} us")


def record(comparisons, path):
    """Two lines for each pair: the control's latencies in us, and then the treatment's."""
    lines = []
    for comparison in comparisons:
        sides = []
        for result in comparison["results"]:
            if (result["scope"], result["metric"]) == ("net", "latency"):
                ends = pairwise(accumulate(result["launches"], initial=0))
                sides.append([result["values"][start:end] for start, end in ends])
        lines += [
            " ".join(f"{value:.0f}" for value in launch)
            for pair in zip(*sides, strict=True)
            for launch in pair
        ]
    path.write_text("\n".join(lines[: 2 * RECORDED_PAIRS]) + "\n")


def main():
    cases = {
        case.__name__: case
        for case in (unchanged, slower, shufflenet, two_threads, every_fifth, memory)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    parser.add_argument("--times", type=int, default=20)
    parser.add_argument(
        "--record", type=lambda path: Path(path).absolute(), help="Keep ShuffleNet's turns"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["AILAB_HOME"] = f"{folder}/home"
        for name in given.cases or cases:
            found = cases[name](given.times)
            if found and given.record:
                record(found, given.record)


if __name__ == "__main__":
    main()
