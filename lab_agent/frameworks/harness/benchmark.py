"""Loads a model, times it, and writes the report."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import cores, timing
from .options import Options
from .refusal import CANNOT_LOAD, CANNOT_RUN, refusing
from .runtime import Runtime, Tensor

Report = dict[str, Any]


def benchmark(runtime: Runtime) -> None:
    options = runtime.options
    name = Path(options.model).name
    # The first turn is for loading the model, which is timed too.
    if timing.takes_turns() and timing.wait_for_turn() is None:
        return
    threads_before = cores.own_threads()
    with refusing(f"{runtime.title} cannot load {name}", CANNOT_LOAD):
        report = _load(runtime)
    if not options.describe:
        with refusing(f"{runtime.title} cannot run {name}", CANNOT_RUN):
            _measure(runtime, report, threads_before)
    options.report.write_text(json.dumps(report))


def _load(runtime: Runtime) -> Report:
    runtime.prepare()
    started = time.perf_counter_ns()
    runtime.load()
    first_load = timing.phase_since(started)
    # Only a run tells an output's type.
    outputs = [{"name": name, "type": "float32"} for name in runtime.output_names()]
    return {
        "version": runtime.version(),
        "threads": runtime.options.threads,
        "inputs": runtime.inputs(),
        "outputs": outputs,
        "phases": {"first_load": first_load},
    }


def _measure(runtime: Runtime, report: Report, threads_before: set[int]) -> None:
    options = runtime.options
    run = runtime.bind(_read_inputs(runtime))
    warmup = _warm_up(run, options, threads_before)
    runtime.steps.clear()
    timed = timing.Runs(steps=runtime.steps)
    _time(run, timed, options)
    report["warmup"] = warmup.times
    report["latency"] = timed.times
    report["starts"] = warmup.starts + timed.starts
    report["runs"] = timed.made
    times = warmup.times + timed.times
    if times:
        report["phases"]["first_inference"] = {"time": times[0]}
    if options.prompt_tokens:
        report |= {"steps": timed.steps, "tokens": runtime.tokens()}
    if options.profile:
        runtime.write_profile(options.profile)
    # Asking for the outputs costs a run, and the rehearsal before turns has told their shapes.
    elif options.outputs or (report["outputs"] and not timing.takes_turns()):
        _keep_outputs(run(), report, options)


def _read_inputs(runtime: Runtime) -> list[Tensor]:
    tensors = []
    for declared, given in zip(runtime.inputs(), runtime.options.inputs, strict=True):
        tensors.append(np.fromfile(given.path, declared["type"]).reshape(given.shape))
    return tensors


def _warm_up(run: timing.Run, options: Options, threads_before: set[int]) -> timing.Runs:
    def bind_threads() -> None:
        if options.bind_threads or timing.takes_turns():
            cores.bind_threads(cores.own_threads() - threads_before)

    bind_threads()
    runs = timing.Runs()
    timing.time_runs(run, runs, options.warmup)
    # Some runtimes start their workers only in their first run.
    bind_threads()
    return runs


def _time(run: timing.Run, runs: timing.Runs, options: Options) -> None:
    limits = []
    if options.profile_memory:
        # The lab does not count the first run of a turn.
        fewest = 2 if timing.takes_turns() else 1
        limits.append(timing.after_growing(options.profile_memory, fewest))
    if timing.takes_turns():
        timing.time_turns(run, runs, limits)
    elif options.duration:
        timing.time_for_duration(run, runs, options.duration, options.runs)
    else:
        if options.seconds:
            limits.append(timing.after_seconds(options.seconds, options.fewest_runs))
        timing.time_runs(run, runs, options.runs, limits)


def _keep_outputs(values: Sequence[Any], report: Report, options: Options) -> None:
    tensors = {}
    for position, value in enumerate(values):
        described = report["outputs"][position]
        if not hasattr(value, "shape"):
            described["type"] = "unknown"
            continue
        tensors[position] = np.asarray(value)
        described["type"] = tensors[position].dtype.name
        described["shape"] = list(value.shape)
    for output in options.outputs:
        if output.position in tensors:
            tensors[output.position].tofile(output.path)
