"""A Monsoon power monitor that stands in for a device's battery."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from benchmark.core.results.energy import Meaningless, Sample, Trace, Window
from lab_agent.deadline import Expired
from lab_agent.devices.base import DeviceError
from lab_agent.devices.host.process import public_environment
from lab_agent.launch.launch import Launch
from lab_agent.probes.meters.base import Meter

_SAMPLER = Path(__file__).with_name("monsoon_sampler.py")


class MonsoonMeter(Meter):
    """Adds up the monitor's main channel and its USB passthrough."""

    name = "monsoon"
    idle_seconds = 2
    shortest_run = 0.5

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        settings = launch.context.device.settings
        test = launch.cell.test
        if not settings.monsoon:
            raise Meaningless("lab.toml gives the device no Monsoon monitor")
        if not find_spec("Monsoon"):
            raise Meaningless("the agent lacks Monsoon's library. Install ailab[monsoon] there")
        self.needs_charger_off = test.method != "monsoon_with_usb"
        self._monitor = monitor = settings.monsoon
        # Too high a voltage destroys a phone, so the operator's is the most that a spec can have.
        self._volts = min(test.volts or monitor.voltage, monitor.voltage)
        launch.conditions["voltage"] = self._volts
        if test.volts and test.volts > monitor.voltage:
            launch.conditions["voltage_note"] = (
                f"Supplied {self._volts:g} V, not {test.volts:g} V: lab.toml allows no more."
            )
        self._samples: list[Sample] = []
        self._last_words = ""
        self._ended = False

    @contextmanager
    def recording(self) -> Iterator[None]:
        monitor = self._monitor
        arguments = [monitor.model, str(monitor.serial), str(self._volts), str(monitor.voltage)]
        with subprocess.Popen(
            [sys.executable, "-P", str(_SAMPLER), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env=public_environment(),
            start_new_session=True,
        ) as sampler:
            assert sampler.stdin
            reader = threading.Thread(target=self._read, args=[sampler.stdout])
            reader.start()
            try:
                self.mark()
                yield
                self.mark()
            finally:
                sampler.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    sampler.wait(5)
                sampler.kill()
                reader.join()

    def mark(self) -> float:
        now = time.monotonic()
        deadline = self.context.deadline()
        try:
            while self._sampled_until() < now:
                if self._ended:
                    raise DeviceError(f"Monsoon {self._monitor.serial} failed: {self._last_words}")
                deadline.sleep(0.01)
        except Expired:
            raise DeviceError(
                f"Monsoon {self._monitor.serial} sends no samples. Switch it off and on."
            ) from None
        return self._sampled_until()

    def trace(self, idle: Window, run: Window) -> Trace:
        return Trace.of_power(self._samples)

    def _sampled_until(self) -> float:
        if not self._samples:
            return float("-inf")
        moment, _ = self._samples[-1]
        return moment

    def _read(self, lines: Iterable[str]) -> None:
        for line in lines:
            if line.startswith("sample "):
                _, moment, watts = line.split()
                self._samples.append((float(moment), float(watts)))
            elif line.strip():
                self._last_words = line.strip()[:300]
        self._ended = True
