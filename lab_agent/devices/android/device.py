"""An Android phone as a device, and the platform that finds the phones."""

from pathlib import Path

from benchmark.core.device import DeviceState, Facts, kind_name
from lab_agent.config.schema import DeviceSettings, RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices.android import apps, logcat
from lab_agent.devices.android.adb import AdbServer, AdbSession, Attached
from lab_agent.devices.base import Command, Device, Exit, Output, Platform
from lab_agent.devices.remote.device import NotReady, RemoteDevice
from lab_agent.devices.remote.inspection import FIRST_WAIT, INSPECTION_SECONDS, Inspection, wait_for
from lab_agent.devices.remote.shell import Session

_FACTS = """
getprop
echo "user: $(id -u) $(id -un)"
command -v logcat >/dev/null && echo 'logcat: yes'
"""
# By the state that adb gives.
_NOT_READY: dict[str, tuple[DeviceState, str]] = {
    "unauthorized": (
        "unauthorized",
        'Unlock the phone, tick "Always allow from this computer" and tap Allow.',
    ),
    "no permissions": (
        "unauthorized",
        "This account may not open the phone's USB port. "
        "Install Android's udev rules, join the group plugdev "
        "and plug the phone in again.",
    ),
    "offline": (
        "offline",
        "adb sees it, but it does not answer. Plug it in again, or run: adb reconnect offline",
    ),
    "authorizing": ("checking", "adb is connecting to it."),
    "connecting": ("checking", "adb is connecting to it."),
}


class AndroidDevice(RemoteDevice):
    _sweep = f"sweep{apps.UNDO}"

    def __init__(self, server: AdbServer, serial: str, settings: DeviceSettings) -> None:
        super().__init__("android", serial, settings)
        self._server = server
        self._has_logcat = False
        self._user: list[str] = []

    def open_session(self, deadline: Deadline) -> Session:
        return AdbSession(self._server, self.info.hash, deadline)

    def inspect(self, deadline: Deadline) -> None:
        if "shell_v2" not in self._server.ask(f"host-serial:{self.info.hash}:features", deadline):
            raise NotReady(
                "offline", "Its adb gives no exit codes. The lab needs Android 7 or later."
            )
        answers = self._ask(_FACTS, deadline)
        model = _property(answers, "ro.product.model")
        release = _property(answers, "ro.build.version.release")
        sdk = _property(answers, "ro.build.version.sdk")
        abis = _property(answers, "ro.product.cpu.abilist", "ro.product.cpu.abi")
        facts = Facts(
            model=model,
            soc=_property(answers, "ro.soc.model", "ro.board.platform", "ro.hardware"),
            abis=[abi for abi in abis.split(",") if abi],
            os="Android",
            os_version=release,
            build=_property(answers, "ro.build.fingerprint", "ro.build.id"),
        )
        self._has_logcat = "logcat" in answers
        self._user = answers.get("user", "").split()
        self._adopt(answers, kind_name(model, release, sdk), facts, "/data/local/tmp")
        if _property(answers, "sys.boot_completed") != "1":
            raise NotReady("checking", "It is still starting up.")

    def run(self, command: Command, deadline: Deadline, output: Output) -> Exit:
        if not self._has_logcat:
            return super().run(command, deadline, output)
        starts_app = bool(apps.STARTS_APP.search(command.text))
        log = logcat.LaunchLog(output, self._user, with_apps=starts_app)
        ended, report = self._supervise(command, deadline, log, logcat.BEFORE, logcat.AFTER)
        log.finish(report)
        return ended


class AndroidPlatform(Platform):
    def __init__(self, config: RackConfig, home: Path) -> None:
        super().__init__(config, home)
        self._server = AdbServer(config.android)
        # A phone that comes back is the same object, and keeps its kind while it is offline.
        self._phones: dict[str, AndroidDevice] = {}
        self._inspections: dict[Attached, Inspection] = {}

    def discover(self, deadline: Deadline) -> list[Device]:
        listed = self._server.attached(deadline)
        serials = [attached.serial for attached in listed]
        earlier = self._inspections
        self._inspections = {}
        for attached in listed:
            phone = self._phone(attached.serial)
            if serials.count(attached.serial) > 1:
                phone.set_state(
                    "offline", "Several phones have this serial, so adb cannot tell them apart."
                )
            elif attached.state != "device":
                state, advice = _why_not_ready(attached.state)
                phone.set_state(state, advice)
            else:
                if attached not in earlier:
                    phone.set_state("checking", "It is being asked what it is.")
                self._inspections[attached] = earlier.get(attached) or Inspection(phone)
                if phone.info.state != "ready":
                    self._inspections[attached].start_if_due()
        wait_for(self._inspections.values(), FIRST_WAIT, deadline)
        return [self._phones[serial] for serial in dict.fromkeys(serials)]

    def survey(self, deadline: Deadline) -> list[Device]:
        found = self.discover(deadline)
        wait_for(self._inspections.values(), INSPECTION_SECONDS + 2, deadline)
        return found

    def _phone(self, serial: str) -> AndroidDevice:
        if serial not in self._phones:
            settings = self.config.settings_for("android", serial)
            self._phones[serial] = AndroidDevice(self._server, serial, settings)
        return self._phones[serial]


def _property(answers: dict[str, str], *names: str) -> str:
    """The first of these system properties that is set. getprop prints `[name]: [value]`."""
    for name in names:
        value = answers.get(f"[{name}]", "").removeprefix("[").removesuffix("]")
        if value:
            return value
    return ""


def _why_not_ready(adb_state: str) -> tuple[DeviceState, str]:
    if adb_state in _NOT_READY:
        return _NOT_READY[adb_state]
    return "offline", f"It is in {adb_state} mode. Restart it into Android."
