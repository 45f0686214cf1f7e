"""Runs an ONNX model with ONNX Runtime."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import onnxruntime as ort

from . import cores, timing
from .onnx_file import bare_graph
from .onnx_profile import outermost_events
from .onnx_tables import onnx_tables
from .options import FOLDER, GRAPH_FILE
from .refusal import Refusal
from .runtime import Operator, Runtime
from .signature import Input
from .tensors import Tensor

_OPTIMIZED = FOLDER / "optimized.onnx"
_INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_DTYPES = {"float": "float32", "double": "float64", "string": "object"}
_DTYPES |= {name: name for name in ("float16", "bool", *_INTEGERS)}
_SUFFIX = "ExecutionProvider"
_CPU = f"CPU{_SUFFIX}"
# These only queue an operator's work, so the profile holds the time that the queueing took.
_ASYNCHRONOUS = ("cuda", "tensorrt", "nvtensorrtrtx", "rocm", "migraphx", "dml", "webgpu", "cann")


class Runner(Runtime):
    title = "ONNX Runtime"

    def describe(self) -> str:
        return f"onnxruntime {ort.__version__}"

    def prepare(self) -> None:
        self.provider = _provider(self.options.provider or "cpu")
        self.threads = self.options.threads or 0
        if not self.threads and cores.is_pinned():
            # Left to itself, the runtime binds a thread to each of the device's cores, pinned or
            # not.
            self.threads = self.conditions["threads"] = len(cores.physical_cores())
        # A model that draws random numbers then gives the same answers in each launch.
        ort.set_seed(0)

    def load(self) -> None:
        try:
            self.session = self._session(saving=self.options.profile)
        except Exception:
            if not self.options.profile:
                raise
            # A graph with nodes that a provider has compiled cannot be saved, but it can be
            # profiled.
            _OPTIMIZED.unlink(missing_ok=True)
            self.session = self._session(saving=False)
        self._note_providers(self._assigned_providers())

    def inputs(self) -> list[Input]:
        inputs = []
        for given in self.session.get_inputs():
            dtype = _DTYPES.get(given.type.removeprefix("tensor(").removesuffix(")"))
            if not dtype:
                fault = f"The input {given.name} is a {given.type}"
                raise Refusal(f"{fault}, which the built-in runner cannot make.")
            dims = ["" if dim in (None, -1) else dim for dim in given.shape]
            inputs.append(Input(given.name, dtype, dims))
        integers = [given.name for given in inputs if given.dtype in _INTEGERS]
        model = Path(self.options.model)
        # The runtime's own format is no protobuf.
        if not integers or model.suffix.lower() == ".ort":
            return inputs
        tables = onnx_tables(model, integers)
        return [replace(given, table=tables.get(given.name)) for given in inputs]

    def bind(self, feed: Mapping[str, Tensor]) -> Callable[[], object]:
        self.names = [output.name for output in self.session.get_outputs()]
        self.run = partial(self.session.run, self.names, feed)
        return self.run

    def outputs(self) -> Mapping[str, Any]:
        return dict(zip(self.names, self.run(), strict=True))

    def operators(self) -> list[Operator]:
        operators: dict[str, Operator] = {}
        providers = set()
        profile = Path(self.session.end_profiling())
        for event in outermost_events(profile):
            operator = operators.setdefault(event.name, Operator(event.name, event.op_type))
            operator.times.append(event.duration)
            providers.add(event.provider)
        profile.unlink()
        if providers:
            self._note_providers(providers)
        if _OPTIMIZED.exists():
            names = [(operator.name, operator.op_type) for operator in operators.values()]
            GRAPH_FILE.write_bytes(bare_graph(_OPTIMIZED.read_bytes(), names))
        if _short(self.provider) in _ASYNCHRONOUS:
            cause = f"the runtime times only the queueing of {self.provider}'s work"
            self.conditions["operators_note"] = f"No operator times stored: {cause}."
            return []
        return list(operators.values())

    def _session(self, saving: bool) -> Any:
        settings = ort.SessionOptions()
        # Errors come as exceptions too. Logged as well, they would be said twice.
        settings.log_severity_level = 4
        settings.intra_op_num_threads = self.threads
        settings.enable_profiling = self.options.profile
        settings.profile_file_prefix = str(FOLDER / "profile")
        configure = settings.add_session_config_entry
        if timing.takes_turns():
            configure("session.force_spinning_stop", "1")
        if self.provider != _CPU:
            configure("session.record_ep_graph_assignment_info", "1")
        if saving:
            # The weights are sent to a file of their own, which is the null device.
            (FOLDER / "weights").symlink_to(os.devnull)
            settings.optimized_model_filepath = str(_OPTIMIZED)
            configure("session.optimized_model_external_initializers_file_name", "weights")
        # With the fallback, a provider that fails is replaced by the CPU, and the runs go on.
        providers = [self.provider]
        session = ort.InferenceSession(
            self.options.model, settings, providers, enable_fallback=False
        )
        session.disable_fallback()
        return session

    def _assigned_providers(self) -> list[str]:
        """Those that were given nodes. Older releases tell only which ones started."""
        started: list[str] = self.session.get_providers()[:1]
        if self.provider == _CPU or not hasattr(self.session, "get_provider_graph_assignment_info"):
            return started
        return [
            part.ep_name for part in self.session.get_provider_graph_assignment_info()
        ] or started

    def _note_providers(self, used: Collection[str]) -> None:
        names = ", ".join(sorted(set(used)))
        if self.provider not in used:
            raise Refusal(
                f"{self.provider} took no operator of the model, which would run on {names}. "
                "Check that the provider's libraries are installed and that it supports the model."
            )
        self.conditions["provider"] = names


def _provider(asked: str) -> str:
    available = {_short(name): name for name in ort.get_available_providers()}
    if _short(asked) not in available:
        known = ", ".join(available)
        raise Refusal(f'This build of ONNX Runtime has no provider "{asked}". It has: {known}.')
    return str(available[_short(asked)])


def _short(provider: str) -> str:
    """`cuda` and `CUDAExecutionProvider` are the same."""
    return provider.lower().removesuffix(_SUFFIX.lower())
