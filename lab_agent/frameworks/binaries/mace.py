"""MACE models, run by the user's mace_run."""

import math
import re

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.command_line import flags, path_of, words
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe
from lab_agent.frameworks.unsupported_fields import refuse_other_warmup

_DEVICES = {"cpu": "CPU", "gpu": "GPU", "dsp": "HEXAGON", "hta": "HTA", "apu": "APU"}
_AFFINITIES = ("none", "big", "little")
_HINTS = ("default", "low", "normal", "high")
_SWITCHES = {
    "out_of_range_check": "MACE_OUT_OF_RANGE_CHECK",
    "limit_opencl_kernel_time": "MACE_LIMIT_OPENCL_KERNEL_TIME",
    "opencl_profiling": "MACE_OPENCL_PROFILING",
    "quantize_stat": "MACE_LOG_TENSOR_RANGE",
}
# MACE's versions differ in these flags, and gflags lets each pass over those it lacks.
_VERSION_DEPENDENT_FLAGS = (
    "device",
    "num_threads",
    "omp_num_threads",
    "benchmark",
    "input_data_type",
    "output_data_type",
)
# A version may lack these too, which matters only if the user has asked for them.
_LAYOUT_FLAGS = ("input_data_format", "output_data_format")
_LAYOUTS = {"NHWC", "NCHW", "OIHW", "NONE"}
_NO_DEVICE = (
    'ailab error: This mace_run takes no "runtime": it runs what the model was converted for. '
    'If that is the one you named, add flags: {mace: {device: ""}}'
)
# Where the DSP looks for its own half of a library.
_DSP_LIBRARY_PATH = "{TGTDIR};/system/lib/rfsa/adsp;/system/vendor/lib/rfsa/adsp;/dsp"
# mace_run names a tensor's file by a prefix and the tensor's name.
_FILE_PREFIXES = {"input": "model_input", "output": "model_out"}
_COMPILED = "mace_cl_compiled_program.bin"
_TUNED_BINARY = f"tuned/{_COMPILED}"
_TUNED_PARAMETERS = "tuned/mace_run.config"
_TUNING_LOG = "tuned/tuning.log"

# The shape of each tensor, such as "1,224,224,3", by its name.
Shapes = dict[str, str]


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    runtime = options.choice("runtime", _DEVICES, "cpu")
    env = _environment(options, runtime)
    storage = env["MACE_INTERNAL_STORAGE_PATH"]
    make_folders = words("mkdir", "-p", storage, "tuned")
    if cell.commands:
        first, *others = cell.commands
        commands = [f"{make_folders}\n{first}", *others]
        return Recipe(framework="mace", commands=commands, env=env, reads=options.reads)

    inputs, outputs = _tensors(options)
    refuse_other_warmup(options, "mace_run")
    given = _flags(options, runtime, inputs, outputs)
    steps = [make_folders]
    steps += [_input_step(cell, name) for name in inputs]
    if options.text("runtime") and "device" not in options.own_flags("mace"):
        steps.append(_require("{program} --help 2>&1 | grep -q -e '-device ('", _NO_DEVICE))

    artifacts = []
    if options.switch("tuning"):
        steps += _tuning_steps(given, runtime, storage)
        given["opencl_binary_file"] = _TUNED_BINARY
        given["opencl_parameter_file"] = _TUNED_PARAMETERS
        artifacts = [_TUNED_BINARY, _TUNED_PARAMETERS, _TUNING_LOG]
    steps.append(words("{program}", *flags(given)))
    command = " &&\n".join(steps)

    profile_commands = []
    if options.switch("operators", default=runtime in ("cpu", "gpu")):
        # A GPU's operators have no times without OpenCL's profiling.
        profile_commands.append(f"export MACE_OPENCL_PROFILING=1\n{command} --benchmark=true")
    return Recipe(
        framework="mace",
        commands=[command],
        profile_commands=profile_commands,
        env=env,
        parser="mace",
        artifacts=artifacts,
        outputs={name: _file_name("output", name) for name in outputs},
        reads=options.reads,
    )


def _environment(options: Options, runtime: str) -> dict[str, str]:
    env = {}
    for name, variable in _SWITCHES.items():
        env[variable] = "1" if options.switch(name) else "0"
    env |= {
        "LD_LIBRARY_PATH": "{TGTDIR}",
        "MACE_TUNING": "0",
        "MACE_CPP_MIN_VLOG_LEVEL": str(options.count("vlog_level", most=5) or 0),
        "MACE_OPENCL_QUEUE_WINDOW_SIZE": str(options.count("opencl_queue_window_size") or 0),
        "MACE_RUNTIME_FAILURE_RATIO": str(options.fraction("runtime_failure_ratio")),
        "MACE_RUN_PARAMETER_PATH": "{TGTDIR}" + _TUNED_PARAMETERS,
        "MACE_INTERNAL_STORAGE_PATH": options.text("internal_storage_path") or "{TGTDIR}interior",
    }
    if runtime == "dsp":
        env["ADSP_LIBRARY_PATH"] = _DSP_LIBRARY_PATH
    return env


