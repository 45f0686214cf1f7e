"""ONNX models, run by the user's onnxruntime_perf_test."""

import json
import re

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import SETTABLE
from benchmark.core.spec.node import as_text
from lab_agent.frameworks.command_line import spaced_flags, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.unsupported_fields import refuse_fields

_TIMES = "_times.csv"
_DEFAULT_RUNS = 50
_OWN_OPTIONS = (*SETTABLE, "threads")


def perf_test_recipe(options: Options, model: str) -> Recipe:
    cell = options.cell
    own = options.own_flags("onnxruntime")
    refuse_fields(cell, "onnxruntime_perf_test", "input_files")
    warmup = options.count("warmup", 1) or 1
    if warmup > 1 and own.keys() & {"c", "r"}:
        raise UserError('With the flag "c" or "r" there is one warm-up run. Remove "warmup".')
    # It makes one warm-up run itself. The others are further runs, which the parser drops.
    further_warmups = warmup - 1

    given = _flags(options, own, further_warmups) | own
    dimensions = flagged_sizes(given.pop("f", ""))
    arguments = spaced_flags(given, dash="-")
    steps = []
    for name, size in dimensions.items():
        # Only the newest builds take several dimensions in one -f.
        arguments += ["-f", f"{name}:{size}"]
        steps.append(_report_dimension(name, size))
    command = words("{program}", *arguments)
    # With no number of threads, ONNX Runtime moves one to each core of the device, pinned or not.
    if given["x"] is None and _is_pinned(cell):
        command += " -x $(nproc)"
    steps.append(f"{command} {words(model, _TIMES)}")

    sizes = typed_sizes(cell)
    return Recipe(
        framework="onnxruntime",
        commands=["\n".join(steps)],
        # Else the makers' builds report their use over the network, during the timing too.
        env={"ORT_DISABLE_TELEMETRY": "1"},
        parser="onnxruntime",
        warmup=further_warmups,
        result_files=[_TIMES],
        reads=lambda name: options.reads(name) or name in sizes,
    )


def _flags(options: Options, own: dict[str, object], further_warmups: int) -> dict[str, object]:
    shapes = [f"{name}:[{shape}]" for name, shape in options.input_shapes().items()]
    given: dict[str, object] = {
        "x": options.count("threads", 1),
        "e": options.text("provider").lower().removesuffix("executionprovider"),
        # -I makes up the inputs, and -s prints percentiles.
        "I": True,
        "s": True,
        "data_shape": " ".join(shapes),
    }
    runs = options.count("iter", 1)
    runs_for_a_duration = "t" in own or own.get("m") == "duration"
    if not runs_for_a_duration:
        given["m"] = "times"
        given["r"] = further_warmups + (runs or _DEFAULT_RUNS)
    elif runs:
        raise UserError(
            'The flags ask for a duration, so "iter" would not count. Remove one of them.'
        )
    return given


def typed_sizes(cell: Cell) -> dict[str, str]:
    """The values of --set and of the matrix that may be sizes of the model's inputs."""
    sizes = {}
    for name, value in {**cell.params, **cell.settings}.items():
        text = str(as_text(value))
        if name not in _OWN_OPTIONS and re.fullmatch(r"[0-9]+( *[,x] *[0-9]+)*", text):
            sizes[name] = text
    return sizes


def flagged_sizes(flag: object) -> dict[str, str]:
    """The dimensions in a value of -f, such as "batch:1 sequence:128"."""
    sizes = {}
    for pair in str(flag).split():
        name, _, size = pair.rpartition(":")
        sizes[name] = size
    return sizes


def _is_pinned(cell: Cell) -> bool:
    has_cpu_list = (cell.test.cpu_list or 0) > 0
    return bool(cell.test.pin or cell.platform_args.taskset or has_cpu_list)


def _report_dimension(name: str, size: str) -> str:
    """The tool does not print its sizes, and they tell this result from others of the model."""
    value = int(size) if size.isdecimal() else size
    record = json.dumps({"condition": f"dimension.{name}", "value": value})
    return words("printf", r"%s\n", f"PyTorchObserver {record}")
