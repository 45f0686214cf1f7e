"""One start of a cell's commands on a device, as probes see it."""

from dataclasses import dataclass, field
from enum import Enum, auto

from benchmark.core.fields import Scalar
from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.cell import Cell
from lab_agent.devices.base import Command, Exit
from lab_agent.launch.context import JobContext

# The condition in which a probe or a preprocess step says why the device was not fit when a launch began.
UNSETTLED = "unsettled_note"


class Task(Enum):
    """What a launch is for. Only MEASURE gives numbers for the whole model."""

    MEASURE = auto()
    PROFILE = auto()
    DESCRIBE = auto()
    REHEARSE = auto()


@dataclass
class Launch:
    """A probe is entered once the files are on the device, and left before they are removed.

    On the way in it may change `commands`. On the way out `exits`, `seconds`, `output` and `reported` are filled,
    unless the launch failed, and it adds what it found to `measurements` and `conditions`.
    """

    context: JobContext
    cell: Cell
    commands: list[Command]
    # Where the commands run, on the device.
    folder: str
    task: Task = Task.MEASURE
    # The Android package that the commands start, if they start one.
    app: str = ""
    exits: list[Exit] = field(default_factory=list)
    # How long each command took, by the agent's clock.
    seconds: list[float] = field(default_factory=list)
    output: str = ""
    # What the program itself reported.
    reported: list[Measurement] = field(default_factory=list)
    # What the steps on the host reported, and what the launch's files held.
    collected: list[Measurement] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    # Over several launches, a name that ends in "_before" keeps its first value, a flag stays set once it is set,
    # and any other keeps its last value.
    conditions: dict[str, Scalar] = field(default_factory=dict)
