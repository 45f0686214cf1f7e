"""What confinement costs a measurement and a command.

Run from the project's root: python -m tests.load.bench_confinement
"""

import os
import random
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from ailab.examples import onnx_model
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices.host import warden
from lab_agent.devices.host.confinement.choice import CannotConfine, find_confinement
from lab_agent.devices.host.confinement.method import UNCONFINED
from lab_agent.devices.host.confinement.sandbox import Sandbox
from lab_agent.devices.host.process import process_text
from lab_agent.frameworks.native import runner_for
from tests.lab_agent.frameworks.native.launches import Runner, start_taking_turns, take_turn
from tests.load.bench_runner import IMAGE, ROUNDS, TURN_RUNS, report_change, turn_medians
from tests.load.figures import median_seconds, report

PAIRS = 12


def start(runner, entry):
    """On one core, so that both sides meet the same noise."""
    given = np.random.default_rng(0).random(IMAGE, np.float32)
    command = runner.command(onnx_model("shufflenet"), "--threads", 1, inputs=[given])
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
    process = start_taking_turns(
        [*entry.prefix, "env", "-C", runner.folder, *pin, *command],
        runner.folder,
        preexec_fn=partial(warden.confine, entry.ruleset) if entry.ruleset else None,
    )
    take_turn(process, 0)
    return process


def pair_by_turns(confined, free, sandbox):
    """The confined runner's time over the free one's, in the median round."""
    with sandbox.entry() as entry:
        sides = random.sample([(confined, entry), (free, UNCONFINED)], 2)
        processes = [start(*side) for side in sides]
    for _ in range(ROUNDS):
        for process in random.sample(processes, 2):
            take_turn(process, TURN_RUNS)
    for process in processes:
        process.communicate()
    times = [turn_medians(runner.read_report()["latency"]) for runner in (confined, free)]
    return float(np.median(np.divide(*times)))


def added_to_a_command(sandbox):
    def confined():
        with sandbox.entry() as entry:
            process_text(["true"], Deadline(30), entry=entry)

    free = partial(process_text, ["true"], Deadline(300))
    return median_seconds(confined, 31) - median_seconds(free, 31)


def measure(home, method):
    confinement = find_confinement(home, RackConfig(confinement={"method": method}))
    program = runner_for("Linux", os.uname().machine)
    folders = [home / "scratch" / name for name in ("confined", "free")]
    for folder in folders:
        folder.mkdir(parents=True)
    sandbox = Sandbox(confinement, home / "scratch", folders, readable=[program])
    runners = [Runner([program], folder) for folder in folders]
    ratios = [pair_by_turns(*runners, sandbox) for _ in range(PAIRS)]
    report_change("ShuffleNet's latency", ratios)
    report("  A command's start takes longer by", added_to_a_command(sandbox) * 1000, "ms")


def main():
    for method in ("landlock", "bubblewrap"):
        print(f"{method}:", flush=True)
        with tempfile.TemporaryDirectory() as home:
            try:
                measure(Path(home), method)
            except CannotConfine as cause:
                print(f"  {cause}")


if __name__ == "__main__":
    main()
