"""ShuffleNet's latency through the lab, against that of the same runner started by hand."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ailab.examples import onnx_model
from lab_agent.frameworks import runners

OPTIONS = {"iter": 100, "warmup": 10, "threads": 1}


def bare(folder):
    flags = [f"--{name}={value}" for name, value in OPTIONS.items()]
    command = [sys.executable, "-Bm", "runners", "onnx", onnx_model("shufflenet"), *flags]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    lines = (folder / "runners/results.log").read_text().splitlines()
    return median_latency(json.loads(line.partition(" ")[2]) for line in lines)


def through_lab(folder):
    settings = [
        f"--set={name}={value}" for name, value in (OPTIONS | {"operators": "false"}).items()
    ]
    command = [
        sys.executable,
        "-m",
        "ailab",
        "run",
        onnx_model("shufflenet"),
        "--local",
        "--json",
        *settings,
    ]
    env = os.environ | {"AILAB_HOME": str(folder / "home")}
    report = json.loads(subprocess.run(command, env=env, check=True, capture_output=True).stdout)
    return median_latency(report["jobs"][0]["results"])


def median_latency(results):
    return next(
        statistics.median(result["values"])
        for result in results
        if result.get("metric") == "latency"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20)
    pairs = parser.parse_args().pairs
    medians = {bare: [], through_lab: []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(Path(runners.__file__).parent, folder / "runners")
        for pair in range(pairs):
            # Each goes first in turn, so that a drift of the machine falls on both.
            for way in (bare, through_lab) if pair % 2 else (through_lab, bare):
                medians[way].append(way(folder))
    noise = {
        way: statistics.stdev(values) / statistics.mean(values) for way, values in medians.items()
    }
    for way, label in ((bare, "Bare runner"), (through_lab, "Through the lab")):
        print(
            f"{label}: {statistics.median(medians[way]) / 1000:.3f} ms, "
            f"noise {noise[way]:.1%} over {pairs} launches"
        )
    changes = [
        lab / alone - 1 for alone, lab in zip(medians[bare], medians[through_lab], strict=True)
    ]
    change, error = statistics.mean(changes), statistics.stdev(changes) / pairs**0.5
    verdict = "met" if abs(change) <= noise[bare] else "MISSED"
    print(
        f"Difference: {change:+.1%}, standard error {error:.1%} (target: "
        f"within the bare runner's noise, {verdict})"
    )


if __name__ == "__main__":
    main()
