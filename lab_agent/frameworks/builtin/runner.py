"""Drives the launches of a built-in runner: what each is given, and what it has measured."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.results.facts import OperatorFacts
from benchmark.core.results.measurement import Measurement
from lab_agent.frameworks.builtin.adapter import Adapter, Program
from lab_agent.frameworks.builtin.generation.choice import choose_workload
from lab_agent.frameworks.builtin.litert import LiteRt
from lab_agent.frameworks.builtin.onnxruntime import OnnxRuntime
from lab_agent.frameworks.builtin.own_times import measured_times, profiled_times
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
    refuse_too_large,
    replacement_for,
    what_is_given,
)
from lab_agent.frameworks.inputs.feed import fixed_sizes
from lab_agent.frameworks.inputs.signature import Input, Signature
from lab_agent.frameworks.inputs.tensors import REAL_NUMBERS, Tensor
from lab_agent.frameworks.runner import Invocation, RunnerResults, Site, Task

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
        # From a workload's first profile, by the part of the test and then by the operator.
        self._facts: dict[str, dict[str, OperatorFacts]] = {}
        self._twin: Sequence[Input] = ()
        self._signature: Signature | None = None
        self._workload: Workload | None = None
        # The files that those two were made from, with their times of change.
        self._sources: dict[str, dict[Path, int]] = {}
        self._rehearsed_outputs: dict[str, TensorFile] = {}

    def needs_description(self) -> bool:
        site = self._site
        model = site.source(self._model)
        if self._has_changed("model", [model]):
            refuse_too_large(site)
            self._signature = self._adapter.read_signature(model)
            self._model_was_read = self._signature is not None
            self._workload = None
        input_files = [site.source(entry) for entry in site.cell.test.input_files.values()]
        if self._has_changed("inputs", input_files):
            self._workload = None
        return self._signature is None

    def needs_profile(self) -> bool:
        if self._has_profiled:
            return False
        # A mistake in the sizes is told before a library is downloaded.
        self._ready_workload()
        return self._adapter.must_profile_first(self._model_was_read, self._program.version)

    def fixed_sizes(self) -> list[Input]:
        inputs = self._usable_signature().inputs
        return fixed_sizes(inputs, what_is_given(self._site, self._settings.sizes))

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

    def read(self, task: Task) -> RunnerResults:
        report = read_report(self._site.pull(_REPORT))
        if task == Task.DESCRIBE:
            self._signature = report.signature(self._adapter.resizes_inputs)
            return RunnerResults()
        if task == Task.PROFILE:
            self._has_profiled = True
            operators = self._operators(report)
            own_times = profiled_times(report, self._adapter.last_run)
            return RunnerResults(operators, self._conditions(report), own_times)
        conditions = self._conditions(report)
        workload = self._ready_workload()
        if task == Task.REHEARSE:
            self._rehearsed_outputs = workload.outputs.pull_all(report)
        else:
            workload.outputs.write_wanted(report)
        return RunnerResults(workload.measurements(report), conditions, measured_times(report))

    def advice(self, line: str, status: int) -> str:
        advice = self._adapter.advice(line)
        if advice or status != _CANNOT_RUN or not self._workload:
            return advice
        return self._workload.advice()

    def rehearsed_tensors(self) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        inputs = self._ready_workload().compared_inputs()
        return _real_values(inputs), _real_values(self._rehearsed_outputs)

    @cached_property
    def _program(self) -> Program:
        return self._adapter.program()

    def _has_changed(self, role: str, paths: Sequence[Path]) -> bool:
        """A preprocess command may make a file anew for each launch."""
        earlier = self._sources.get(role)
        self._sources[role] = {path: path.stat().st_mtime_ns for path in paths}
        return self._sources[role] != earlier

    def _usable_signature(self) -> Signature:
        assert self._signature
        for given in self._signature.inputs:
            if not given.dtype:
                raise UserError(
                    f"The input {given.name} is no tensor of a common type, "
                    "so the built-in runner cannot make it."
                )
        return self._signature

    def _ready_workload(self) -> Workload:
        if self._workload:
            return self._workload
        site = self._site
        self._facts = {}
        signature = self._usable_signature()
        self._workload = choose_workload(site, self._settings, self._adapter, signature, self._twin)
        self.profiles = self._settings.profiles and self._workload.can_profile
        edited = self._adapter.edited_model(site.source(self._model))
        if edited:
            self._workload.files.append(replacement_for(site, self._model, edited))
        return self._workload

    def _run_options(self, task: Task) -> list[str]:
        workload = self._ready_workload()
        options = workload.options(task)
        options += _count_options(self._settings.counts, task, workload)
        if task == Task.PROFILE:
            options += ["--profile", _PROFILE, "--profile-memory", str(_PROFILE_BYTES)]
            return options + self._adapter.profile_options()
        if task == Task.REHEARSE:
            return [*options, "--bind-threads", *workload.outputs.options_for_all()]
        if self._loads_again():
            options.append("--later-load")
        return options + workload.outputs.options_for_wanted()

    def _loads_again(self) -> bool:
        """Not where the second load would disturb another side, or count towards the whole."""
        test = self._site.cell.test
        is_alone = not self._site.subfolder
        return self._program.kind == "native" and is_alone and not (test.meter or test.counters)

    def _conditions(self, report: Report) -> dict[str, Scalar]:
        program = self._program
        conditions: dict[str, Scalar] = {
            "runtime": f"{self._adapter.name} {report.version or program.version}",
            "runner": program.kind,
            "threads": report.threads or "default",
        }
        conditions |= self._adapter.conditions(report)
        workload = self._ready_workload()
        return conditions | workload.conditions | workload.outputs.conditions(report)

    def _operators(self, report: Report) -> list[Measurement]:
        runs = len(report.latency)
        profile = self._site.pull(_PROFILE)
        if not (profile and runs):
            return []
        operators = []
        for operator in self._ready_workload().operators(self._adapter.operators(profile), runs):
            part = operator.identifier
            if part not in self._facts:
                self._facts[part] = self._explain(profile, part)
            facts = self._facts[part].get(operator.type)
            operators.append(operator.model_copy(update={"facts": facts}))
        return operators

    def _explain(self, profile: Path, part: str) -> dict[str, OperatorFacts]:
        """The times are worth keeping without the facts."""
        try:
            return self._adapter.explain(profile, self._ready_workload().profiled_pass(part))
        except UserError as error:
            self._site.context.say(f"The operators are not led back to the model. {error}")
            return {}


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


def _count_options(counts: Counts, task: Task, workload: Workload) -> list[str]:
    """In turns, the program takes the number of its timed runs from its input instead."""
    warmup = workload.usual_warmup if counts.warmup is None else counts.warmup
    # More would fill a profile, or make a rehearsal long.
    if task != Task.MEASURE:
        warmup = min(warmup, 1)
    options: dict[str, float] = {"warmup": warmup, "runs": counts.runs or _DEFAULT_RUNS}
    if task == Task.REHEARSE:
        options |= {"runs": _REHEARSED_RUNS, "seconds": _REHEARSAL_SECONDS}
    elif task == Task.MEASURE and counts.duration:
        options |= {"runs": workload.sustained_runs(), "duration": counts.duration}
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


def _real_values(files: Mapping[str, TensorFile]) -> dict[str, Tensor]:
    tensors = {}
    for name, file in files.items():
        if np.dtype(file.dtype).kind in REAL_NUMBERS:
            tensors[name] = file.real_values()
    return tensors
