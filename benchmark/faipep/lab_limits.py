"""What one of FAI-PEP's own labs can run of a spec that was written for this one."""

import re

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.jobs.plan import Plan
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.node import Node
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.sections import ANY_ABI

# Every device of such a lab has this tag.
TAG = "fai-pep"

# Fields that it reads as we do, or whose whole effect is in the commands or the choice of device.
_TEST_FIELDS = (
    "identifier",
    "description",
    "metric",
    "commands",
    "command",
    "arguments",
    "iter",
    "warmup",
    "launches",
    "timeout",
    "duration",
    "input_files",
    "platform_args",
    "env",
    "log_output",
    "statistics",
    "requires",
    "cpu_list",
    "mkl_threads",
    "omp_threads",
)
_MODEL_FIELDS = (
    "name",
    "description",
    "category",
    "kind",
    "group",
    "format",
    "framework",
    "files",
    "repeat",
    "cooldown",
    "timeout",
    "command_args",
    "converter",
    "platform_args",
)


def refusal(plan: Plan, device: DeviceInfo) -> str | None:
    """Why a device of such a lab cannot be given the plan, if it cannot."""
    lacking = obstacle(plan, device.platform)
    if not lacking:
        return None
    return f"needs {lacking}, which FAI-PEP's lab lacks: serve the device with `ailab agent`"


# It cannot read the output of these runtimes' tools.
_UNREAD_FORMATS = ("caffe", "executorch", "gguf", "mace", "onnx-mlir", "xctest")
_QUOTED = re.compile(r"""'[^']*+'|"[^"$`]*+\"""")
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\n]|^\s*\w+=")


def obstacle(plan: Plan, platform: str) -> str | None:
    """The first thing that the plan needs and that such a lab lacks."""
    if plan.compare:
        return "interleaved launches"
    if any(cell.launches != plan.cells[0].launches for cell in plan.cells):
        return 'a different number of "launches" for each test'
    for cell in plan.cells:
        lacking = _cell_obstacle(cell, platform)
        if lacking:
            return lacking
    return None


def _cell_obstacle(cell: Cell, platform: str) -> str | None:
    model = cell.model
    field = _unknown_field(cell.test, _TEST_FIELDS) or _unknown_field(model, _MODEL_FIELDS)
    if field:
        return f'"{field}"'

    placeholders = Placeholders(cell, {})
    templates = cell.with_extra_args(cell.commands)
    try:
        commands = [placeholders.shell(template) for template in templates]
    except UserError:
        return "placeholders that cannot be filled"

    if not commands or any("{python}" in command for command in commands):
        return "a built-in runner or command line"
    if model.format in _UNREAD_FORMATS or model.framework in _UNREAD_FORMATS:
        return f'the format "{model.format}"'
    if model.format == "tflite" and "graph" not in model.files:
        return 'a TFLite model under another key than "graph"'
    if cell.params:
        return '"matrix"'
    if cell.duration:
        return "a sustained run"
    if cell.test.is_power_test:
        return "a power meter"
    if cell.program.keys() - {ANY_ABI}:
        return "a program for each ABI"
    if any(not entry.sha256 or "/" in entry.filename for _, entry in cell.files()):
        return "a folder of files"
    if commands != [placeholders.text(template) for template in templates]:
        return "a value in quotes"
    # Only adb gives its commands a shell.
    if platform != "android" and any(_needs_shell(command) for command in commands):
        return "a shell"
    return None


def _unknown_field(section: Node, known: tuple[str, ...]) -> str | None:
    for name in type(section).model_fields:
        is_used = name in section.model_fields_set and getattr(section, name)
        if is_used and name not in known:
            return name
    return None


def _needs_shell(command: str) -> bool:
    unquoted = _QUOTED.sub("", command)
    return bool(_SHELL_SYNTAX.search(unquoted))
