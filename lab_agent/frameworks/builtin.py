"""Launches the built-in runners, which need only a model file and the runtime's Python package."""

import re
from pathlib import Path

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import INPUT, SETTABLE
from benchmark.core.spec.placeholders import SHELL_PIECES
from benchmark.core.spec.typos import placeholders_in
from lab_agent.frameworks.command_line import flags, path_of, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.runners.options import (
    DESCRIPTION_FILE,
    GRAPH_FILE,
    RESULTS_FILE,
    TENSORS_FILE,
    TWIN_FILE,
)

# The package's name in the launch's folder, where the runners also leave their files.
PACKAGE = "_runner"
# The `model.kind` of a model that was given with no spec.
BARE = "bare"
_SOURCE = Path(__file__).with_name("runners")
_RUNTIMES = ("onnx", "litert", "caffe", "executorch")
RESULTS, GRAPH, DESCRIPTION, TWIN, TENSORS = (
    f"{PACKAGE}/{path.name}"
    for path in (RESULTS_FILE, GRAPH_FILE, DESCRIPTION_FILE, TWIN_FILE, TENSORS_FILE)
)
_SIZES = re.compile(r"[-\d\s.,x×\[\]()]+")


def runner_recipe(
    options: Options,
    runtime: str,
    framework: str,
    arguments: list[str],
    *,
    profiles: bool = False,
    graph: tuple[str, str] | None = None,
) -> Recipe:
    """`arguments` begin with the model's path. `graph` is what a profiled launch leaves, and its format."""
    cell, python = options.cell, options.text("python")
    if "/" in python and not python.startswith("/"):
        raise UserError(
            f'python "{python}" should be an absolute path on the device, or the name of a command.'
        )
    counts = {
        "iter": options.count("iter", 1, limits.SAMPLES_PER_RESULT),
        "warmup": options.count("warmup", 0, limits.SAMPLES_PER_RESULT),
        "threads": options.count("threads", 1, 4096),
    }
    asked, offered = _sizes(options)
    test = cell.test
    outputs = {
        key: f"{PACKAGE}/{n}.npy"
        for n, key in enumerate(test.golden)
        if key not in test.output_files
    }
    named = {
        "set": asked,
        "offer": offered,
        "input": {key: path_of(entry) for key, entry in test.input_files.items()},
        "value": _values(cell),
        "output": {key: path_of(output) for key, output in test.output_files.items()} | outputs,
    }
    pairs = [
        f"--{flag}={key}={value}" for flag, values in named.items() for key, value in values.items()
    ]
    command = words(
        python or "{python}", "-Bm", PACKAGE, runtime, *arguments, *flags(counts), *pairs
    )
    profiles = options.switch("operators", default=True) and profiles
    graph = graph if profiles else None
    others = tuple(f"{other}_" for other in _RUNTIMES if other != runtime)
    sources = [path for path in sorted(_SOURCE.glob("*.py")) if not path.name.startswith(others)]

    def reads(name: str) -> bool:
        return options.reads(name) or name in asked or name in offered or name.startswith(INPUT)

    return Recipe(
        framework=framework,
        commands=[command],
        profile_commands=[f"{command} --profile"] if profiles else [],
        describe_commands=[f"{command} --describe"],
        rehearsal_commands=[f"{command} --rehearse"],
        files={f"{PACKAGE}/{path.name}": path for path in sources},
        parser="observer",
        result_files=[RESULTS],
        artifacts=[graph[0]] if graph else [],
        outputs=outputs,
        graph=graph,
        reads=reads,
    )


def _values(cell: Cell) -> dict[str, str]:
    """What --input gave that is no file."""
    given = {
        key.removeprefix(INPUT): text
        for key, text in cell.settings.items()
        if key.startswith(INPUT)
    }
    return {name: text for name, text in given.items() if name not in cell.test.input_files}


def _sizes(options: Options) -> tuple[dict[str, str], dict[str, str]]:
    """The values that may be sizes: those that nothing else can be meant for, and those that may have another use.

    Only the runner knows the model's dimensions, so it is the one to refuse a name of the first kind.
    """
    cell = options.cell
    asked = options.input_shapes()
    offered: dict[str, str] = {}
    taken = {*options.asked, *SETTABLE, *SHELL_PIECES, "operators"}
    used = placeholders_in(cell)
    for name in {
        **(cell.model.model_extra or {}),
        **(cell.test.model_extra or {}),
        **cell.params,
        **cell.settings,
    }:
        value = cell.value(name)
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        typed = name in cell.settings or name in cell.params
        # With no spec, no setting can be meant for a placeholder.
        if name in taken or name.startswith(INPUT):
            continue
        if _SIZES.fullmatch(text) or (typed and cell.model.kind == BARE):
            (asked if typed and name not in used else offered)[name] = text
    return asked, offered
