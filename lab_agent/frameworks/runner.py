"""What a built-in runner and the launch path need of each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from benchmark.core.fields import Scalar
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.timeline import Timeline
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry, OutputFile
from lab_agent.deadline import Deadline
from lab_agent.frameworks.inputs.signature import Input

# Planning builds recipes, and should not wait for numpy or the devices' libraries to load.
if TYPE_CHECKING:
    from lab_agent.devices.base import Device, LocalFile
    from lab_agent.frameworks.inputs.tensors import Tensor


class Task(Enum):
    """What a launch is for. Only MEASURE gives numbers for the whole model."""

    MEASURE = auto()
    PROFILE = auto()
    # A brief run before a comparison.
    REHEARSE = auto()
    # A built-in runner loads the model, only to say what it takes.
    DESCRIBE = auto()


@dataclass(frozen=True)
class Invocation:
    """Names are relative to the launch's folder."""

    words: list[str]
    files: "list[LocalFile]"
    # For the loader to search, if libraries are among the files.
    library_folder: str = ""


@dataclass(frozen=True)
class OwnTimes:
    """What a runner timed by the device's clock, in microseconds from the first thing it noted."""

    timeline: Timeline
    # The middle of each timed run that has a sample.
    moments: Sequence[float] = ()
    # A sustained run keeps samples of only some of its runs.
    runs_per_sample: float = 1


@dataclass(frozen=True)
class RunnerResults:
    measurements: list[Measurement] = field(default_factory=list)
    conditions: dict[str, Scalar] = field(default_factory=dict)
    own_times: OwnTimes | None = None


class Runner(Protocol):
    """One cell's, on one device. It sizes and makes the inputs once, for all the launches."""

    # Whether a further launch times the operators.
    profiles: bool

    def needs_description(self) -> bool:
        """Read the model's file. True if only a DESCRIBE launch can tell what the model takes."""

    def needs_profile(self) -> bool:
        """True if a PROFILE launch must first show that the accelerator takes any operator."""

    def invocation(self, task: Task) -> Invocation: ...

    def read(self, task: Task) -> RunnerResults:
        """After the launch, while its folder is on the device. It also writes the outputs."""

    def advice(self, line: str, status: int) -> str:
        """What to add to the line with which the program ended."""

    def fixed_sizes(self) -> list[Input]:
        """The inputs, with the sizes that the model and the user have fixed."""

    def follow(self, twin: Sequence[Input]) -> None:
        """Do the same work as the other side of a comparison, whose `fixed_sizes` these are."""

    def rehearsed_tensors(self) -> "tuple[dict[str, Tensor], dict[str, Tensor]]":
        """The inputs and the outputs of the REHEARSE launch, as real numbers."""


class Job(Protocol):
    """The part of launch.context.JobContext that a runner uses."""

    @property
    def device(self) -> "Device": ...

    @property
    def home(self) -> Path: ...

    @property
    def scratch(self) -> Path: ...

    def deadline(self, seconds: float = ...) -> Deadline: ...

    def say(self, line: str) -> None: ...


class Site(Protocol):
    """The part of launch.workspace.Workspace that a runner uses."""

    cell: Cell
    subfolder: str

    @property
    def context(self) -> Job: ...

    def name_of(self, entry: FileEntry) -> str: ...

    def output_name(self, output: OutputFile) -> str: ...

    def source(self, entry: FileEntry) -> Path: ...

    def model_files(self) -> "list[LocalFile]": ...

    def new_file(self, name: str) -> Path: ...

    def pull(self, name: str) -> Path | None: ...
