"""What the harness needs of a runtime."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypedDict

from numpy.typing import NDArray

from .options import Options

Tensor = NDArray[Any]


class Declared(TypedDict):
    """An input or an output, as the report has it."""

    name: str
    type: str
    dims: list[int]


class Runtime(ABC):
    """One model. What `load` takes is its load time."""

    title: str

    def __init__(self, options: Options) -> None:
        self.options = options
        # Each run that generates tokens adds the time to each of them, in microseconds.
        self.steps: list[list[float]] = []

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def prepare(self) -> None:
        """What must be done before `load`, and is no part of the load time."""

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def inputs(self) -> list[Declared]: ...

    @abstractmethod
    def output_names(self) -> list[str]: ...

    @abstractmethod
    def bind(self, tensors: Sequence[Tensor]) -> Callable[[], Sequence[Any]]:
        """A call that runs the model once and gives its outputs, and does little else."""

    @abstractmethod
    def write_profile(self, path: Path) -> None:
        """After the runs of a profiled launch."""

    def tokens(self) -> list[int]:
        """Those that the last run generated."""
        return []
