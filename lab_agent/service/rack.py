"""Follows the devices as they come and go, and gives each a worker."""

import logging
import threading
import time
from collections.abc import Sequence

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import AilabError
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.selection import selects
from benchmark.core.protocol.agent_messages import Assignment
from benchmark.core.status import Status
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device, Platform
from lab_agent.launch.context import CALL_SECONDS
from lab_agent.service.outbox import Outbox
from lab_agent.service.worker import Surroundings, Worker

logger = logging.getLogger(__name__)

_DISCOVERY_PAUSE = 1


class Rack:
    """The workers of all devices that have been seen, by hash."""

    def __init__(self, surroundings: Surroundings, only: Sequence[str] = ()) -> None:
        self._only = only
        self._workers: dict[str, Worker] = {}
        self._around = surroundings
        self._seen: dict[str, dict[str, DeviceInfo]] = {}

    def watch(self, name: str, platform: Platform) -> None:
        """Look for a platform's devices from now on, in a thread of its own so that it holds up no other."""
        threading.Thread(
            target=self._discover, args=[name, platform], name=name, daemon=True
        ).start()

    def _discover(self, name: str, platform: Platform) -> None:
        last_fault = ""
        while True:
            devices, fault = [], ""
            try:
                devices = platform.discover(Deadline(CALL_SECONDS))
            except Exception as error:
                fault = str(error)
                if fault != last_fault:
                    logger.warning(
                        "No %s devices: %s", name, fault, exc_info=not isinstance(error, AilabError)
                    )
            last_fault = fault
            if self._only:
                devices = [
                    device
                    for device in devices
                    if any(selects(item, device.info) for item in self._only)
                ]
            self._update(name, devices)
            time.sleep(_DISCOVERY_PAUSE)

    def _update(self, platform: str, devices: list[Device]) -> None:
        """Take in what one platform has attached now."""
        found = {device.info.hash: device for device in devices}
        before = self._seen.get(platform, {})
        for serial in before.keys() - found.keys():
            self._workers[serial].device = None
        for serial, device in found.items():
            if serial not in self._workers:
                self._workers[serial] = Worker(device, self._around)
            self._workers[serial].device = device
        self._seen[platform] = {serial: device.info for serial, device in found.items()}
        if self._seen[platform] != before:
            self._around.on_change()

    def assign(self, assignment: Assignment, outbox: Outbox) -> None:
        if worker := self._workers.get(assignment.hash):
            worker.assign(assignment, outbox)
        else:
            outbox.close(
                Outcome(status=Status.FAILED, error=f"The agent has no device {assignment.hash}.")
            )

    def infos(self) -> list[DeviceInfo]:
        return [worker.info for worker in list(self._workers.values())]
