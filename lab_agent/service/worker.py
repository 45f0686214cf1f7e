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
from lab_agent.devices.host.confinement.sandbox import Confinement
from lab_agent.devices.lock import DeviceBusy, lock_device
from lab_agent.devices.switches import power_cycle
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
class WorkerContext:
    """What an agent's workers share.

    `on_change` is called when a device has to be reported anew.
    """

    home: Path
    cache: FileCache
    host_commands: bool
    confinement: Confinement | None
    # The seconds between two checks of a quarantined device.
    quarantine_pause: Callable[[], float]
    on_change: Callable[[], None]


class Worker:
    def __init__(self, device: Device, context: WorkerContext) -> None:
        # The platform's latest object for this device, and None while it is unplugged.
        self.device: Device | None = device
        self._switchable = device
        self._info = device.info
        self._context = context
        self._jobs: queue.SimpleQueue[tuple[Assignment, Outbox]] = queue.SimpleQueue()
        self._readings = Readings()
        self._strikes = 0
        self._fault = ""
        # A device is checked before its first job, after each lab error, and whenever it comes
        # back.
        self._trusted = False
        self._next_check = 0.0
        # After a lab error: when the device's power is cycled, once, if it is then away.
        self._power_cycle_at: float | None = None
        threading.Thread(target=self._work, name=device.info.hash, daemon=True).start()

    @property
    def info(self) -> DeviceInfo:
        """The device as the server should see it."""
        device = self.device
        if device:
            self._info = device.info
        changes: dict[str, object] = {
            "readings": self._readings,
            "host_commands": self._context.host_commands,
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
                    self._check_health()
                with suppress(queue.Empty):
                    assignment, outbox = self._jobs.get(timeout=0.25)
                    self._run(assignment, outbox)
            except Exception:
                logger.exception("The worker of %s failed.", self._info.hash)
                time.sleep(1)

    def _run(self, assignment: Assignment, outbox: Outbox) -> None:
        device = self.device
        name = f"job={assignment.job} attempt={assignment.attempt} device={assignment.hash}"
        logger.info("%s started: %s", name, assignment.plan.name)
        outcome = Outcome(status=Status.FAILED, error=f"{assignment.hash} is no longer attached.")
        try:
            if device:
                outcome = run_job(
                    assignment.plan,
                    device,
                    self._context.home,
                    self._context.cache,
                    outbox,
                    outbox.stop,
                    host_commands=self._context.host_commands,
                    confinement=self._context.confinement,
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
            # The server sets the device aside when it hears of the failure, so the all-clear has to
            # come after that.
            outbox.sent.wait(_CHECK_SECONDS)
        elif outcome.status != Status.KILLED:
            self._strikes = 0

    def _strike(self, fault: str) -> None:
        self._strikes += 1
        self._power_cycle_at = time.monotonic() + self._context.quarantine_pause()
        self._trusted = False
        self._fault = _one_line(fault)
        self._next_check = time.monotonic()
        if self._strikes >= STRIKES:
            self._next_check += self._context.quarantine_pause()
        if self._strikes == STRIKES:
            logger.warning("device=%s is quarantined: %s", self._info.hash, self._fault)
        self._context.on_change()

    def _check_health(self) -> None:
        device = self.device
        if not device or device.info.state != "ready":
            self._trusted = False
            if self._strikes < STRIKES:
                self._next_check = 0
            self._revive()
            return
        if time.monotonic() < self._next_check:
            return
        try:
            with lock_device(self._context.home, device):
                if not self._trusted:
                    self._check(device)
                self._readings = read_device(device, Deadline(_CHECK_SECONDS))
        except DeviceBusy:
            # A local run has the device, which is sign enough of life.
            pass
        except (AilabError, OSError) as error:
            self._strike(f"Its check failed: {error}")
            if self._strikes >= STRIKES:
                self._power_cycle_at = None
                self._power_cycle()
            else:
                self._next_check = time.monotonic() + _RECHECK_PAUSE
            return
        self._next_check = time.monotonic() + _READING_PAUSE
        if not self._trusted:
            self._trusted = True
            self._fault = ""
            # One more lab error sends a device that has just left quarantine back there.
            self._strikes = min(self._strikes, STRIKES - 1)
            self._power_cycle_at = None
            self._context.on_change()

    def _revive(self) -> None:
        """Cycle the power of a device that went away after a lab error.

        A device that hangs often drops off the bus or the network, where no check can reach it.
        """
        if self._power_cycle_at and time.monotonic() >= self._power_cycle_at:
            self._power_cycle_at = None
            self._power_cycle()

    def _power_cycle(self) -> None:
        try:
            if power_cycle(self._switchable, Deadline(120)):
                logger.info("device=%s was switched off and on.", self._info.hash)
        except AilabError as error:
            logger.warning("device=%s: %s", self._info.hash, error)

    def _check(self, device: Device) -> None:
        """Clear what a crashed run left, then see that the device can run a command in a folder."""
        clear_leftovers(device, self._context.home)
        # An agent that cannot spool would use up the attempts of jobs that other agents could run.
        if shutil.disk_usage(self._context.home).free < _LEAST_ROOM:
            raise LabError(f"The agent's disk is full. Make room in {self._context.home}.")
        deadline = Deadline(_CHECK_SECONDS)
        device.stage([], deadline)
        status = device.run(Command("echo ok > check"), deadline, lambda stream, data: None).status
        device.clear(deadline)
        if status:
            raise LabError(f"It cannot write to {device.folder}.")


def _one_line(fault: str) -> str:
    """A short, printable first line.

    A device's own words may be anything, and a report that the server refuses ends the agent.
    """
    first_line, _, _ = fault.partition("\n")
    return "".join(character for character in first_line[:1000] if character.isprintable())
