"""Sizes a model's inputs for onnxruntime_perf_test, which makes every free dimension 1 in silence.

The rules are those of the built-in runner, so both measure the same work.
"""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.sections import Input as GivenInput
from lab_agent.frameworks.binaries.onnx_perf_test import flagged_sizes, typed_sizes
from lab_agent.frameworks.command_line import path_of
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.inputs.shapes import Sizing
from lab_agent.frameworks.inputs.signature import Input
from lab_agent.frameworks.model_files.onnx import read_signature
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe

_NAME_FOR_F = re.compile(r"[^\s:]+")


def with_sizes(
    cell: Cell, recipe: Recipe, paths: Mapping[str, Path], used: Collection[str]
) -> Cell:
    """A cell of that tool with every free dimension in its flags, and any other cell as it is.

    `paths` has the cell's files by their hashes, and `used` the placeholders of its spec.
    """
    if cell.commands or recipe.parser != "onnxruntime":
        return cell
    options = Options(cell)
    own = options.own_flags("onnxruntime")
    # With these the author has taken charge of the shapes.
    if own.keys() & {"F", "data_shape"} or own.get("I") is False:
        return cell
    settings = typed_sizes(cell)
    model_inputs = _read_inputs(_model_path(options, paths))
    if not model_inputs:
        unused = settings.keys() - used
        if unused:
            raise UserError(
                f"The model's inputs cannot be read, so give {min(unused)} by the flag f."
            )
        return cell
    settings |= flagged_sizes(Placeholders(cell, {}).text(str(own.get("f", ""))))
    shapes = _settle(cell, model_inputs, settings, used)
    dimensions = _free_dimensions(model_inputs, shapes)
    named = [name for name in dimensions if _NAME_FOR_F.fullmatch(name)]
    own["f"] = " ".join(f"{name}:{dimensions[name]}" for name in named)
    inputs = {}
    if len(named) < len(dimensions):
        # Only the newest builds can size an axis that has no plain name.
        inputs = {name: GivenInput(shapes=[shape]) for name, shape in shapes.items()}
    test = cell.test.model_copy(update={"inputs": inputs, "flags": {"onnxruntime": own}})
    return cell.model_copy(update={"test": test})


def _model_path(options: Options, paths: Mapping[str, Path]) -> Path | None:
    """None for a model that a preprocess step makes."""
    on_device = options.main_file(*KEYS["onnx"])
    for entry in options.cell.model.files.values():
        if path_of(entry) == on_device:
            return paths.get(entry.sha256 or "")
    return None


def _settle(
    cell: Cell,
    model_inputs: list[Input],
    settings: Mapping[str, str],
    used: Collection[str],
) -> dict[str, list[int]]:
    sizing = Sizing(model_inputs)
    settings = {**Options(cell).input_shapes(), **settings}
    sizing.refuse_unknown(settings.keys() - used)
    sizing.take_settings(settings)
    return sizing.settle()


def _free_dimensions(model_inputs: list[Input], shapes: Mapping[str, list[int]]) -> dict[str, int]:
    sizes = {}
    for given in model_inputs:
        for dim, size in zip(given.dims, shapes[given.name], strict=False):
            # An axis with no name is 1 unless the tool is told otherwise.
            if isinstance(dim, str) and (dim or size != 1):
                sizes[dim] = size
    return sizes


def _read_inputs(model: Path | None) -> list[Input]:
    """Empty for a file that is no ONNX protobuf, such as one in ORT's own format."""
    if not model:
        return []
    signature = read_signature(model)
    return signature.inputs if signature else []
