"""MACE models, run by the user's mace_run."""

import math
import re

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from lab_agent.frameworks.command_line import flags, path_of, words
from lab_agent.frameworks.dropped import refuse_other_warmup
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.recipe import Recipe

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
_UNSTEADY = (
    "device",
    "num_threads",
    "omp_num_threads",
    "benchmark",
    "input_data_type",
    "output_data_type",
)
# These too, unless the user has asked for them.
_LAYOUTS = ("input_data_format", "output_data_format")
_NO_DEVICE = (
    'ailab error: This mace_run takes no "runtime": it runs what the model was converted for. '
    'If that is the one you named, add flags: {mace: {device: ""}}'
)
_COMPILED = "mace_cl_compiled_program.bin"
_TUNED_BINARY, _TUNED_PARAMETERS, _TUNING_LOG = (
    f"tuned/{_COMPILED}",
    "tuned/mace_run.config",
    "tuned/tuning.log",
)


def recipe(cell: Cell) -> Recipe:
    options = Options(cell)
    runtime = options.choice("runtime", _DEVICES, "cpu")
    env = _environment(options, runtime)
    storage = env["MACE_INTERNAL_STORAGE_PATH"]
    steps = [words("mkdir", "-p", storage, "tuned")]
    if cell.commands:
        commands = [f"{steps[0]}\n{cell.commands[0]}", *cell.commands[1:]]
        return Recipe(framework="mace", commands=commands, env=env, reads=options.reads)
    inputs, outputs = options.input_shapes(), options.shapes("outputs")
    if not (inputs and outputs):
        raise UserError(
            'needs "inputs" and "outputs", with the name and shape of each of the model\'s tensors.'
        )
    if unknown := cell.test.input_files.keys() - inputs.keys():
        raise UserError(f'input_files.{min(unknown)} is not among "inputs": {", ".join(inputs)}.')
    steps += [_input_step(cell, name) for name in inputs]
    refuse_other_warmup(options, "mace_run")
    own = options.own_flags("mace")
    given = _model_flags(options, inputs, outputs) | _run_flags(options, runtime) | own
    asked_for = own.keys() | set(filter(options.text, _LAYOUTS))
    passable = [flag for flag in (*_UNSTEADY, *_LAYOUTS) if flag not in asked_for]
    given.setdefault("undefok", ",".join(passable))
    if options.text("runtime") and "device" not in own:
        refusal = words("echo", _NO_DEVICE)
        steps.append(
            f"( {{program}} --help 2>&1 | grep -q -e '-device (' || ( {refusal}; exit 1 ) )"
        )
    if tuning := options.switch("tuning"):
        if runtime != "gpu" or given["opencl_binary_file"] or given["opencl_parameter_file"]:
            raise UserError(
                "tuning makes the OpenCL files for runtime gpu. Give that runtime, and neither file."
            )
        tune = words("{program}", *flags(given | {"round": 0, "restart_round": 1}))
        # Its times are not the model's, so they stay out of the output unless it fails.
        steps.append(
            f"( MACE_TUNING=1 {tune} >{_TUNING_LOG} 2>&1 || ( cat {_TUNING_LOG}; exit 1 ) )"
        )
        steps.append(words("cp", f"{storage}/{_COMPILED}", _TUNED_BINARY))
        given |= {"opencl_binary_file": _TUNED_BINARY, "opencl_parameter_file": _TUNED_PARAMETERS}
    command = " &&\n".join([*steps, words("{program}", *flags(given))])
    profiles = options.switch("operators", default=runtime in ("cpu", "gpu"))
    return Recipe(
        framework="mace",
        commands=[command],
        # A GPU's operators have no times without OpenCL's profiling.
        profile_commands=[f"export MACE_OPENCL_PROFILING=1\n{command} --benchmark=true"]
        if profiles
        else [],
        env=env,
        parser="mace",
        artifacts=[_TUNED_BINARY, _TUNED_PARAMETERS, _TUNING_LOG] if tuning else [],
        outputs={name: _file_name("model_out", name) for name in outputs},
        reads=options.reads,
    )


