"""TFLite models, run by the user's benchmark_model or else by the native runner."""

from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.binaries.benchmark_model import benchmark_model_recipe
from lab_agent.frameworks.builtin import runner_recipe
from lab_agent.frameworks.builtin.settings import LiteRtSettings, read_library_choice
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.options import ACCELERATORS, Options
from lab_agent.frameworks.recipe import Recipe


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    if options.wants_binary("tflite"):
        return benchmark_model_recipe(options, options.main_file(*KEYS["tflite"]))
    accelerator = options.choice("accelerator", ACCELERATORS, "cpu")
    settings = LiteRtSettings(
        options.main_entry(*KEYS["tflite"]), read_library_choice(options), accelerator
    )
    return runner_recipe(options, "tflite", settings)
