"""Times any runtime's model in the same way, and writes the samples as observer lines."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from . import cores, timing
from .feed import MOST_LISTED, Feed, describe, find_tensor, make_feed
from .made_up import real_values
from .options import DESCRIPTION_FILE, RESULTS_FILE, TENSORS_FILE, Options
from .refusal import refusing
from .runtime import Runtime
from .signature import Input, listed
from .tensors import Tensor, write_tensor

# With no count given, a slow model stops early: after this many seconds, once it has a few samples.
_DEFAULT_RUNS, _DEFAULT_SECONDS, _FEWEST_RUNS = 50, 10, 5
_REHEARSED_RUNS, _REHEARSAL_SECONDS = 5, 0.2
# A runtime holds a profile in memory, with an event for each operator of each run.
_MOST_PROFILED_RUNS, _PROFILE_BYTES = 100, 40 * 10**6

Record = dict[str, object]


def benchmark(runtime: Runtime) -> None:
    options = runtime.options
    name = Path(options.model).name
    # The first turn is for loading the model, which is timed too.
    if timing.takes_turns() and timing.wait_for_turn() is None:
        return
    threads_before = cores.own_threads()
    with refusing(f"{runtime.title} cannot load {name}"):
        runtime.prepare()
        started = time.perf_counter_ns()
        runtime.load()
        load_time = (time.perf_counter_ns() - started) / 1000
        inputs = runtime.inputs()
    if options.task == "describe":
        DESCRIPTION_FILE.write_text(describe(inputs, options))
        return

    feed = make_feed(inputs, options)
    with refusing(f"{runtime.title} cannot run {name}", _cure(inputs, feed)):
        run = runtime.bind(feed.tensors)
        warmups = _warm_up(run, options, threads_before)
        latencies = _time(run, options)
        if options.profile:
            records = _operator_records(runtime, len(latencies))
        else:
            times = {"latency": latencies, "load_time": [load_time], "warmup_time": warmups}
            records = [_samples(metric, values) for metric, values in times.items() if values]
            _keep_outputs(runtime, inputs, feed)

    conditions = {"runtime": runtime.describe(), **runtime.conditions, **feed.conditions}
    records += [{"condition": key, "value": value} for key, value in conditions.items()]
    with RESULTS_FILE.open("w") as file:
        file.writelines(f"PyTorchObserver {json.dumps(record)}\n" for record in records)
    verb = "profiled" if options.profile else "timed"
    print(f"{runtime.title} {verb} {len(latencies)} runs of {name}.")


def _warm_up(run: timing.Run, options: Options, threads_before: set[int]) -> list[float]:
    def bind_threads() -> None:
        if timing.takes_turns() or options.task == "rehearse":
            cores.bind_threads(cores.own_threads() - threads_before)

    # More would fill a profile, or make a rehearsal long.
    count = options.warmup if options.task == "measure" else min(options.warmup, 1)
    bind_threads()
    times = timing.time_runs(run, count)
    # Some runtimes start their workers only in their first run.
    bind_threads()
    return times


def _time(run: timing.Run, options: Options) -> list[float]:
    if options.task == "rehearse":
        return timing.time_runs(run, _REHEARSED_RUNS, timing.after_seconds(_REHEARSAL_SECONDS, 1))
    if timing.takes_turns() and options.profile:
        # The lab does not count the first run of a turn.
        return timing.time_turns(run, timing.after_growing(_PROFILE_BYTES, 2))
    if timing.takes_turns():
        return timing.time_turns(run)
    count = options.iter or _DEFAULT_RUNS
    limits = [] if options.iter else [timing.after_seconds(_DEFAULT_SECONDS, _FEWEST_RUNS)]
    if options.profile:
        count = min(count, _MOST_PROFILED_RUNS)
        limits.append(timing.after_growing(_PROFILE_BYTES, 1))
    return timing.time_runs(run, count, lambda runs: any(enough(runs) for enough in limits))


def _cure(inputs: Sequence[Input], feed: Feed) -> str:
    fed = listed([Input(name, "", tensor.shape) for name, tensor in feed.tensors.items()])
    cure = f"It was given {fed}. Choose other sizes with --set, or give real data with --input."
    # Such a mask is made for one new token, whatever the model says of its other inputs.
    decodes = any("past_sequence_length + 1" in given.dims for given in inputs)
    if decodes and feed.conditions.get("dimension.sequence_length", 1) != 1:
        return f"{cure} For one step of decoding: --set sequence_length=1"
    return cure


def _operator_records(runtime: Runtime, runs: int) -> list[Record]:
    records = []
    for operator in runtime.operators() if runs else ():
        subject = {"scope": "operator", "type": operator.name, "op_type": operator.op_type}
        records.append(_samples("latency", operator.times[-runs:], **subject))
    return records


def _keep_outputs(runtime: Runtime, inputs: Sequence[Input], feed: Feed) -> None:
    # The rehearsal has told their shapes, and asking for them costs a run.
    if timing.takes_turns() and not runtime.options.output:
        return
    outputs = runtime.outputs()
    tensors = {
        name: np.asarray(value) for name, value in outputs.items() if hasattr(value, "shape")
    }
    shapes = [Input(name, "", tensor.shape) for name, tensor in tensors.items()]
    if shapes:
        runtime.conditions["outputs"] = listed(shapes, MOST_LISTED)
    for key, path in runtime.options.output:
        name = find_tensor(key, list(outputs), "output")
        with refusing(f"The output {key} cannot be written to {Path(path).name}"):
            write_tensor(Path(path), np.asarray(outputs[name]))
    if runtime.options.task == "rehearse":
        _save_tensors(runtime, inputs, feed, tensors)


def _save_tensors(
    runtime: Runtime, inputs: Iterable[Input], feed: Feed, outputs: Mapping[str, Tensor]
) -> None:
    """As real numbers, so that a quantised model can be held against its original."""
    saved: dict[str, Any] = {}
    for given in inputs:
        saved[f"input {given.name}"] = real_values(feed.tensors[given.name], given.quantization)
    for name, tensor in outputs.items():
        saved[f"output {name}"] = real_values(tensor, runtime.output_quantization(name))
    numeric = {name: tensor for name, tensor in saved.items() if tensor.dtype.kind in "biuf"}
    np.savez(TENSORS_FILE, **numeric)


def _samples(metric: str, values: Sequence[float], **subject: str) -> Record:
    return {"type": "NET", **subject, "metric": metric, "unit": "us", "values": values}
