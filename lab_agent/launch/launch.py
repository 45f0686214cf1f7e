"""One start of a cell's commands on a device, which each stage and each probe adds to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmark.core.fields import Scalar
from benchmark.core.results.keys import SubjectKey
from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.cell import Cell
from lab_agent.devices.base import Command, Exit, LocalFile
from lab_agent.frameworks.runner import OwnTimes, Task
from lab_agent.launch.context import JobContext
from lab_agent.launch.recording import Recording
from lab_agent.launch.setup import Setup

# The condition in which a probe or a preprocess command says why the device was not fit when a
# launch began.
UNSETTLED = "unsettled_note"


@dataclass
class Launch:
    """A probe is entered once the files are on the device, and left before they are removed.

    On the way in it may change `commands`. On the way out `exits`, `seconds`, `output` and
    `reported` are filled, unless the launch failed. It then adds what it found to `measurements`
    and `conditions`.
    """

    setup: Setup
    task: Task
    commands: list[Command]
    # Where the commands run, on the device, and what must lie there.
    folder: str
    files: list[LocalFile]
    exits: list[Exit] = field(default_factory=list)
    # How long each command took, by the agent's clock.
    seconds: list[float] = field(default_factory=list)
    output: str = ""
    # What the program itself reported.
    reported: list[Measurement] = field(default_factory=list)
    # What the commands on the host reported, and what the launch's files held.
    collected: list[Measurement] = field(default_factory=list)
    # What the probes found. `BatchBuilder.note` says how the conditions of several launches add up.
    measurements: list[Measurement] = field(default_factory=list)
    conditions: dict[str, Scalar] = field(default_factory=dict)

    # What a built-in runner's report says of when things happened.
    own_times: OwnTimes | None = None
    # The times from here on are those of `time.monotonic`.
    recording: Recording = field(default_factory=Recording)
    # When each sample of `reported` was taken, where that is known.
    moments: dict[SubjectKey, Sequence[float]] = field(default_factory=dict)
    # When the warm-up was over, or else when the program started.
    timed_from: float = 0
    # A sustained run may start its program many times, and keeps only some of the samples.
    starts: int = 1
    runs_per_sample: float = 1

    @property
    def duration(self) -> float | None:
        """The seconds for which the program is kept running."""
        return self.cell.duration if self.task == Task.MEASURE else None

    @property
    def context(self) -> JobContext:
        return self.setup.context

    @property
    def cell(self) -> Cell:
        return self.setup.cell

    @property
    def app(self) -> str:
        """The Android package that the commands start, if they start one."""
        return self.setup.recipe.app
