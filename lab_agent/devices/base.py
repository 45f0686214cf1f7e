"""The interface that every kind of device implements."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import LabError
from lab_agent.config.schema import DeviceSettings, RackConfig
from lab_agent.deadline import Deadline

STDOUT, STDERR = 1, 2
# Called with a stream's number and its next bytes. Other numbers stand for other sources, such as a system log.
Output = Callable[[int, bytes], None]


class DeviceError(LabError):
    """The device, or the way to it, failed."""


@dataclass(frozen=True)
class LocalFile:
    """A file on the agent's host, and its name in the device's folder. With a hash, the device may cache it."""

    name: str
    path: Path
    sha256: str | None = None


@dataclass
class Command:
    """Shell text for `sh`. `wrapper` is a program and its arguments, such as `taskset 0f`, that starts the shell."""

    text: str
    env: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)

    def script(self, folder: str) -> str:
        exports = "".join(
            f"export {name}={shlex.quote(value)}\n" for name, value in self.env.items()
        )
        return f"cd {shlex.quote(folder)} || exit 125\n{exports}{self.text}\n"


@dataclass(frozen=True)
class Exit:
    """`status` is as a shell gives it: 128 plus the signal for a killed program. `peak_memory` is in bytes."""

    status: int
    peak_memory: int | None = None


class Device(ABC):
    """One device, used by one thread at a time; only `query` may also be called beside a running command.

    Every method ends by its deadline: it raises what `deadline.remaining()` raises, or DeviceError.
    """

    info: DeviceInfo
    # Where a launch's files lie and its commands run: an absolute path on the device, the same for every launch.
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
        """Run a command in `folder` with no input. However this ends, none of the command's processes is left."""

    @abstractmethod
    def pull(self, name: str, to: Path, deadline: Deadline) -> bool:
        """Copy a file of `folder` to the host. False if there is no such file."""

    @abstractmethod
    def query(self, script: str, deadline: Deadline) -> str:
        """What a short script of the lab's own prints on stdout, whatever its exit status."""

    @abstractmethod
    def clear(self, deadline: Deadline) -> None:
        """Remove `folder`, and end whatever a launch left running, even one of a crashed agent."""

    def power_cycle(self, deadline: Deadline) -> bool:
        """Switch the device off and on, if the rack can."""
        return self._switch("power_cycle", self.settings.power_cycle, deadline)

    def set_charging(self, on: bool, deadline: Deadline) -> bool:
        """Switch the device's charger, if the rack can."""
        if on:
            return self._switch("charging_on", self.settings.charging_on, deadline)
        return self._switch("charging_off", self.settings.charging_off, deadline)

    def _switch(self, key: str, command: str | None, deadline: Deadline) -> bool:
        from lab_agent.devices.host.process import process_text

        if not command:
            return False
        # The operator's own command may need a secret, such as a power strip's, that is kept from programs.
        env = {**os.environ, "SERIAL": self.info.hash, "OUTLET": self.settings.outlet or ""}
        status, out, err = process_text(["sh", "-c", command], deadline, env)
        if status:
            said = (err.strip() or out.strip())[-300:]
            raise DeviceError(
                f"The {key} command of lab.toml ended with exit status {status}. {said}".strip()
            )
        return True


class Platform(ABC):
    """Finds the devices of one platform."""

    def __init__(self, config: RackConfig, home: Path) -> None:
        self.config = config
        self.home = home

    @abstractmethod
    def discover(self, deadline: Deadline) -> list[Device]:
        """The devices attached now, ready or not; raises LabError if none can be looked for.

        An agent calls this every second or two, so it is cheap and never waits long for one hung device. A device
        that stays attached is the same object each time, with its `info` brought up to date.
        """

    def survey(self, deadline: Deadline) -> list[Device]:
        """`discover` for a caller that looks only once, and so waits for slow devices to say what they are."""
        return self.discover(deadline)
