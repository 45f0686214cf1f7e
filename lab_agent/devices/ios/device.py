"""iPhones and iPads, driven by commands that run on the Mac they are attached to."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import AilabError
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Command, Device, DeviceError, Exit, Output, Platform
from lab_agent.devices.host.device import HostDevice, device_root
from lab_agent.devices.ios.devicectl import is_locked, list_phones

# Seconds for which an answer of devicectl is reused: each one starts a process, and a lock check
# wakes the phone.
LISTING_SECONDS = 3
LOCK_SECONDS = 15
# Seconds that `discover` waits for a lock check, and after which the check is given up.
LOCK_WAIT = 2
LOCK_TIMEOUT = 10
_LOCKED = "It is locked. Unlock it, and remove its passcode or set Auto-Lock to Never."


class IosDevice(HostDevice):
    """Its folder and commands are on the Mac; a command reaches the phone by `{DEVICEHASH}`."""

    python = None
    running = False

    def run(self, command: Command, deadline: Deadline, output: Output) -> Exit:
        self.running = True
        try:
            status = super().run(command, deadline, output).status
        finally:
            self.running = False
        if status:
            self._blame_lost_phone(Deadline(20, deadline.stop))
        # The memory that the host measured is the Mac's.
        return Exit(status)

    def _blame_lost_phone(self, deadline: Deadline) -> None:
        """Raise if the phone is gone or locked.

        xcodebuild fails alike for a bad test and a missing phone, but only the second is worth
        another attempt.
        """
        phones = {info.hash: info for info in list_phones(deadline)}
        phone = phones.get(self.info.hash)
        if not phone:
            raise DeviceError("The phone was lost during the run. Check its cable.")
        if phone.state != "ready":
            raise DeviceError(f"The phone was lost during the run. {phone.advice}")
        if is_locked(self.info.hash, deadline):
            raise DeviceError(_LOCKED)


class IosPlatform(Platform):
    def __init__(self, config: RackConfig, home: Path) -> None:
        super().__init__(config, home)
        self._devices: dict[str, IosDevice] = {}
        self._listing: list[DeviceInfo] = []
        self._listed_at = float("-inf")
        self._locked: dict[str, bool] = {}
        self._lock_checks: dict[str, tuple[float, Future[None]]] = {}
        self._checkers = ThreadPoolExecutor(8, "ios-lock")

    def discover(self, deadline: Deadline) -> list[Device]:
        if time.monotonic() - self._listed_at >= LISTING_SECONDS:
            self._listing = list_phones(deadline)
            self._listed_at = time.monotonic()
        attached = {}
        for info in self._listing:
            attached[info.hash] = self._devices.get(info.hash) or self._attach(info)
        self._devices = attached
        # A slow phone's answer is taken by a later call.
        wait(self._start_lock_checks(), timeout=min(LOCK_WAIT, deadline.remaining()))
        for info in self._listing:
            self._update(self._devices[info.hash], info)
        return list(self._devices.values())

    def survey(self, deadline: Deadline) -> list[Device]:
        self.discover(deadline)
        wait([check for _, check in self._lock_checks.values()], timeout=deadline.remaining())
        return self.discover(deadline)

    def _attach(self, info: DeviceInfo) -> IosDevice:
        device = IosDevice(info, device_root(self.home, info.hash))
        device.settings = self.config.settings_for("ios", info.hash)
        return device

    def _update(self, device: IosDevice, info: DeviceInfo) -> None:
        if info.state == "ready" and self._locked.get(info.hash):
            info = info.model_copy(update={"state": "unauthorized", "advice": _LOCKED})
        own = {
            "kind": device.settings.kind or info.kind,
            "facts": info.facts.model_copy(update={"tags": device.settings.tags}),
            "host_commands": device.info.host_commands,
        }
        device.info = info.model_copy(update=own)

    def _start_lock_checks(self) -> list[Future[None]]:
        started = []
        for info in self._listing:
            if info.state == "ready" and self._lock_check_is_due(info.hash):
                check = self._checkers.submit(self._check_lock, info.hash)
                self._lock_checks[info.hash] = (time.monotonic(), check)
                started.append(check)
        return started

    def _lock_check_is_due(self, udid: str) -> bool:
        if udid not in self._lock_checks:
            return True
        asked_at, check = self._lock_checks[udid]
        if not check.done() or self._devices[udid].running:
            return False
        return time.monotonic() - asked_at >= LOCK_SECONDS

    def _check_lock(self, udid: str) -> None:
        with suppress(AilabError):
            self._locked[udid] = is_locked(udid, Deadline(LOCK_TIMEOUT))
