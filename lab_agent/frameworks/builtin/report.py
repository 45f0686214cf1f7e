"""The report that the program on the device writes. ../native/README.md describes it."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError, model_validator

from benchmark.core.errors import UserError, explain
from benchmark.core.results.measurement import Measurement
from lab_agent.frameworks.inputs.signature import Input, Output, Quantization, Signature

_NUMERIC_TYPES = {
    *("bool", "float16", "float32", "float64", "complex64", "complex128"),
    *("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"),
}
# By phase: the metrics of its time, and of the memory that is resident at its end.
_PHASE_METRICS = {
    "first_load": ("load_time", "load_memory"),
    "later_load": ("later_load_time", "later_load_memory"),
    "first_inference": ("first_inference_time", "first_inference_memory"),
    "steady": ("", "steady_memory"),
}


class ReportedTensor(BaseModel):
    name: str
    type: str
    dims: list[int | str] = []
    # Of an output, after the last run.
    shape: list[int] | None = None
    quantization: tuple[float, int] | None = None

    @property
    def is_numeric(self) -> bool:
        return self.type in _NUMERIC_TYPES

    @property
    def scaling(self) -> Quantization | None:
        return Quantization(*self.quantization) if self.quantization else None


class Unit(BaseModel):
    """An execution provider or an accelerator. An old library does not count its operators."""

    name: str
    operators: int | None = None


class Phase(BaseModel):
    time: float | None = None
    end: float | None = None
    resident: int | None = None
    peak: int | None = None


class Report(BaseModel):
    version: str = ""
    threads: int = 0
    inputs: list[ReportedTensor] = []
    outputs: list[ReportedTensor] = []
    units: list[Unit] = []
    phases: dict[str, Phase] = {}
    warmup: list[float] = []
    latency: list[float] = []
    starts: list[float] = []
    runs: int = 0
    # Where a run generates: the steps of each timed run, and the tokens of the last run.
    steps: list[list[float]] = []
    tokens: list[int] = []

    @model_validator(mode="after")
    def _runs_in_order(self) -> Self:
        """Those that a sustained run has kept are in none."""
        if self.runs > len(self.latency):
            timed = self.timed_starts
            order = sorted(range(len(timed)), key=timed.__getitem__)
            self.starts[len(self.warmup) :] = [timed[run] for run in order]
            self.latency = [self.latency[run] for run in order]
            if self.steps:
                self.steps = [self.steps[run] for run in order]
        return self

    @property
    def timed_starts(self) -> list[float]:
        return self.starts[len(self.warmup) :]

    def signature(self, resizable: bool) -> Signature:
        inputs = []
        for tensor in self.inputs:
            dtype = tensor.type if tensor.is_numeric else ""
            if tensor.type == "string":
                dtype = "object"
            inputs.append(
                Input(tensor.name, dtype, tensor.dims, resizable, quantization=tensor.scaling)
            )
        outputs = [Output(tensor.name, tensor.is_numeric, tensor.dims) for tensor in self.outputs]
        return Signature(inputs, outputs)

    def measurements(self) -> list[Measurement]:
        """Those of the whole model."""
        times = {"latency": self.latency, "warmup_time": self.warmup}
        sizes = {}
        # It is read before the outputs are written and the model is loaded again.
        peak = self.phases.get("steady", Phase()).peak
        if peak:
            sizes["peak_memory"] = peak
        for name, (time_metric, memory_metric) in _PHASE_METRICS.items():
            phase = self.phases.get(name, Phase())
            if time_metric and phase.time is not None:
                times[time_metric] = [phase.time]
            if phase.resident:
                sizes[memory_metric] = phase.resident

        measurements = []
        for metric, values in times.items():
            if values:
                measurements.append(Measurement(metric=metric, unit="us", values=values))
        for metric, size in sizes.items():
            measurements.append(Measurement(metric=metric, unit="B", values=[size]))
        return measurements


def read_report(path: Path | None) -> Report:
    if not path:
        raise UserError("The runner ended without writing its report.")
    try:
        # Names are the model's own bytes.
        return Report.model_validate_json(path.read_text(encoding="utf-8", errors="replace"))
    except ValidationError as error:
        raise UserError(f"The runner's report cannot be read: {explain(error)}") from None
