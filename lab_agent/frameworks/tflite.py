"""TFLite models, run by the user's benchmark_model or else by LiteRT."""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.parsers.formats.tflite_flags import PROFILING_FLAGS
from lab_agent.frameworks.builtin import runner_recipe
from lab_agent.frameworks.command_line import flags, path_of, words
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    model = options.main_file(*KEYS["tflite"])
    if not options.wants_binary("tflite"):
        return runner_recipe(options, "litert", "tflite", [model])
    test, runs, warmup = cell.test, options.count("iter", 1), options.count("warmup")
    if missing := test.input_files.keys() - test.inputs.keys():
        raise UserError(
            f'input_files.{min(missing)} needs its shape in "inputs" too, for benchmark_model.'
        )
    if len(outputs := [path_of(output) for output in test.output_files.values()]) > 1:
        raise UserError(
            "benchmark_model writes all outputs to one file. Keep one entry in output_files."
        )
    # A colon in a tensor's name is written twice.
    files = [
        f"{name.replace(':', '::')}:{path_of(entry)}" for name, entry in test.input_files.items()
    ]
    given = {
        "graph": model,
        "num_runs": runs,
        "warmup_runs": warmup,
        # The counts are only minimums, unless the minimum times are 0.
        "min_secs": 0 if runs else None,
        "warmup_min_secs": None if warmup is None else 0,
        "num_threads": options.count("threads", 1),
        "input_layer": ",".join(test.inputs),
        "input_layer_shape": ":".join(options.input_shapes().values()),
        "input_layer_value_files": ",".join(files),
        "output_filepath": "".join(outputs),
    } | options.own_flags("tflite")
    profiles = options.switch("operators", default=True) and given.keys().isdisjoint(
        PROFILING_FLAGS
    )
    # TFLite's tool knows the one flag, and LiteRT's the other.
    profiling = words(*flags(dict.fromkeys(PROFILING_FLAGS, True)))
    command = words("{program}", *flags(given))
    return Recipe(
        framework="tflite",
        commands=[command],
        profile_commands=[f"{command} {profiling}"] if profiles else [],
        parser="tflite",
        reads=options.reads,
    )
