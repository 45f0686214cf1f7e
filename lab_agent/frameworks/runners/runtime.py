"""What the harness needs of a runtime."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .options import Options
from .signature import Input
from .tensors import Tensor


@dataclass
class Operator:
    """`times` has the microseconds of each run, warm-ups included."""

    name: str
    op_type: str
    times: list[float] = field(default_factory=list)


class Runtime(ABC):
    """One loaded model. What `load` takes is its load time."""

    title: str

    def __init__(self, options: Options) -> None:
        self.options = options
        self.conditions: dict[str, str | int] = {"threads": options.threads or "default"}

    @abstractmethod
    def describe(self) -> str:
        """The runtime's name and version."""

    def prepare(self) -> None:  # noqa: B027
        """What must be done before `load`, and is no part of the load time."""

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def inputs(self) -> list[Input]: ...

    @abstractmethod
    def bind(self, feed: Mapping[str, Tensor]) -> Callable[[], object]:
        """A call that runs the model once on these inputs, and does as little else as it can."""

    @abstractmethod
    def outputs(self) -> Mapping[str, Any]:
        """The tensors that the bound inputs give, by name."""

    def output_quantization(self, name: str) -> Sequence[float]:
        """The scale and the zero point of an output whose integers stand for real numbers."""
        return ()

    def operators(self) -> list[Operator]:
        """After the runs of a profiled launch, in the order they ran."""
        return []
