"""ONNX models, run by the user's onnxruntime_perf_test or else by ONNX Runtime's Python package."""

from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import inside_folder
from lab_agent.frameworks.binaries.onnx_perf_test import perf_test_recipe
from lab_agent.frameworks.builtin import GRAPH, runner_recipe
from lab_agent.frameworks.command_line import flags
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.runners.onnx_file import external_files


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    model, provider = options.main_file(*KEYS["onnx"]), options.text("provider")
    if not options.wants_binary("onnxruntime"):
        arguments, graph = [model, *flags({"provider": provider})], (GRAPH, "onnx")
        return runner_recipe(options, "onnx", "onnxruntime", arguments, profiles=True, graph=graph)
    return perf_test_recipe(options, model)


def companions(path: Path) -> dict[str, str]:
    """The external data files of a model, by their keys in model.files."""
    try:
        names = external_files(path)
    except (ValueError, RecursionError):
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
