"""Caffe2 nets, run by the user's caffe2_benchmark."""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.sections import Test
from lab_agent.frameworks.binaries.pthreadpool import pool_size_on_android
from lab_agent.frameworks.command_line import flags, path_of, spaced_flags, words
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    outputs = _output_files(cell.test)
    given = _flags(options, outputs) | options.own_flags("caffe2")

    # A build with gflags would take `--name false` for true, and one without needs a value.
    # So a switch is written `--name=false`.
    switches = {}
    values = {}
    for name, value in given.items():
        if isinstance(value, bool):
            switches[name] = value
        else:
            values[name] = value
    command = words("{program}", *spaced_flags(values), *flags(switches))
    return Recipe(
        framework="caffe2",
        commands=[command + pool_size_on_android(options)],
        env=options.thread_variables("OMP_NUM_THREADS", "MKL_NUM_THREADS"),
        outputs=outputs,
        reads=options.reads,
    )


def _output_files(test: Test) -> dict[str, str]:
    """The binary names an output's file after its blob."""
    names = {}
    for blob in (*test.output_files, *test.golden):
        names[blob] = blob.replace("/", "_") + ".txt"
    for blob, output in test.output_files.items():
        if path_of(output) != "{TGTDIR}" + names[blob]:
            raise UserError(
                f'output_files.{blob} should be named "{names[blob]}", '
                "as caffe2_benchmark names it."
            )
    return names


def _flags(options: Options, outputs: dict[str, str]) -> dict[str, object]:
    test = options.cell.test
    unfed = test.inputs.keys() - test.input_files.keys()
    if test.input_files and unfed:
        raise UserError(
            f"inputs.{min(unfed)} needs a file too: caffe2_benchmark reads all inputs or none."
        )

    given: dict[str, object] = {
        "net": options.main_file(*KEYS["caffe2"]),
        "warmup": options.count("warmup"),
        "iter": options.count("iter", 1),
        "init_net": options.file("init"),
    }
    if test.input_files:
        given["input_file"] = ",".join(path_of(entry) for entry in test.input_files.values())
        given["input"] = ",".join(test.input_files)
    else:
        given["input_dims"] = ";".join(options.input_shapes().values())
        given["input"] = ",".join(test.inputs)
    given["input_type"] = ";".join(blob.type for blob in test.inputs.values())
    if options.switch("operators"):
        given["run_individual"] = True
    if outputs:
        given |= {"output": ",".join(outputs), "text_output": "true", "output_folder": "{TGTDIR}"}
    return given
