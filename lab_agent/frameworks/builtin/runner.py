"""Drives the launches of a built-in runner: what each is given, and what it has measured."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.results.measurement import Measurement
from lab_agent.frameworks.builtin.adapter import Adapter, Program
from lab_agent.frameworks.builtin.litert import LiteRt
from lab_agent.frameworks.builtin.onnxruntime import OnnxRuntime
from lab_agent.frameworks.builtin.python_runtimes import Caffe, ExecuTorch
from lab_agent.frameworks.builtin.report import Report, read_report
from lab_agent.frameworks.builtin.settings import (
    FOLDER,
    CaffeSettings,
    Counts,
    ExecuTorchSettings,
    LiteRtSettings,
    OnnxRuntimeSettings,
    RuntimeSettings,
    Settings,
)
from lab_agent.frameworks.builtin.tensor_files import TensorFile
from lab_agent.frameworks.builtin.workload import (
    Workload,
    prepare_workload,
    refuse_too_large,
    replacement_for,
    what_is_given,
)
from lab_agent.frameworks.inputs.feed import MOST_LISTED, find_tensor, fixed_sizes
from lab_agent.frameworks.inputs.signature import Input, Signature, listed
from lab_agent.frameworks.inputs.tensors import REAL_NUMBERS, Tensor, refusing, write_tensor
from lab_agent.frameworks.runner import Findings, Invocation, Site, Task

_REPORT = f"{FOLDER}/report.json"
_PROFILE = f"{FOLDER}/profile"
# With no count given, a slow model stops early: after so many seconds, once it has a few samples.
_DEFAULT_RUNS = 50
_DEFAULT_SECONDS = 10
_FEWEST_RUNS = 5
_REHEARSED_RUNS = 5
_REHEARSAL_SECONDS = 0.2
# A runtime holds a profile in memory, with an event for each operator of each run.
_MOST_PROFILED_RUNS = 100
_PROFILE_BYTES = 40 * 10**6
# The program's exit status for a model that cannot run on its inputs.
_CANNOT_RUN = 5


class BuiltinRunner:
    """frameworks.runner.Runner says what each method is for."""

    def __init__(self, site: Site, settings: Settings) -> None:
        self._site = site
        self._settings = settings
        self._model = settings.runtime.model
        self._adapter = _adapter(site, settings.runtime)
        self.profiles = settings.profiles
        self._model_was_read = False
        self._has_profiled = False
        self._twin: Sequence[Input] = ()
        self._signature: Signature | None = None
        self._workload: Workload | None = None
        # Of the files that those two were made from.
        self._stamps: list[object] = []
        self._rehearsed_outputs: dict[str, TensorFile] = {}

    def needs_description(self) -> bool:
        site = self._site
        stamps: list[object] = []
        # A preprocess command may make these anew for each launch.
        for entry in (self._model, *site.cell.test.input_files.values()):
            path = site.source(entry)
            stamps.append((path, path.stat().st_mtime_ns))
        if stamps[:1] != self._stamps[:1]:
            refuse_too_large(site)
            self._signature = self._adapter.read_signature(site.source(self._model))
            self._model_was_read = self._signature is not None
        if stamps != self._stamps:
            self._workload = None
        self._stamps = stamps
        return self._signature is None

    def needs_profile(self) -> bool:
        if self._has_profiled:
            return False
        # A mistake in the sizes is told before a library is downloaded.
        self._ready_workload()
        return self._adapter.must_profile_first(self._model_was_read, self._program.version)

    def fixed_sizes(self) -> list[Input]:
        return fixed_sizes(self._inputs(), what_is_given(self._site, self._settings.sizes))

    def follow(self, twin: Sequence[Input]) -> None:
        self._twin = twin
        self._workload = None

    def invocation(self, task: Task) -> Invocation:
        if task == Task.DESCRIBE:
            files = []
            options = ["--describe"]
        else:
            files = self._ready_workload().files
            options = self._run_options(task)
        program = self._program
        model = self._site.name_of(self._model)
        words = [*program.command, f"./{model}", "--report", _REPORT, *program.options, *options]
        return Invocation(words, [*program.files, *files], program.library_folder)

    def read(self, task: Task) -> Findings:
        report = read_report(self._site.pull(_REPORT))
        if task == Task.DESCRIBE:
            self._signature = report.signature(self._adapter.resizes_inputs)
            return Findings()
        if task == Task.PROFILE:
            self._has_profiled = True
            operators = self._operators(report)
            return Findings(operators, self._conditions(report))
        conditions = self._conditions(report)
        if task == Task.REHEARSE:
            self._keep_rehearsed_outputs(report)
        else:
            self._write_outputs(report)
        return Findings(report.measurements(), conditions)

    def advice(self, line: str, status: int) -> str:
        advice = self._adapter.advice(line)
        if advice or status != _CANNOT_RUN or not self._workload:
            return advice
        fed = [Input(name, "", file.shape) for name, file in self._workload.inputs.items()]
        advice = (
            f"It was given {listed(fed)}. "
            "Choose other sizes with --set, or give real data with --input."
        )
        # Such a mask is made for one new token, whatever the model says of its other inputs.
        decodes = any("past_sequence_length + 1" in given.dims for given in self._inputs())
        if decodes and self._workload.conditions.get("dimension.sequence_length", 1) != 1:
            return f"{advice} For one step of decoding: --set sequence_length=1"
        return advice

    def rehearsed_tensors(self) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        return _real_values(self._ready_workload().inputs), _real_values(self._rehearsed_outputs)

    @cached_property
    def _program(self) -> Program:
        return self._adapter.program()

    def _inputs(self) -> list[Input]:
        assert self._signature
        for given in self._signature.inputs:
            if not given.dtype:
                raise UserError(
                    f"The input {given.name} is no tensor of a common type, "
                    "so the built-in runner cannot make it."
                )
        return self._signature.inputs

    def _output_names(self) -> list[str]:
        assert self._signature
        return [output.name for output in self._signature.outputs]

    def _ready_workload(self) -> Workload:
        if self._workload:
            return self._workload
        site = self._site
        given = what_is_given(site, self._settings.sizes)
        self._workload = prepare_workload(site, self._inputs(), given, self._twin)
        edited = self._adapter.edited_model(site.source(self._model))
        if edited:
            self._workload.files.append(replacement_for(site, self._model, edited))
        return self._workload

    def _run_options(self, task: Task) -> list[str]:
        options = self._ready_workload().options + _count_options(self._settings.counts, task)
        if task == Task.PROFILE:
            options += ["--profile", _PROFILE, "--profile-memory", str(_PROFILE_BYTES)]
            return options + self._adapter.profile_options()
        if task == Task.REHEARSE:
            options.append("--bind-threads")
            positions = self._numeric_outputs()
        else:
            positions = sorted(set(self._wanted_outputs().values()))
            if self._loads_again():
                options.append("--later-load")
        for position in positions:
            options += ["--output", f"{position}:{_output_file(position)}"]
        return options

    def _loads_again(self) -> bool:
        """Not where the second load would disturb another side, or count towards the whole."""
        test = self._site.cell.test
        is_alone = not self._site.subfolder
        return self._program.kind == "native" and is_alone and not (test.meter or test.counters)

    def _numeric_outputs(self) -> list[int]:
        assert self._signature
        outputs = self._signature.outputs
        return [position for position, output in enumerate(outputs) if output.is_numeric]

    def _wanted_outputs(self) -> dict[str, int]:
        """For each file that the test wants written, the position of its output."""
        files = dict(self._settings.golden_files)
        for key, output in self._site.cell.test.output_files.items():
            files[key] = self._site.output_name(output)
        names = self._output_names()
        return {file: names.index(find_tensor(key, names, "output")) for key, file in files.items()}

    def _conditions(self, report: Report) -> dict[str, Scalar]:
        program = self._program
        conditions: dict[str, Scalar] = {
            "runtime": f"{self._adapter.name} {report.version or program.version}",
            "runner": program.kind,
            "threads": report.threads or "default",
        }
        conditions |= self._adapter.conditions(report)
        conditions |= self._ready_workload().conditions
        shapes = []
        for name, output in zip(self._output_names(), report.outputs, strict=True):
            if output.shape is not None:
                shapes.append(Input(name, "", output.shape))
        if shapes:
            conditions["outputs"] = listed(shapes, MOST_LISTED)
        return conditions

    def _operators(self, report: Report) -> list[Measurement]:
        runs = len(report.latency)
        profile = self._site.pull(_PROFILE)
        if not (profile and runs):
            return []
        operators = []
        for operator in self._adapter.operators(profile):
            operators.append(operator.model_copy(update={"values": operator.values[-runs:]}))
        return operators

    def _keep_rehearsed_outputs(self, report: Report) -> None:
        names = self._output_names()
        for position in self._numeric_outputs():
            file = self._pull_output(report, position)
            if file:
                self._rehearsed_outputs[names[position]] = file

    def _write_outputs(self, report: Report) -> None:
        for name, position in self._wanted_outputs().items():
            output = self._output_names()[position]
            fault = f"The output {output} cannot be written to {PurePosixPath(name).name}"
            file = self._pull_output(report, position)
            if not file:
                raise UserError(f"{fault}: it is no tensor of numbers.")
            with refusing(fault):
                write_tensor(self._site.new_file(name), file.read())

    def _pull_output(self, report: Report, position: int) -> TensorFile | None:
        output = report.outputs[position]
        path = self._site.pull(_output_file(position))
        if not path or output.shape is None or not output.is_numeric:
            return None
        return TensorFile(path, output.type, tuple(output.shape), output.scaling)


def _adapter(site: Site, settings: RuntimeSettings) -> Adapter:
    match settings:
        case OnnxRuntimeSettings():
            return OnnxRuntime(site, settings)
        case LiteRtSettings():
            return LiteRt(site, settings)
        case CaffeSettings():
            return Caffe(site, settings)
        case ExecuTorchSettings():
            return ExecuTorch(site, settings)


def _count_options(counts: Counts, task: Task) -> list[str]:
    """In turns, the program takes the number of its timed runs from its input instead."""
    # More would fill a profile, or make a rehearsal long.
    warmup = counts.warmup if task == Task.MEASURE else min(counts.warmup, 1)
    options: dict[str, float] = {"warmup": warmup, "runs": counts.runs or _DEFAULT_RUNS}
    if task == Task.REHEARSE:
        options |= {"runs": _REHEARSED_RUNS, "seconds": _REHEARSAL_SECONDS}
    elif not counts.runs:
        options |= {"seconds": _DEFAULT_SECONDS, "fewest-runs": _FEWEST_RUNS}
    if task == Task.PROFILE:
        options["runs"] = min(options["runs"], _MOST_PROFILED_RUNS)
    if counts.threads:
        options["threads"] = counts.threads
    words = []
    for name, value in options.items():
        words += [f"--{name}", str(value)]
    return words


def _output_file(position: int) -> str:
    return f"{FOLDER}/output{position}.bin"


def _real_values(files: Mapping[str, TensorFile]) -> dict[str, Tensor]:
    tensors = {}
    for name, file in files.items():
        if np.dtype(file.dtype).kind in REAL_NUMBERS:
            tensors[name] = file.real_values()
    return tensors
