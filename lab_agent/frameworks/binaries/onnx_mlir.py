"""Models compiled by onnx-mlir with --profile-ir, run by the user's run-onnx-lib."""

from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.command_line import spaced_flags, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.unsupported_fields import refuse_fields

_LOG = "instrument.log"
_DEFAULT_RUNS = 10


def recipe(cell: Cell) -> Recipe:
    """A test's own commands get the instrument file too, since the compiled model writes it."""
    options = Options(cell)
    warmup = options.count("warmup") or 0
    commands = cell.commands or [_driver_command(options, warmup)]
    env = {"ONNX_MLIR_INSTRUMENT_FILE": "{TGTDIR}" + _LOG}
    env |= options.thread_variables("OMP_NUM_THREADS")
    return Recipe(
        framework="onnx-mlir",
        commands=commands,
        env=env,
        warmup=warmup,
        result_files=[_LOG],
        artifacts=[_LOG],
        reads=options.reads,
    )


def _driver_command(options: Options, warmup: int) -> str:
    refuse_fields(options.cell, "run-onnx-lib", "input_files")
    # The compiled model times its operators in any case, so this is read only to be accepted.
    options.switch("operators")
    shapes = []
    for position, (name, shape) in enumerate(options.input_shapes().items()):
        # The driver knows inputs only by their numbers.
        number = name if name.isdecimal() else position
        shapes.append(f"{number}:{shape.replace(',', 'x')}")
    runs = options.count("iter", 1) or _DEFAULT_RUNS
    given: dict[str, object] = {
        # It knows no warm-ups: it makes them as further runs, which the parser drops.
        "iterations": warmup + runs,
        "shape-info": ",".join(shapes),
    }
    given |= options.own_flags("onnx-mlir")
    if isinstance(given.get("reuse"), bool):
        # This is its only switch that takes a value.
        given["reuse"] = str(given["reuse"]).lower()
    return words("{program}", *spaced_flags(given), options.main_file("model", "library"))
