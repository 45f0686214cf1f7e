"""Caffe2 nets, run by the user's caffe2_benchmark."""

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.command_line import flags, path_of, spaced_flags, words
from lab_agent.frameworks.graph import KEYS
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.pthreadpool import pool_size_on_android
from lab_agent.frameworks.recipe import Recipe


def recipe(cell: Cell) -> Recipe:
    options, test = Options(cell), cell.test
    # The binary names an output's file after its blob.
    outputs = {blob: blob.replace("/", "_") + ".txt" for blob in (*test.output_files, *test.golden)}
    for blob, output in test.output_files.items():
        if path_of(output) != f"{{TGTDIR}}{outputs[blob]}":
            raise UserError(
                f'output_files.{blob} should be named "{outputs[blob]}", as caffe2_benchmark names it.'
            )
    if test.input_files and (unfed := test.inputs.keys() - test.input_files.keys()):
        raise UserError(
            f"inputs.{min(unfed)} needs a file too: caffe2_benchmark reads all inputs or none."
        )
    given: dict[str, object] = {
        "net": options.main_file(*KEYS["caffe2"]),
        "warmup": options.count("warmup"),
        "iter": options.count("iter", 1),
        "init_net": options.file("init"),
        "input_file": ",".join(map(path_of, test.input_files.values())),
        "input_dims": None if test.input_files else ";".join(options.input_shapes().values()),
        "input": ",".join(test.input_files or test.inputs),
        "input_type": ";".join(one.type for one in test.inputs.values()),
    }
    if options.switch("operators"):
        given["run_individual"] = True
    if outputs:
        given |= {"output": ",".join(outputs), "text_output": "true", "output_folder": "{TGTDIR}"}
    given |= options.own_flags("caffe2")
    # A build with gflags would take `--name false` for true, and one without needs a value.
    switches = {
        name: given.pop(name) for name, value in list(given.items()) if isinstance(value, bool)
    }
    return Recipe(
        framework="caffe2",
        commands=[
            words("{program}", *spaced_flags(given), *flags(switches))
            + pool_size_on_android(options)
        ],
        env=options.thread_variables("OMP_NUM_THREADS", "MKL_NUM_THREADS"),
        outputs=outputs,
        reads=options.reads,
    )
