"""One device's thread: it runs the device's jobs, and looks after its health between them."""

import logging
import queue
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmark.core.device import DeviceInfo, Readings
from benchmark.core.errors import AilabError, LabError
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.protocol.agent_messages import Assignment
from benchmark.core.status import Status
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Command, Device
from lab_agent.devices.lock import DeviceBusy, lock_device
from lab_agent.execution.job import clear_leftovers, run_job
from lab_agent.launch.file_cache import FileCache
from lab_agent.probes import read_device
from lab_agent.service.outbox import Outbox

logger = logging.getLogger(__name__)

# Lab errors in a row that put a device in quarantine.
STRIKES = 3
_CHECK_SECONDS = 20
# Long enough for discovery to see that a device is unplugged, which is no reason for quarantine.
_RECHECK_PAUSE = 1.5
_READING_PAUSE = 60
_LEAST_ROOM = 2**20


@dataclass(frozen=True)
class Surroundings:
    """What an agent's workers share. `on_change` is called when a device has to be reported anew."""

    home: Path
    cache: FileCache
    host_commands: bool
    # The seconds between two checks of a quarantined device.
    quarantine_pause: Callable[[], float]
    on_change: Callable[[], None]


class Worker:
    def __init__(self, device: Device, surroundings: Surroundings) -> None:
        # The platform's latest object for this device, and None while it is unplugged.
        self.device: Device | None = device
        self._switchable = device
        self._info = device.info
        self._around = surroundings
        self._jobs: queue.SimpleQueue[tuple[Assignment, Outbox]] = queue.SimpleQueue()
        self._readings = Readings()
        self._strikes = 0
        self._fault = ""
        # A device is checked before its first job, after each lab error, and whenever it comes back.
        self._trusted = False
        self._due = 0.0
        # After a lab error: when the device's power is cycled, once, if it is then away.
        self._revival: float | None = None
        threading.Thread(target=self._work, name=device.info.hash, daemon=True).start()

    @property
    def info(self) -> DeviceInfo:
        """The device as the server should see it."""
        device = self.device
        self._info = device.info if device else self._info
        changes: dict[str, object] = {
            "readings": self._readings,
            "host_commands": self._around.host_commands,
        }
        if not device:
            changes |= {"state": "offline", "advice": "It is no longer attached."}
        elif device.info.state == "ready" and self._strikes >= STRIKES:
            changes |= {
                "state": "quarantined",
                "advice": f"It returns once it passes a check. {self._fault}",
            }
        elif device.info.state == "ready" and not self._trusted:
            changes |= {"state": "checking", "advice": self._fault}
        return self._info.model_copy(update=changes)

    def assign(self, assignment: Assignment, outbox: Outbox) -> None:
        self._jobs.put((assignment, outbox))

    def _work(self) -> None:
        while True:
            try:
                if self._jobs.empty():
                    self._look_after()
                with suppress(queue.Empty):
                    self._run(*self._jobs.get(timeout=0.25))
            except Exception:
                logger.exception("The worker of %s failed.", self._info.hash)
                time.sleep(1)

    def _run(self, assignment: Assignment, outbox: Outbox) -> None:
        around, device = self._around, self.device
        name = f"job={assignment.job} attempt={assignment.attempt} device={assignment.hash}"
        logger.info("%s started: %s", name, assignment.plan.name)
        outcome = Outcome(status=Status.FAILED, error=f"{assignment.hash} is no longer attached.")
        try:
            if device:
                outcome = run_job(
                    assignment.plan,
                    device,
                    around.home,
                    around.cache,
                    outbox,
                    outbox.stop,
                    host_commands=around.host_commands,
                    commit=assignment.commit,
                    on_start=outbox.started,
                )
        except Exception as error:
            logger.exception("%s met a fault of the agent's own.", name)
            outcome = Outcome(status=Status.FAILED, error=f"The agent failed: {error!r:.1000}")
        logger.info("%s ended as %s %s", name, outcome.status, outcome.error.partition("\n")[0])
        outbox.close(outcome)
        if outcome.status == Status.FAILED:
            self._strike(outcome.error)
            # The server sets the device aside when it hears of the failure, so the all-clear has to come after that.
            outbox.sent.wait(_CHECK_SECONDS)
        elif outcome.status != Status.KILLED:
            self._strikes = 0

    def _strike(self, fault: str) -> None:
        self._strikes += 1
        self._revival = time.monotonic() + self._around.quarantine_pause()
        self._trusted, self._fault = False, _one_line(fault)
        self._due = time.monotonic() + (
            self._around.quarantine_pause() if self._strikes >= STRIKES else 0
        )
        if self._strikes == STRIKES:
            logger.warning("device=%s is quarantined: %s", self._info.hash, self._fault)
        self._around.on_change()

    def _look_after(self) -> None:
        device = self.device
        if not device or device.info.state != "ready":
            self._trusted = False
            self._due = self._due if self._strikes >= STRIKES else 0
            self._revive()
            return
        if time.monotonic() < self._due:
            return
        try:
            with lock_device(self._around.home, device):
                if not self._trusted:
                    self._check(device)
                self._readings = read_device(device, Deadline(_CHECK_SECONDS))
        except DeviceBusy:
            # A local run has the device, which is sign enough of life.
            pass
        except (AilabError, OSError) as error:
            self._strike(f"Its check failed: {error}")
            if self._strikes >= STRIKES:
                self._revival = None
                self._power_cycle()
            else:
                self._due = time.monotonic() + _RECHECK_PAUSE
            return
        self._due = time.monotonic() + _READING_PAUSE
        if not self._trusted:
            # One more lab error sends a device that has just left quarantine back there.
            self._trusted, self._strikes, self._fault = True, min(self._strikes, STRIKES - 1), ""
            self._revival = None
            self._around.on_change()

    def _revive(self) -> None:
        """A device that hangs often drops off the bus or the network, where no check can fail to get it restarted."""
        if self._revival and time.monotonic() >= self._revival:
            self._revival = None
            self._power_cycle()

    def _power_cycle(self) -> None:
        try:
            if self._switchable.power_cycle(Deadline(120)):
                logger.info("device=%s was switched off and on.", self._info.hash)
        except AilabError as error:
            logger.warning("device=%s: %s", self._info.hash, error)

    def _check(self, device: Device) -> None:
        """Clear what a crashed run left, then see that the device can take a folder and run a command in it."""
        clear_leftovers(device, self._around.home)
        # An agent that cannot spool would use up the attempts of jobs that other agents could run.
        if shutil.disk_usage(self._around.home).free < _LEAST_ROOM:
            raise LabError(f"The agent's disk is full. Make room in {self._around.home}.")
        deadline = Deadline(_CHECK_SECONDS)
        device.stage([], deadline)
        status = device.run(Command("echo ok > check"), deadline, lambda stream, data: None).status
        device.clear(deadline)
        if status:
            raise LabError(f"It cannot write to {device.folder}.")


def _one_line(fault: str) -> str:
    """A device's own words may be anything, and a report that the server refuses would end the whole agent."""
    return "".join(filter(str.isprintable, fault.partition("\n")[0][:1000]))
