"""The runtimes whose command lines the lab can build."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import JsonValue

from benchmark.core.errors import UserError, did_you_mean
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks import caffe, executorch, onnx, tflite
from lab_agent.frameworks.apps import xctest
from lab_agent.frameworks.apps.android_app import App, app_recipe
from lab_agent.frameworks.binaries import caffe2, llama, mace, onnx_mlir, pytorch
from lab_agent.frameworks.builtin import BARE
from lab_agent.frameworks.graph import model_graph
from lab_agent.frameworks.recipe import Framework, Recipe

# By `model.framework`, or else `model.format`.
FRAMEWORKS: dict[str, Framework] = {
    "caffe": caffe.recipe,
    "caffe2": caffe2.recipe,
    "executorch": executorch.recipe,
    "gguf": llama.recipe,
    "mace": mace.recipe,
    "onnx": onnx.recipe,
    "onnx-mlir": onnx_mlir.recipe,
    "pytorch": pytorch.recipe,
    "tflite": tflite.recipe,
    "xctest": xctest.recipe,
}
# These are steered by their environment, which an author's own commands need as much.
_WITH_OWN_COMMANDS = ("mace", "onnx-mlir")
BARE_FORMATS = {
    ".onnx": "onnx",
    ".ort": "onnx",
    ".tflite": "tflite",
    ".prototxt": "caffe",
    ".pte": "executorch",
    ".gguf": "gguf",
}
# What finds the files that belong with a bare model.
_COMPANIONS: dict[str, Callable[[Path], Mapping[str, str]]] = {
    ".onnx": onnx.companions,
    ".prototxt": caffe.companions,
}


def recipe_for(cell: Cell) -> Recipe:
    """The author's own commands where the test has any, else those of the model's framework."""
    recipe = _plain_recipe(cell)
    if cell.model.app and not recipe.app:
        recipe = app_recipe(cell, App.of(cell), recipe)
    _require_golden_outputs(cell, recipe)
    return replace(
        recipe,
        framework=cell.model.framework or recipe.framework,
        graph=recipe.graph or model_graph(cell),
    )


def spec_for_model(path: Path) -> Mapping[str, JsonValue] | None:
    """The spec that benchmarks a bare model file, or None if this is no such file."""
    suffix = path.suffix.lower()
    if suffix not in BARE_FORMATS or not path.is_file():
        return None
    names = {"model": path.name}
    try:
        _refuse_placeholder_file(path)
        if suffix in _COMPANIONS:
            names |= _COMPANIONS[suffix](path)
    except OSError as error:
        raise UserError(f"cannot be read: {error.strerror}.") from None
    files: dict[str, JsonValue] = {}
    for key, name in names.items():
        files[key] = {"filename": name, "location": f"./{name}"}
    model: dict[str, JsonValue] = {"name": path.stem, "format": BARE_FORMATS[suffix]}
    model |= {"kind": BARE, "files": files}
    if model["format"] == "onnx":
        model |= onnx.stated_limits(path)
    return {"model": model, "tests": [{}]}


def _refuse_placeholder_file(path: Path) -> None:
    with path.open("rb") as file:
        head = file.read(64)
    if not head:
        raise UserError("is empty. Export or download it again.")
    if head.startswith(b"version https://git-lfs"):
        raise UserError("is a Git LFS pointer, not the model. Run: git lfs pull")


def _require_golden_outputs(cell: Cell, recipe: Recipe) -> None:
    known = [*cell.test.output_files, *recipe.outputs]
    for key in cell.test.golden:
        if key in known:
            continue
        cure = " List the file that the program writes in output_files, under this key."
        cure = did_you_mean(key, known) or cure
        raise UserError(f'golden.{key}: the test has no output "{key}".{cure}')


def _plain_recipe(cell: Cell) -> Recipe:
    model = cell.model
    name = model.framework if model.framework in FRAMEWORKS else model.format
    if name in FRAMEWORKS and (name in _WITH_OWN_COMMANDS or not cell.commands):
        return FRAMEWORKS[name](cell)
    if cell.commands or model.app:
        return Recipe(framework=model.format, commands=cell.commands or ["{program}"])
    known = did_you_mean(name, FRAMEWORKS) or f" It can for: {', '.join(FRAMEWORKS)}."
    raise UserError(
        f'has no "commands", and the lab cannot build them for model.format "{name}".{known}'
    )