def _tensors(options: Options) -> tuple[Shapes, Shapes]:
    """The model's inputs and its outputs."""
    inputs = options.input_shapes()
    outputs = options.shapes("outputs")
    if not inputs or not outputs:
        raise UserError(
            'needs "inputs" and "outputs", with the name and shape of each of the model\'s tensors.'
        )
    unknown = options.cell.test.input_files.keys() - inputs.keys()
    if unknown:
        raise UserError(f'input_files.{min(unknown)} is not among "inputs": {", ".join(inputs)}.')
    return inputs, outputs


def _flags(options: Options, runtime: str, inputs: Shapes, outputs: Shapes) -> dict[str, object]:
    own = options.own_flags("mace")
    # A graph or data that the spec does not list is embedded in the program.
    given: dict[str, object] = {
        "model_name": options.text("model_tag", options.cell.model.name),
        "model_file": options.file("graph", "model"),
        "model_data_file": options.file("data"),
    }
    input_types = [_file_type(tensor.type) for tensor in options.cell.test.inputs.values()]
    given |= _tensor_flags(options, "input", inputs, input_types)
    given |= _tensor_flags(options, "output", outputs, ["float32"] * len(outputs))
    given |= _run_flags(options, runtime)
    given |= own

    optional = list(_VERSION_DEPENDENT_FLAGS)
    optional += [flag for flag in _LAYOUT_FLAGS if not options.text(flag)]
    given.setdefault("undefok", ",".join(flag for flag in optional if flag not in own))
    return given


def _file_type(tensor_type: str) -> str:
    """Its files hold four bytes for a value, whatever type the model computes in."""
    return "int32" if tensor_type.startswith("int32") else "float32"


def _tensor_flags(options: Options, side: str, shapes: Shapes, types: list[str]) -> dict[str, str]:
    """`side` is "input" or "output"."""
    layouts = options.text(f"{side}_data_format", "NHWC").upper().split(",")
    if len(layouts) == 1:
        layouts *= len(shapes)
    if len(layouts) != len(shapes) or not _LAYOUTS.issuperset(layouts):
        raise UserError(
            f"{side}_data_format should be NHWC, NCHW, OIHW or NONE: one for all, or one for each."
        )
    return {
        # The last version reads one for each tensor, although its default has only one.
        f"{side}_data_type": ",".join(types),
        f"{side}_node": ",".join(shapes),
        f"{side}_shape": ":".join(shapes.values()),
        f"{side}_data_format": ",".join(layouts),
        f"{side}_file": _FILE_PREFIXES[side],
    }


def _run_flags(options: Options, runtime: str) -> dict[str, object]:
    threads = options.count("threads", 1)
    return {
        "device": _DEVICES[runtime],
        "round": options.count("iter", 1) or 10,
        "restart_round": options.count("restart_round", 1),
        "num_threads": threads,
        "omp_num_threads": threads,
        "cpu_affinity_policy": options.level("cpu_affinity_policy", _AFFINITIES),
        "gpu_perf_hint": options.level("gpu_perf_hint", _HINTS),
        "gpu_priority_hint": options.level("gpu_priority_hint", _HINTS),
        "opencl_binary_file": options.file("opencl_binary"),
        "opencl_parameter_file": options.file("opencl_parameter"),
    }


def _tuning_steps(given: dict[str, object], runtime: str, storage: str) -> list[str]:
    if runtime != "gpu" or given["opencl_binary_file"] or given["opencl_parameter_file"]:
        raise UserError(
            "tuning makes the OpenCL files for runtime gpu. Give that runtime, and neither file."
        )
    tune = words("{program}", *flags(given | {"round": 0, "restart_round": 1}))
    return [
        # Its times are not the model's, so they stay out of the output unless it fails.
        f"( MACE_TUNING=1 {tune} >{_TUNING_LOG} 2>&1 || ( cat {_TUNING_LOG}; exit 1 ) )",
        words("cp", f"{storage}/{_COMPILED}", _TUNED_BINARY),
    ]


def _input_step(cell: Cell, name: str) -> str:
    """mace_run needs a file for each input, with four bytes for a value."""
    file = _file_name("input", name)
    size = 4 * math.prod(cell.test.inputs[name].shapes[0])
    entry = cell.test.input_files.get(name)
    if not entry:
        return f"dd if=/dev/zero of={file} bs=4096 count={math.ceil(size / 4096)} 2>/dev/null"

    # It takes whatever bytes there are, such as a .npy file's header, and says nothing.
    check = _require(
        f"[ $(wc -c <{file}) -eq {size} ]",
        f"ailab error: input_files.{name} should hold raw values of four bytes, "
        f"{size:,} bytes in all.",
    )
    if entry.filename == file:
        return check
    link = words("ln", "-sf", path_of(entry), file)
    return f"{link} && {check}"


def _require(condition: str, message: str) -> str:
    """Shell text that fails with the message unless the condition holds."""
    return f"( {condition} || ( {words('echo', message)}; exit 1 ) )"


def _file_name(side: str, tensor: str) -> str:
    plain_name = re.sub("[^A-Za-z0-9]", "_", tensor)
    return f"{_FILE_PREFIXES[side]}_{plain_name}"
