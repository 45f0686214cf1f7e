"""TFLite models, run by the user's benchmark_model or else by LiteRT."""

from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.binaries.benchmark_model import benchmark_model_recipe
from lab_agent.frameworks.builtin import runner_recipe
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    model = options.main_file(*KEYS["tflite"])
    if not options.wants_binary("tflite"):
        return runner_recipe(options, "litert", "tflite", [model])
    return benchmark_model_recipe(options, model)
