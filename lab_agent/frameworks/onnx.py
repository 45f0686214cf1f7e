"""ONNX models, run by the user's onnxruntime_perf_test or else by the native runner."""

import json
from pathlib import Path

from pydantic import JsonValue

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import inside_folder
from benchmark.graphs.readers.wire import DamagedMessage
from lab_agent.frameworks.binaries.onnx_perf_test import perf_test_recipe
from lab_agent.frameworks.builtin import runner_recipe
from lab_agent.frameworks.builtin.onnx_providers import read_provider
from lab_agent.frameworks.builtin.settings import (
    LENGTH_LIMIT,
    LONGEST_CONTEXT,
    OnnxRuntimeSettings,
    read_library_choice,
)
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.model_files.onnx import external_files
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    if options.wants_binary("onnxruntime"):
        return perf_test_recipe(options, options.main_file(*KEYS["onnx"]))
    settings = OnnxRuntimeSettings(
        options.main_entry(*KEYS["onnx"]), read_library_choice(options), read_provider(options)
    )
    return runner_recipe(options, "onnxruntime", settings, graph_format="onnx")


def stated_limits(path: Path) -> dict[str, JsonValue]:
    """The longest context, as a key of the model, if a config.json of Transformers states it.

    Most graphs compute their positions, and would run past it.
    """
    # Hugging Face's repositories keep their exports in a folder of this name.
    folder = path.absolute().parent
    if folder.name == "onnx" and not (folder / "config.json").exists():
        folder = folder.parent
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError, RecursionError):
        # The user has not named this file, and it may be anything.
        return {}
    match config:
        case {"max_position_embeddings": int(longest)} | {"n_positions": int(longest)}:
            if 1 < longest <= LONGEST_CONTEXT:
                return {LENGTH_LIMIT: longest}
    return {}


def companions(path: Path) -> dict[str, str]:
    """The external data files of a model, by their keys in model.files."""
    try:
        names = external_files(path)
    except (DamagedMessage, RecursionError):
        raise UserError(
            "is not an ONNX model, or is cut off. Export or download it again."
        ) from None
    for name in names:
        try:
            inside_folder(name)
        except ValueError:
            raise UserError(
                f"keeps weights in {name!r:.80}, outside its own folder. Save them beside it."
            ) from None
        if not (path.parent / name).is_file():
            raise UserError(
                f'keeps weights in "{name}", which is not beside it. Copy that file too.'
            )
    return {f"data{number}": name for number, name in enumerate(names)}
