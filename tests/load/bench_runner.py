"""The native runner against a bare loop over the same library, and the lab against the runner."""

import argparse
import json
import os
import platform
import random
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import mean, median, stdev

import numpy as np

from ailab.examples import onnx_model
from lab_agent.frameworks.native import runner_for
from tests.lab_agent.frameworks.native.launches import (
    SOURCE,
    Runner,
    installed_library,
    runtime_of,
    start_taking_turns,
    take_turn,
)
from tests.lab_agent.frameworks.native.models import save_tflite
from tests.load.figures import report
from tests.rig.lab import AILAB
from tests.rig.onnx_models import products

ROUNDS = 40
# The first of each turn refills the caches, and does not count.
TURN_RUNS = 3
IMAGE = (1, 3, 224, 224)


def dense_tflite(path, layers=8, size=256):
    weights = {"name": "w", "shape": [size, size], "data": np.eye(size, dtype=np.float32)}
    tensors = [weights]
    tensors += [{"name": f"t{step}", "shape": [size, size]} for step in range(layers + 1)]
    operators = [("FULLY_CONNECTED", [step, 0, -1], step + 1) for step in range(1, layers + 1)]
    return save_tflite(path, operators, tensors, [1])


def build_bare_loop(runtime, folder):
    program = folder / f"bare_{runtime}"
    command = ["gcc", "-O2", "-D_GNU_SOURCE", f"-D{runtime.upper()}", f"-I{SOURCE}"]
    subprocess.run([*command, Path(__file__).with_name("bare_loop.c"), "-o", program], check=True)
    return program


def turn_medians(times):
    return np.median(np.reshape(times, (ROUNDS, TURN_RUNS))[:, 1:], axis=1)


def pair_by_turns(commands, runner):
    """The runner's time over the bare loop's, in the median round."""
    # On one core, both meet the same noise.
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    processes = []
    for command in random.sample(commands, 2):
        processes.append(start_taking_turns([*pin, *command], runner.folder))
        take_turn(processes[-1], 0)
    for _ in range(ROUNDS):
        for process in random.sample(processes, 2):
            take_turn(process, TURN_RUNS)
    for process in processes:
        process.communicate()
        assert process.returncode == 0
    own = turn_medians(runner.read_report()["latency"])
    bare = turn_medians(np.loadtxt(runner.folder / "times.txt"))
    return float(np.median(own / bare))


def added_milliseconds(command, runner):
    """Of a launch of one run: all that is not the library's start, the load or the run."""
    started = time.perf_counter()
    subprocess.run(command, cwd=runner.folder, check=True)
    whole = (time.perf_counter() - started) * 1000
    phases = runner.read_report()["phases"].values()
    return whole - sum(phase.get("time", 0) for phase in phases) / 1000


def report_change(what, ratios, target=None):
    # The plain mean of noisy ratios lies above 1 even where the two sides are the same.
    logarithms = np.log(ratios).tolist()
    change = np.expm1(mean(logarithms)) * 100
    error = stdev(logarithms) / len(ratios) ** 0.5 * 100
    report(
        f"  {what} is {change:+.2f}% (standard error {error:.2f}%), off by",
        abs(change),
        "%",
        target,
    )


def against_bare_loop(title, model, shape, runner, pairs):
    runtime = runtime_of(model)
    given = np.random.default_rng(0).random(shape, np.float32)
    command = runner.command(model, "--threads", 1, inputs=[given])
    bare = [build_bare_loop(runtime, runner.folder), installed_library(runtime), model]
    bare += ["input:0.bin", *[str(size) for size in shape]]
    ratios = [pair_by_turns([command, bare], runner) for _ in range(pairs)]
    print(f"{title}: {median(runner.read_report()['latency']):,.0f} us a run, {pairs} pairs")
    report_change("Against the bare loop it", ratios, 2)
    added = median(added_milliseconds(command, runner) for _ in range(pairs))
    report("  A launch adds", added, "ms", 50)


def by_hand(runner):
    given = np.random.default_rng(0).random(IMAGE, np.float32)
    flags = ["--runs", 100, "--warmup", 10, "--threads", 1]
    return median(runner.report(onnx_model("shufflenet"), *flags, inputs=[given])["latency"])


def through_lab(runner):
    command = [*AILAB, "run", onnx_model("shufflenet"), "--local", "--json"]
    command += ["--set=iter=100", "--set=warmup=10", "--set=threads=1", "--set=operators=false"]
    env = os.environ | {"AILAB_HOME": str(runner.folder / "home")}
    ended = subprocess.run(command, env=env, check=True, capture_output=True)
    for result in json.loads(ended.stdout)["jobs"][0]["results"]:
        if result["metric"] == "latency":
            return median(result["values"])
    raise AssertionError("The run has no latency.")


def lab_against_runner(runner, pairs):
    medians = {by_hand: [], through_lab: []}
    for _ in range(pairs):
        # Either may go first, so that a drift of the machine falls on both.
        for way in random.sample(list(medians), 2):
            medians[way].append(way(runner))
    noise = stdev(medians[by_hand]) / mean(medians[by_hand]) * 100
    ratios = np.divide(medians[through_lab], medians[by_hand]).tolist()
    print(f"ShuffleNet in a local run, {pairs} pairs. The target is the noise between launches.")
    report_change("Against the runner started by hand it", ratios, round(noise, 1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20)
    pairs = parser.parse_args().pairs
    random.seed(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        runner = Runner([runner_for("Linux", platform.machine())], folder)
        cases = [
            ("ONNX Runtime, ShuffleNet", onnx_model("shufflenet"), IMAGE),
            ("ONNX Runtime, one small product", products(folder / "m.onnx", 1, rows=8), (8, 256)),
            ("LiteRT, eight dense layers", dense_tflite(folder / "m.tflite"), (256, 256)),
        ]
        for title, model, shape in cases:
            against_bare_loop(title, model, shape, runner, pairs)
        lab_against_runner(runner, pairs)


if __name__ == "__main__":
    main()
