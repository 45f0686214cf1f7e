"""One start of a cell's commands on a device, which each stage and each probe adds to."""

from dataclasses import dataclass, field

from benchmark.core.fields import Scalar
from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.cell import Cell
from lab_agent.devices.base import Command, Exit, LocalFile
from lab_agent.frameworks.runner import Task
from lab_agent.launch.context import JobContext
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
    # What the probes found. `Record.note` says how the conditions of several launches add up.
    measurements: list[Measurement] = field(default_factory=list)
    conditions: dict[str, Scalar] = field(default_factory=dict)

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
