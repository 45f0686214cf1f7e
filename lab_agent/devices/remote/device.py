"""A device that is reached through a shell: what Android phones and Linux boards share."""

import re
import zlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from importlib.resources import files as package_files
from pathlib import Path, PurePosixPath
from shlex import join, quote

from benchmark.core.device import DeviceInfo, DeviceState, Facts
from lab_agent.config.schema import DeviceSettings
from lab_agent.deadline import Deadline
from lab_agent.devices.base import STDOUT, Command, Device, DeviceError, Exit, LocalFile, Output
from lab_agent.devices.programs import needs_emulator
from lab_agent.devices.remote.shell import Session, Shell
from lab_agent.devices.remote.staging import LIST_CACHE, TAKE_BACK, Script, plan_staging, write_file

# mksh reads its input a byte at a time, so comments are not sent.
_SUPERVISOR = re.sub(
    r"(?m)^#.*\n|^ +", "", package_files(__package__).joinpath("supervisor.sh").read_text()
)
_PEAK = re.compile(
    r"(?:Sampled \(KiB\)|Max RSS \(KiB\)|Maximum resident set size \(kbytes\)): (\d+)"
)
_END_OF_USAGE = "End of usage"
_NO_SUCH_FILE = 44
# Every platform's script for facts begins with this.
# `env` finds the program `time`, not the shell's keyword.
# BusyBox's is not used: version 1.35 reports four times the true peak.
_SHARED_FACTS = """
grep MemTotal /proc/meminfo
env time -v true >/dev/null 2>&1 && ! env time --help 2>&1 | grep -q BusyBox &&
  echo 'timer: env time -v'
echo missing: $(for tool in grep setsid sleep stat tar; do
  command -v $tool >/dev/null || echo $tool
done)
"""
# Does what `time -v` does.
# A child's peak starts from that of its parent, so one that is no larger says nothing.
_TIMER = """
import os, resource, signal, sys
del os.environ["PYTHONCOERCECLOCALE"]
ignored_by_python = [signal.SIGPIPE, signal.SIGXFSZ]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, setsigdef=ignored_by_python)
peak = os.wait4(child, 0)[2].ru_maxrss
if peak > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
    print("Max RSS (KiB):", peak, file=sys.stderr)
"""


class NotReady(DeviceError):
    """The device cannot take jobs. The message says what to do about it."""

    def __init__(self, state: DeviceState, advice: str) -> None:
        super().__init__(advice)
        self.state = state


