"""What one of FAI-PEP's own labs can run of a spec that was written for this one."""

import re

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.sections import ANY_ABI

# Every device of such a lab has this tag.
TAG = "fai-pep"

# Fields that it reads as we do, or whose whole effect is in the commands or the choice of device.
_TEST_FIELDS = (
    *(
        "identifier",
        "description",
        "metric",
        "commands",
        "command",
        "arguments",
        "iter",
        "warmup",
        "launches",
    ),
    *("timeout", "input_files", "platform_args", "env", "log_output", "statistics", "requires"),
    *("cpu_list", "mkl_threads", "omp_threads"),
)
_MODEL_FIELDS = (
    *("name", "description", "category", "kind", "group", "format", "framework", "files"),
    *("repeat", "cooldown", "timeout", "command_args", "converter", "platform_args"),
)
# It cannot read the output of these runtimes' tools.
_UNREAD_FORMATS = ("caffe", "executorch", "gguf", "mace", "onnx-mlir", "xctest")
_QUOTED = re.compile(r"""'[^']*+'|"[^"$`]*+\"""")
_SHELL_SYNTAX = re.compile(r"[|&;<>()$`*?\n]|^\s*\w+=")


def obstacle(cells: list[Cell], compares: bool, platform: str) -> str | None:
    """The first thing that these cells need and that it lacks."""
    if compares:
        return "interleaved launches"
    if len({cell.launches for cell in cells}) > 1:
        return 'a different number of "launches" for each test'
    return next(filter(None, (_of_cell(cell, platform) for cell in cells)), None)


def _of_cell(cell: Cell, platform: str) -> str | None:
    test, model = cell.test, cell.model
    for section, known in ((test, _TEST_FIELDS), (model, _MODEL_FIELDS)):
        for name in type(section).model_fields:
            if name in section.model_fields_set and name not in known and getattr(section, name):
                return f'"{name}"'
    names, templates = Placeholders(cell, {}), cell.with_extra_args(cell.commands)
    try:
        commands = [names.shell(template) for template in templates]
    except UserError:
        return "placeholders that cannot be filled"
    entries = [entry for _, entry in cell.files()]
    needs = {
        "a built-in runner or command line": not cell.commands
        or any("{python}" in command for command in commands),
        f'the format "{model.format}"': model.format in _UNREAD_FORMATS
        or model.framework in _UNREAD_FORMATS,
        'a TFLite model under another key than "graph"': model.format == "tflite"
        and "graph" not in model.files,
        '"matrix"': bool(cell.params),
        "a power meter": test.is_power_test,
        "a program for each ABI": bool(cell.program.keys() - {ANY_ABI}),
        "a folder of files": any(not entry.sha256 or "/" in entry.filename for entry in entries),
        "a value in quotes": commands != [names.text(template) for template in templates],
        # Only adb gives its commands a shell.
        "a shell": platform != "android"
        and any(_SHELL_SYNTAX.search(_QUOTED.sub("", text)) for text in commands),
    }
    return next((what for what, needed in needs.items() if needed), None)
