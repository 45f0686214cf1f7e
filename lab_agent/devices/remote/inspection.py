"""Asks devices what they are, each in a thread of its own, so that a hung one delays no other."""

import threading
import time
from collections.abc import Iterable

from benchmark.core.errors import AilabError
from lab_agent.deadline import Deadline, Expired
from lab_agent.devices.remote.device import NotReady, RemoteDevice

INSPECTION_SECONDS = 10.0
# Discovery waits this long for a device that has just appeared.
# A slower one is "checking" until a later call.
FIRST_WAIT = 0.5
RETRY_SECONDS = 1.0
# Refused logins in quick succession get an address banned.
REFUSED_RETRY_SECONDS = 15.0


class Inspection:
    """Tries to make one device ready."""

    def __init__(self, device: RemoteDevice) -> None:
        self.device = device
        self._thread: threading.Thread | None = None
        self._first_began: float | None = None
        self._next_try = 0.0

    def start_if_due(self) -> None:
        is_running = self._thread is not None and self._thread.is_alive()
        if is_running or time.monotonic() < self._next_try:
            return
        self._first_began = self._first_began or time.monotonic()
        self._thread = threading.Thread(
            target=self._inspect, name=f"inspect {self.device.info.hash}", daemon=True
        )
        self._thread.start()

    def wait(self, seconds: float, deadline: Deadline) -> None:
        """Wait for an answer until so many seconds after the first try began."""
        if self._thread and self._first_began:
            left = self._first_began + seconds - time.monotonic()
            self._thread.join(min(left, deadline.remaining() / 2))

    def _inspect(self) -> None:
        try:
            self.device.inspect(Deadline(INSPECTION_SECONDS))
            self.device.set_state("ready")
            return
        except NotReady as fault:
            self.device.set_state(fault.state, str(fault))
        except Expired:
            self.device.set_state(
                "offline", f"It did not answer within {INSPECTION_SECONDS:g} s. Restart it."
            )
        except AilabError as fault:
            self.device.set_state("offline", str(fault))
        pause = RETRY_SECONDS
        if self.device.info.state == "unauthorized":
            pause = REFUSED_RETRY_SECONDS
        self._next_try = time.monotonic() + pause


def wait_for(inspections: Iterable[Inspection], seconds: float, deadline: Deadline) -> None:
    for inspection in inspections:
        inspection.wait(seconds, deadline)
