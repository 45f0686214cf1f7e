"""Chooses ONNX Runtime's execution provider from `accelerator`, `provider` and its options."""

import re
from dataclasses import dataclass, replace

from benchmark.core.errors import UserError
from benchmark.core.spec.node import as_text
from lab_agent.frameworks.options import ACCELERATORS, Options

# Others, such as NNAPI and Core ML, choose a unit themselves and do not say which.
_UNITS = {
    **dict.fromkeys(["cpu", "xnnpack", "acl", "dnnl"], "cpu"),
    **dict.fromkeys(["cuda", "tensorrt", "nvtensorrtrtx", "rocm", "migraphx"], "gpu"),
    **dict.fromkeys(["dml", "webgpu"], "gpu"),
    **dict.fromkeys(["cann", "vsinpu"], "npu"),
}
# These only queue an operator's work, so the profile holds the time that the queueing took.
_QUEUEING = ("cuda", "tensorrt", "nvtensorrtrtx", "rocm", "migraphx", "dml", "webgpu", "cann")
# QNN's back ends, by a word in its option backend_type or in the name of its backend_path.
_QNN_UNITS = {"htp": "npu", "dsp": "npu", "gpu": "gpu", "cpu": "cpu"}
_QNN_BACK_ENDS = {"npu": "htp", "gpu": "gpu", "cpu": "cpu"}
# For an accelerator with no provider, by the device's system.
_USUAL = {
    ("gpu", "Android"): "webgpu",
    ("gpu", "Linux"): "cuda",
    ("gpu", "macOS"): "webgpu",
    ("npu", "Android"): "qnn",
    ("npu", "Linux"): "qnn",
}
# A value may hold commas, so only one that a key follows ends it.
_BETWEEN_OPTIONS = re.compile(r"[,\s]+(?=[\w.]+=)")


@dataclass(frozen=True)
class Provider:
    # Short, as in "cuda". Empty until the device is known, where only an accelerator was given.
    name: str
    options: dict[str, str]
    accelerator: str = ""

    @property
    def only_queues(self) -> bool:
        return self.name in _QUEUEING

    @property
    def unit(self) -> str:
        """cpu, gpu or npu, or "" where the provider does not say."""
        if self.name != "qnn":
            return _UNITS.get(self.name, "")
        back_end = self.options.get("backend_type") or self.options.get("backend_path", "htp")
        _, _, filename = back_end.lower().rpartition("/")
        for word, unit in _QNN_UNITS.items():
            if word in filename:
                return unit
        return ""

    def on(self, system: str) -> "Provider":
        """With a name, for a device of this system."""
        if self.name:
            return self
        name = _USUAL.get((self.accelerator, system))
        if not name:
            raise UserError(
                f"ONNX Runtime has no provider on {system} that is sure to use the "
                f"{self.accelerator}. Name one in its place, as in: --set provider=coreml"
            )
        return _for_accelerator(replace(self, name=name))


def read_provider(options: Options) -> Provider:
    accelerator = options.choice("accelerator", ACCELERATORS)
    name = short_name(options.text("provider"))
    if not name and accelerator in ("", "cpu"):
        name = "cpu"
    provider = Provider(name, _read_options(options), accelerator)
    if name == "cpu" and provider.options:
        raise UserError("provider_options needs a provider, as in: --set provider=xnnpack")
    if name and accelerator:
        return _for_accelerator(provider)
    return provider


def short_name(provider: str) -> str:
    """`cuda` and `CUDAExecutionProvider` are the same."""
    return provider.lower().removesuffix("executionprovider")


def _for_accelerator(provider: Provider) -> Provider:
    names_back_end = provider.options.keys() & {"backend_type", "backend_path"}
    if provider.name == "qnn" and not names_back_end:
        back_end = {"backend_type": _QNN_BACK_ENDS[provider.accelerator]}
        provider = replace(provider, options=provider.options | back_end)
    if provider.unit == provider.accelerator:
        return provider
    runs = f"runs on the {provider.unit}" if provider.unit else "does not say where it runs"
    raise UserError(
        f"accelerator is {provider.accelerator}, but the provider {provider.name} {runs}. "
        "Remove one of them."
    )


def _read_options(options: Options) -> dict[str, str]:
    """A mapping in a spec, or KEY=VALUE,KEY=VALUE as text."""
    given = options.value("provider_options") or {}
    if isinstance(given, dict):
        return {key: str(as_text(value)) for key, value in given.items()}
    pairs = {}
    for pair in _BETWEEN_OPTIONS.split(options.text("provider_options")):
        key, equals, value = pair.partition("=")
        if not (key and equals):
            raise UserError(
                f'provider_options should be like KEY=VALUE,KEY=VALUE (it is "{given!s:.60}").'
            )
        pairs[key] = value
    return pairs
