"""TorchScript models, run by the user's speed_benchmark_torch."""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.binaries.pthreadpool import pool_size_on_android
from lab_agent.frameworks.command_line import flags, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.unsupported_fields import refuse_fields


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    test = cell.test
    if not test.inputs and not options.own_flags("pytorch"):
        raise UserError(
            'needs "inputs" with a shape for each of the model\'s inputs, '
            "or flags.pytorch.no_inputs."
        )
    refuse_fields(cell, "speed_benchmark_torch", "input_files")
    given = {
        "model": options.main_file("model", "predict"),
        "input_dims": ";".join(options.input_shapes().values()),
        "input_type": ";".join(tensor.type for tensor in test.inputs.values()),
        "warmup": options.count("warmup"),
        "iter": options.count("iter", 1),
        # Without it, only the mean is printed.
        "report_pep": True,
    }
    command = words("{program}", *flags(given | options.own_flags("pytorch")))
    return Recipe(
        framework="pytorch",
        commands=[command + pool_size_on_android(options)],
        env=options.thread_variables("OMP_NUM_THREADS", "MKL_NUM_THREADS"),
        reads=options.reads,
    )
