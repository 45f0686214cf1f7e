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
from lab_agent.service.worker import Worker, WorkerContext

logger = logging.getLogger(__name__)

_DISCOVERY_PAUSE = 1


class WorkerPool:
    """The workers of all devices that have been seen, by hash."""

    def __init__(self, context: WorkerContext, only: Sequence[str] = ()) -> None:
        self._only = only
        self._workers: dict[str, Worker] = {}
        self._context = context
        self._seen: dict[str, dict[str, DeviceInfo]] = {}

    def watch(self, name: str, platform: Platform) -> None:
        """Look for a platform's devices from now on, in a thread that holds up no other."""
        threading.Thread(
            target=self._discover, args=[name, platform], name=name, daemon=True
        ).start()

    def _discover(self, name: str, platform: Platform) -> None:
        last_fault = ""
        while True:
            try:
                devices = platform.discover(Deadline(CALL_SECONDS))
                last_fault = ""
            except Exception as error:
                devices = []
                if str(error) != last_fault:
                    is_unexpected = not isinstance(error, AilabError)
                    logger.warning("No %s devices: %s", name, error, exc_info=is_unexpected)
                last_fault = str(error)
            served = [device for device in devices if self._serves(device)]
            self._update(name, served)
            time.sleep(_DISCOVERY_PAUSE)

    def _serves(self, device: Device) -> bool:
        if not self._only:
            return True
        return any(selects(selector, device.info) for selector in self._only)

    def _update(self, platform: str, devices: list[Device]) -> None:
        """Take in what one platform has attached now."""
        found = {device.info.hash: device for device in devices}
        before = self._seen.get(platform, {})
        for serial in before.keys() - found.keys():
            self._workers[serial].device = None
        for serial, device in found.items():
            if serial not in self._workers:
                self._workers[serial] = Worker(device, self._context)
            self._workers[serial].device = device
        self._seen[platform] = {serial: device.info for serial, device in found.items()}
        if self._seen[platform] != before:
            self._context.on_change()

    def assign(self, assignment: Assignment, outbox: Outbox) -> None:
        worker = self._workers.get(assignment.hash)
        if worker is None:
            error = f"The agent has no device {assignment.hash}."
            outbox.close(Outcome(status=Status.FAILED, error=error))
            return
        worker.assign(assignment, outbox)

    def infos(self) -> list[DeviceInfo]:
        return [worker.info for worker in list(self._workers.values())]
