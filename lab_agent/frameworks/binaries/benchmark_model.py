"""TFLite models, run by the user's benchmark_model."""

from benchmark.core.errors import UserError
from benchmark.core.spec.sections import Test
from lab_agent.frameworks.command_line import flags, path_of, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe


def benchmark_model_recipe(options: Options, model: str) -> Recipe:
    # This loads every parser, which would cost each `ailab` command 70 ms.
    from benchmark.parsers.formats.tflite.flags import PROFILING_FLAGS

    given = _flags(options, model) | options.own_flags("tflite")
    command = words("{program}", *flags(given))

    profile_commands = []
    profiles_already = any(flag in given for flag in PROFILING_FLAGS)
    if options.switch("operators", default=True) and not profiles_already:
        # TFLite's tool knows the one flag, and LiteRT's the other.
        profiling = words(*flags(dict.fromkeys(PROFILING_FLAGS, True)))
        profile_commands.append(f"{command} {profiling}")
    return Recipe(
        framework="tflite",
        commands=[command],
        profile_commands=profile_commands,
        parser="tflite",
        reads=options.reads,
    )


def _flags(options: Options, model: str) -> dict[str, object]:
    test = options.cell.test
    runs = options.count("iter", 1)
    warmup = options.count("warmup")
    return {
        "graph": model,
        "num_runs": runs,
        "warmup_runs": warmup,
        # The counts are only minimums, unless the minimum times are 0.
        "min_secs": None if runs is None else 0,
        "warmup_min_secs": None if warmup is None else 0,
        "num_threads": options.count("threads", 1),
        "input_layer": ",".join(test.inputs),
        "input_layer_shape": ":".join(options.input_shapes().values()),
        "input_layer_value_files": _input_files(test),
        "output_filepath": _output_file(test),
    }


def _input_files(test: Test) -> str:
    shapeless = test.input_files.keys() - test.inputs.keys()
    if shapeless:
        raise UserError(
            f'input_files.{min(shapeless)} needs its shape in "inputs" too, for benchmark_model.'
        )
    pairs = []
    for name, entry in test.input_files.items():
        # A colon in a tensor's name is written twice.
        escaped = name.replace(":", "::")
        pairs.append(f"{escaped}:{path_of(entry)}")
    return ",".join(pairs)


def _output_file(test: Test) -> str | None:
    paths = [path_of(output) for output in test.output_files.values()]
    if len(paths) > 1:
        raise UserError(
            "benchmark_model writes all outputs to one file. Keep one entry in output_files."
        )
    return paths[0] if paths else None