class RemoteDevice(Device):
    """The lab's folder on it holds three others.

    `job` is the launch's folder, `cache` keeps large files, and `run` has a running command's
    notes.
    """

    # Shell text that ends whatever a launch left running.
    _sweep = "sweep"

    def __init__(self, platform: str, serial: str, settings: DeviceSettings) -> None:
        self.settings = settings
        self.info = DeviceInfo(
            kind=settings.kind or "unknown",
            hash=serial,
            platform=platform,
            facts=Facts(tags=settings.tags),
            state="checking",
            advice="It is being asked what it is.",
        )
        self.shell = Shell(self.open_session)
        self.folder = ""
        self._root = ""
        self._timer = ""
        self._native_abis: list[str] = []

    @abstractmethod
    def open_session(self, deadline: Deadline) -> Session: ...

    @abstractmethod
    def inspect(self, deadline: Deadline) -> None:
        """Learn what the device is, by `_ask` and `_adopt`.

        Raises NotReady or another DeviceError.
        """

    def set_state(self, state: DeviceState, advice: str = "") -> None:
        self.info = self.info.model_copy(update={"state": state, "advice": advice})

    def stage(self, files: Sequence[LocalFile], deadline: Deadline) -> None:
        enter = f'mkdir -p "$root/cache" && cd "$root" || exit\n{TAKE_BACK} || exit\n{LIST_CACHE}'
        script = f"{self._prelude()}{self._sweep}\n{enter}"
        listing = self.shell.check(f"make {self.folder}", script, deadline)
        wanted = list(self._with_emulator(files))
        staging = plan_staging(wanted, listing, self.settings.cache_size)
        for steps, feed in staging.pushes():
            script = f"cd {quote(self._root)} || exit\n{steps}"
            self.shell.check(f"push files to {self.folder}", script, deadline, feed)

    def run(self, command: Command, deadline: Deadline, output: Output) -> Exit:
        ended, _ = self._supervise(command, deadline, output)
        return ended

    def pull(self, name: str, to: Path, deadline: Deadline) -> bool:
        source = quote(f"{self.folder}/{name}")
        script = f"[ -f {source} ] || exit {_NO_SUCH_FILE}\ncat {source}"
        partial = to.with_name(f".{zlib.crc32(to.name.encode()):x}.partial")
        stderr = bytearray()
        try:
            with partial.open("wb") as file:

                def keep(stream: int, data: bytes) -> None:
                    if stream == STDOUT:
                        file.write(data)
                    else:
                        stderr.extend(data)

                status = self.shell.stream(script, deadline, keep)
            if status == 0:
                partial.replace(to)
        finally:
            partial.unlink(missing_ok=True)
        if status not in (0, _NO_SUCH_FILE):
            complaint = stderr.decode(errors="replace").strip()
            raise DeviceError(f"Could not pull {name}: {complaint[-300:]}")
        return status == 0

    def query(self, script: str, deadline: Deadline) -> str:
        return self.shell.text(script, deadline)

    def clear(self, deadline: Deadline) -> None:
        script = f'{self._prelude()}{self._sweep}\ncd "$root" 2>/dev/null || exit 0\n{TAKE_BACK}'
        self.shell.check(f"remove {self.folder}", script, deadline)

    def _supervise(
        self,
        command: Command,
        deadline: Deadline,
        output: Output,
        before: str = "",
        after: str = "",
    ) -> tuple[Exit, str]:
        """How the command ended, and what the shell text `after` printed."""
        argv = [*command.wrapper, "sh", f"{self._root}/run/command.sh"]
        script = [
            f'{self._prelude()}timed() {{ {self._timer} "$@"; }}',
            '[ -d "$root/run" ] || mkdir -p "$root/run"; : >"$root/run/usage"',
            write_file('"$root/run/command.sh"', command.script(self.folder)),
            before,
            f"supervise {join(argv)}",
        ]
        epilogue = f'cat "$root/run/usage"; echo {_END_OF_USAGE}\n{after}'
        answer = self.shell.supervise("\n".join(script), epilogue, deadline, output)
        report = answer.report.decode(errors="replace")
        usage, _, rest = report.partition(f"{_END_OF_USAGE}\n")
        status = re.search(r"^Status: (\d+)$", usage, re.MULTILINE)
        if not status:
            raise DeviceError(
                "The command's exit status was lost. "
                f"Is the disk of {self._root} full or read-only?"
            )
        peak_kib = max((int(kib) for kib in _PEAK.findall(usage)), default=0)
        return Exit(int(status[1]), peak_kib * 1024 or None), rest

    def _ask(self, script: str, deadline: Deadline) -> dict[str, str]:
        """The `name: value` lines that a script prints."""
        answers = {}
        for line in self.query(_SHARED_FACTS + script, deadline).splitlines():
            name, _, value = line.partition(": ")
            printable = re.sub(r"[\x00-\x1f]", "", value)
            answers[name] = printable.strip()[:200]
        return answers

    def _adopt(self, answers: dict[str, str], kind: str, facts: Facts, parent: str) -> None:
        """Take what was found, and what lab.toml adds.

        The lab's folder is made in `parent` unless that names one.
        """
        settings = self.settings
        missing = answers.get("missing")
        if missing:
            raise NotReady("offline", f"It lacks programs that the lab needs. Install: {missing}.")
        self._root = str(PurePosixPath(settings.folder or parent, "ailab"))
        self.folder = f"{self._root}/job"
        self.python = settings.python or answers.get("python") or None
        self._timer = answers.get("timer") or _python_timer(answers.get("python"))
        self._native_abis = facts.abis
        memory_kib = re.match(r"\d+", answers.get("MemTotal", ""))
        memory = int(memory_kib[0]) * 1024 if memory_kib else None
        abis = list(dict.fromkeys(facts.abis + settings.abis))
        facts = facts.model_copy(update={"abis": abis, "memory": memory, "tags": settings.tags})
        self.info = self.info.model_copy(update={"kind": settings.kind or kind, "facts": facts})

    def _prelude(self) -> str:
        if not self._root:
            raise DeviceError(f"It is {self.info.state}. {self.info.advice}")
        # Under 4 GiB, to fit a 32-bit limit, and different for each folder, in case two labs share
        # a board.
        mark = 4_000_000 + 2 * (zlib.crc32(self._root.encode()) % 90_000)
        variables = [
            f"root={quote(self._root)}",
            f"mark={mark}",
            f"launch={_limit_pattern(mark)}",
            f"watchers={_limit_pattern(mark + 1)}",
        ]
        return " ".join(variables) + f"\n{_SUPERVISOR}"

    def _with_emulator(self, files: Sequence[LocalFile]) -> Iterator[LocalFile | Script]:
        """Replaces a program for another processor by a script that starts it in the emulator."""
        for file in files:
            if self.settings.emulator and needs_emulator(file.name, file.path, self._native_abis):
                hidden = f"{file.name}.emulated"
                yield LocalFile(hidden, file.path, file.sha256)
                yield Script(
                    file.name, f'#!/bin/sh\nexec {self.settings.emulator} "$0.emulated" "$@"\n'
                )
            else:
                yield file


def _limit_pattern(limit: int) -> str:
    """How /proc shows a limit: as it was set for file locks, and in bytes for resident memory."""
    return f"'{limit}|{limit * 1024}'"


def _python_timer(python: str | None) -> str:
    """Few boards come with `time`, and most with Python."""
    if not python:
        return ""
    # The variable tells Python to leave the command's locale alone.
    return f"PYTHONCOERCECLOCALE=0 {quote(python)} -S -c {quote(_TIMER)}"