def _environment(options: Options, runtime: str) -> dict[str, str]:
    env = {variable: str(int(options.switch(name))) for name, variable in _SWITCHES.items()} | {
        "LD_LIBRARY_PATH": "{TGTDIR}",
        "MACE_TUNING": "0",
        "MACE_CPP_MIN_VLOG_LEVEL": str(options.count("vlog_level", most=5) or 0),
        "MACE_OPENCL_QUEUE_WINDOW_SIZE": str(options.count("opencl_queue_window_size") or 0),
        "MACE_RUNTIME_FAILURE_RATIO": str(options.fraction("runtime_failure_ratio")),
        "MACE_RUN_PARAMETER_PATH": f"{{TGTDIR}}{_TUNED_PARAMETERS}",
        "MACE_INTERNAL_STORAGE_PATH": options.text("internal_storage_path") or "{TGTDIR}interior",
    }
    if runtime == "dsp":
        # Where the DSP looks for its own half of a library.
        env["ADSP_LIBRARY_PATH"] = (
            "{TGTDIR};/system/lib/rfsa/adsp;/system/vendor/lib/rfsa/adsp;/dsp"
        )
    return env


def _model_flags(
    options: Options, inputs: dict[str, str], outputs: dict[str, str]
) -> dict[str, object]:
    """A graph or data that the spec does not list is embedded in the program."""
    given: dict[str, object] = {
        "model_name": options.text("model_tag", options.cell.model.name),
        "model_file": options.file("graph", "model"),
        "model_data_file": options.file("data"),
    }
    # Its files hold four bytes for a value, whatever type the model computes in.
    types = {
        "input": [
            "int32" if one.type.startswith("int32") else "float32"
            for one in options.cell.test.inputs.values()
        ],
        "output": ["float32"] * len(outputs),
    }
    for side, shapes, prefix in (
        ("input", inputs, "model_input"),
        ("output", outputs, "model_out"),
    ):
        layouts = options.text(f"{side}_data_format", "NHWC").upper().split(",")
        if not set(layouts) <= {"NHWC", "NCHW", "OIHW", "NONE"} or len(layouts) not in (
            1,
            len(shapes),
        ):
            raise UserError(
                f"{side}_data_format should be NHWC, NCHW, OIHW or NONE: one for all, or one for each."
            )
        given |= {
            # The last version reads one for each tensor, although its default has only one.
            f"{side}_data_type": ",".join(types[side]),
            f"{side}_node": ",".join(shapes),
            f"{side}_shape": ":".join(shapes.values()),
            f"{side}_data_format": ",".join(layouts * (len(shapes) // len(layouts))),
            f"{side}_file": prefix,
        }
    return given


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


def _input_step(cell: Cell, name: str) -> str:
    """mace_run needs a file for each input, with four bytes for a value."""
    file = _file_name("model_input", name)
    size = 4 * math.prod(cell.test.inputs[name].shapes[0])
    if not (entry := cell.test.input_files.get(name)):
        return f"dd if=/dev/zero of={file} bs=4096 count={math.ceil(size / 4096)} 2>/dev/null"
    # It takes whatever bytes there are, such as a .npy file's header, and says nothing.
    refusal = f"ailab error: input_files.{name} should hold raw values of four bytes, {size:,} bytes in all."
    check = f"( [ $(wc -c <{file}) -eq {size} ] || ( {words('echo', refusal)}; exit 1 ) )"
    return (
        check
        if entry.filename == file
        else f"{words('ln', '-sf', path_of(entry), file)} && {check}"
    )


def _file_name(prefix: str, tensor: str) -> str:
    return f"{prefix}_{re.sub('[^A-Za-z0-9]', '_', tensor)}"
