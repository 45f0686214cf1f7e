"""What differs between the runtimes of the built-in runners."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.core import limits
from benchmark.core.fields import Scalar
from benchmark.core.results.facts import OperatorFacts, TensorType
from benchmark.core.results.measurement import Measurement
from lab_agent.devices.base import LocalFile
from lab_agent.frameworks.builtin.own_times import OperatorEvent
from lab_agent.frameworks.builtin.report import Report
from lab_agent.frameworks.inputs.decoder import Decoder, NoDecoder
from lab_agent.frameworks.inputs.signature import Signature


@dataclass(frozen=True)
class Program:
    """What times the model on one device."""

    # The start of its command line, up to the model.
    command: list[str]
    files: list[LocalFile]
    # The condition `runner`. Results of different runners are not held against each other.
    kind: str
    # The runtime's, for a report that gives none.
    version: str = ""
    # Within the launch's folder, if libraries are pushed.
    library_folder: str = ""
    # The options that only this program and this runtime take.
    options: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ProfiledPass:
    """The pass of the model that is to be explained, among those of a profile."""

    inputs: Mapping[str, TensorType]
    # Counted from the profile's end, where the last is 1. None where every pass has these inputs.
    from_end: int | None = None


class Adapter(ABC):
    """One cell's, on one device."""

    # As the condition `runtime` has it.
    name: str
    # Whether the runtime takes inputs of other sizes than the model states.
    resizes_inputs = True
    # When each operator ran in the last run of the last profile, where the runtime tells.
    last_run: Sequence[OperatorEvent] = ()

    @abstractmethod
    def program(self) -> Program: ...

    @abstractmethod
    def conditions(self, report: Report) -> dict[str, Scalar]:
        """What ran the model. Raises UserError if that is not what was asked for."""

    @abstractmethod
    def operators(self, profile: Path) -> list[Measurement]:
        """In the order they ran, with the samples of the warm-up too."""

    def read_signature(self, model: Path) -> Signature | None:
        """None where only the runtime can tell, on the device."""
        return None

    def decoder(self, model: Path, signature: Signature) -> Decoder:
        """Raises NoDecoder for a model with which the program cannot generate tokens."""
        raise NoDecoder(f"the runner of {self.name} times single passes")

    def edited_model(self, model: Path) -> bytes | None:
        """What runs in the place of the model's file, if anything."""
        return None

    def must_profile_first(self, model_was_read: bool, version: str) -> bool:
        """Whether only a profile can show that the accelerator has taken any operator."""
        return False

    def advice(self, line: str) -> str:
        """What to add to the line with which the program ended, where the runtime is the cause."""
        return ""

    def profile_options(self) -> list[str]:
        return []

    def explain(self, profile: Path, shown: ProfiledPass) -> dict[str, OperatorFacts]:
        """The facts of `operators`, by name. Raises UserError if the model cannot be read."""
        return {}


def operator_times(name: str, op_type: str, times: list[float]) -> Measurement:
    # A converter joins the names of all that it has fused.
    name = name[: limits.NAME_LENGTH]
    return Measurement(
        scope="operator", type=name, op_type=op_type, metric="latency", unit="us", values=times
    )


def describe_units(operators: Mapping[str, int | None]) -> str:
    """The condition `compute_units`, such as "38 operators on npu, 2 on cpu"."""
    parts = []
    for unit, count in operators.items():
        if count is None:
            parts.append(f"all operators on {unit}")
        elif parts:
            parts.append(f"{count} on {unit}")
        else:
            noun = "operator" if count == 1 else "operators"
            parts.append(f"{count} {noun} on {unit}")
    return ", ".join(parts)
