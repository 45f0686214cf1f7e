"""The agent's own host as a device."""

import hashlib
import os
import platform
import re
import shutil
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from benchmark.core.device import DeviceInfo, Facts, kind_name
from lab_agent.config.schema import HostConfig, RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Command, Device, Exit, LocalFile, Output, Platform, capture
from lab_agent.devices.host.confinement.sandbox import Sandbox
from lab_agent.devices.host.external_data import Loan, lend_copy, may_be_external_data
from lab_agent.devices.host.folders import remove_tree
from lab_agent.devices.host.process import process_text, run_process

# Marks a launch's processes, so that they can be found even if their warden was killed along with
# the agent.
_MARK = "BENCHMARK_FOLDER"
_CPU_NAME = re.compile(r"^(?:model name|Model)\s*:([^@\n]*)", re.MULTILINE)
_CPU_NAME_FILLER = re.compile(r"\((R|TM)\)|\b(CPU|Processor|\d+-Core)\b")


class HostDevice(Device):
    runs_on_host = True
    python: str | None = sys.executable

    def __init__(self, info: DeviceInfo, root: Path, sandbox: Sandbox | None = None) -> None:
        self.info = info
        # That of the job in hand, if it is confined.
        self.sandbox = sandbox
        self.folder = str(root / "job")
        self._root = root
        self._script = root / "command.sh"
        self._loans: list[Loan] = []

    def stage(self, files: Sequence[LocalFile], deadline: Deadline) -> None:
        self.clear(deadline)
        os.makedirs(self.folder)
        needs_copy = may_be_external_data(files)
        for file in files:
            deadline.remaining()
            target = Path(self.folder, file.name)
            target.parent.mkdir(parents=True, exist_ok=True)
            if file.sha256 and self.sandbox:
                # Through a link, it could change the cached file that other users' jobs are given.
                self._loans.append(lend_copy(file, target, self.sandbox.scratch))
            elif file.sha256 and file.name in needs_copy:
                self._loans.append(lend_copy(file, target, file.path.parent))
            elif file.sha256:
                # The file cache notices if a program changes its copy through this link.
                target.hardlink_to(file.path)
            else:
                shutil.copyfile(file.path, target)
                target.chmod(0o755)

    def run(self, command: Command, deadline: Deadline, output: Output) -> Exit:
        self._script.write_text(command.script(self.folder), encoding="utf-8")
        argv = [*command.wrapper, "sh", str(self._script)]
        ended = self._run(argv, deadline, output, is_confined=not command.is_harmless)
        # A script that stays tells `clear` that its command did not end in good order.
        self._script.unlink(missing_ok=True)
        return ended

    def pull(self, name: str, to: Path, deadline: Deadline) -> bool:
        source = Path(self.folder, name)
        if self.sandbox:
            self.sandbox.refuse_link_out(source)
        if not source.is_file():
            return False
        shutil.copyfile(source, to)
        return True

    def query(self, script: str, deadline: Deadline) -> str:
        return process_text(["sh", "-c", script], deadline).stdout

    def query_as_job(self, script: str, deadline: Deadline) -> str:
        argv = ["sh", "-c", script]
        return capture(lambda output: self._run(argv, deadline, output).status).stdout

    def clear(self, deadline: Deadline) -> None:
        if self._script.exists():
            for process in psutil.process_iter():
                with suppress(psutil.Error):
                    if process.environ().get(_MARK) == self.folder:
                        process.kill()
        while self._loans:
            self._loans.pop().take_back()
        remove_tree(self._root)

    def _run(
        self, argv: Sequence[str], deadline: Deadline, output: Output, is_confined: bool = True
    ) -> Exit:
        env = {_MARK: self.folder}
        if not (self.sandbox and is_confined):
            return run_process(argv, deadline, output, env)
        with self.sandbox.entry(self._script) as entry:
            return run_process(argv, deadline, output, env | self.sandbox.environment, entry)


class HostPlatform(Platform):
    def __init__(self, config: RackConfig, home: Path) -> None:
        super().__init__(config, home)
        info = host_info(config.host)
        settings = config.settings_for("host", info.hash)
        abis = info.facts.abis + settings.abis
        facts = info.facts.model_copy(update={"tags": settings.tags, "abis": abis})
        info = info.model_copy(update={"kind": settings.kind or info.kind, "facts": facts})
        self._device = HostDevice(info, device_root(home, info.hash))
        self._device.settings = settings

    def discover(self, deadline: Deadline) -> list[Device]:
        return [self._device]


def device_root(home: Path, serial: str) -> Path:
    """The folder on the host for a device whose commands run there."""
    return home / "devices" / hashlib.sha256(serial.encode()).hexdigest()[:12]


def host_info(config: HostConfig) -> DeviceInfo:
    system = platform.system()
    if system == "Darwin":
        system = "macOS"
    machine = platform.machine()
    abis = [machine]
    if machine in ("arm64", "aarch64"):
        abis = ["arm64", "aarch64"]
    processor = _processor()
    return DeviceInfo(
        kind=config.kind or kind_name(system, machine, processor),
        hash=config.hash or socket.gethostname(),
        platform="host",
        facts=Facts(
            model=processor,
            soc=processor,
            abis=abis,
            os=system,
            os_version=platform.mac_ver()[0] or platform.release(),
            build=platform.release(),
            memory=psutil.virtual_memory().total,
            tags=config.tags,
        ),
    )


def _processor() -> str:
    """The CPU's name without its trade marks and clock rate, where the system gives it."""
    if sys.platform == "darwin":
        printed = process_text(["sysctl", "-n", "machdep.cpu.brand_string"], Deadline(5))
        return printed.stdout.strip()
    name = _CPU_NAME.search(Path("/proc/cpuinfo").read_text())
    if not name:
        return ""
    return " ".join(_CPU_NAME_FILLER.sub("", name[1]).split())
