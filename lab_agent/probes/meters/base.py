"""The interface that every energy meter implements, and the polling that two of them share."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager

from benchmark.core.results.energy import Trace, Window
from lab_agent.launch.launch import Launch
from lab_agent.probes import sysfs
from lab_agent.probes.sysfs import Snapshot


class Meter(ABC):
    """Any method may raise Meaningless. Times are those of `time.monotonic`."""

    name: str
    # The seconds of baseline that it takes by default, and the shortest run that it can resolve.
    idle_seconds: float
    shortest_run: float
    # Whether a charger would supply power that the meter does not see.
    needs_charger_off: bool

    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.context = launch.context

    @abstractmethod
    def recording(self) -> AbstractContextManager[None]:
        """Record from before the block begins until after it ends."""

    @abstractmethod
    def mark(self) -> float:
        """Take a reading now, and give its time.

        Nothing that happens later shows in the trace up to then.
        """

    @abstractmethod
    def trace(self, idle: Window, run: Window) -> Trace:
        """What was recorded, if it can be trusted in these windows."""


class PolledMeter(Meter):
    """Reads the device's files at a steady rate, so that the baseline includes the cost of that."""

    files: Sequence[str]
    dumps: Sequence[str] = ()
    interval: float

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.readings: list[tuple[float, Snapshot]] = []
        self._reading = threading.Lock()

    def poll(self) -> tuple[float, Snapshot]:
        asked = time.monotonic()
        seen = sysfs.read(self.context.device, self.files, self.context.deadline(), self.dumps)
        return (asked + time.monotonic()) / 2, seen

    @contextmanager
    def recording(self) -> Iterator[None]:
        self.mark()
        done = threading.Event()
        with ThreadPoolExecutor(1) as pool:
            polling = pool.submit(self._poll_until, done)
            try:
                yield
            finally:
                done.set()
            polling.result()
        self.mark()

    def mark(self) -> float:
        # Readings that overtook each other would look like a counter that wrapped.
        with self._reading:
            moment, seen = self.poll()
            self.readings.append((moment, seen))
            return moment

    def _poll_until(self, done: threading.Event) -> None:
        while not done.wait(self.interval):
            self.mark()
