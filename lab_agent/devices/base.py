"""The interface that every kind of device implements."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import LabError
from lab_agent.config.schema import DeviceSettings, RackConfig
from lab_agent.deadline import Deadline

STDOUT, STDERR = 1, 2
# Called with a stream's number and its next bytes.
# Other numbers stand for other sources, such as a system log.
Output = Callable[[int, bytes], None]


class DeviceError(LabError):
    """The device, or the way to it, failed."""


@dataclass(frozen=True)
class LocalFile:
    """A file on the agent's host, and its name in the device's folder.

    With a hash, the device may cache it.
    """

    name: str
    path: Path
    sha256: str | None = None


@dataclass
class Command:
    """Shell text for `sh`.

    `wrapper` is a program and its arguments, such as `taskset 0f`, that starts the shell.
    """

    text: str
    env: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)
    # True if it has none of the submitter's code, and so needs no confinement on the host.
    is_harmless: bool = False

    def script(self, folder: str) -> str:
        lines = [f"cd {shlex.quote(folder)} || exit 125"]
        for name, value in self.env.items():
            lines.append(f"export {name}={shlex.quote(value)}")
        lines.append(self.text)
        return "\n".join(lines) + "\n"


@dataclass(frozen=True)
class Exit:
    """`status` is as a shell gives it: 128 plus the signal for a killed program.

    `peak_memory` is in bytes.
    """

    status: int
    peak_memory: int | None = None


class Printed(NamedTuple):
    """How a short program ended, and what it printed."""

    status: int
    stdout: str
    stderr: str


def capture(run: Callable[[Output], int]) -> Printed:
    """Collect the output of `run`, which passes it on and returns an exit status."""
    streams = {STDOUT: bytearray(), STDERR: bytearray()}

    def keep(stream: int, data: bytes) -> None:
        streams[stream] += data

    status = run(keep)
    stdout = streams[STDOUT].decode(errors="replace")
    stderr = streams[STDERR].decode(errors="replace")
    return Printed(status, stdout, stderr)


class Device(ABC):
    """One device, used by one thread at a time. Only `query` may be called beside a command.

    Every method ends by its deadline: it raises what `deadline.remaining()` raises, or DeviceError.
    """

    info: DeviceInfo
    # Where a launch's files lie and its commands run: an absolute path on the device, the same for
    # every launch.
    folder: str
    # The interpreter that built-in runners use, if the device has one.
    python: str | None = None
    # True where commands run on the agent's own host.
    runs_on_host = False
    # What lab.toml says of it.
    settings = DeviceSettings()

    @property
    def identity(self) -> str:
        """What names the device in every lab of this machine."""
        return self.info.hash

    @abstractmethod
    def stage(self, files: Sequence[LocalFile], deadline: Deadline) -> None:
        """Make `folder` anew, holding only these files, all of them executable."""

    @abstractmethod
    def run(self, command: Command, deadline: Deadline, output: Output) -> Exit:
        """Run a command in `folder` with no input.

        However this ends, none of the command's processes is left.
        """

    @abstractmethod
    def pull(self, name: str, to: Path, deadline: Deadline) -> bool:
        """Copy a file of `folder` to the host. False if there is no such file."""

    @abstractmethod
    def query(self, script: str, deadline: Deadline) -> str:
        """What a short script of the lab's own prints on stdout, whatever its exit status."""

    def query_as_job(self, script: str, deadline: Deadline) -> str:
        """`query`, confined as the job is, for a script that holds its text or reads its files."""
        return self.query(script, deadline)

    @abstractmethod
    def clear(self, deadline: Deadline) -> None:
        """Remove `folder`, and end whatever a launch left running, even one of a crashed agent."""


class Platform(ABC):
    """Finds the devices of one platform."""

    def __init__(self, config: RackConfig, home: Path) -> None:
        self.config = config
        self.home = home

    @abstractmethod
    def discover(self, deadline: Deadline) -> list[Device]:
        """The devices attached now, ready or not; raises LabError if none can be looked for.

        An agent calls this every second or two, so it is cheap and never waits long for one hung
        device. A device that stays attached is the same object each time, with its `info` brought
        up to date.
        """

    def survey(self, deadline: Deadline) -> list[Device]:
        """`discover` for a caller that looks only once, and so waits for slow devices."""
        return self.discover(deadline)
