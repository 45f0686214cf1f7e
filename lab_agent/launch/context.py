"""What a job works with, whether an agent or a local run started it."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from benchmark.core.jobs.progress import MESSAGE_LENGTH, ProgressEvent, ProgressKind
from benchmark.core.results.batch import Batch
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device
from lab_agent.devices.host.confinement.sandbox import Sandbox
from lab_agent.launch.file_cache import FileCache

# A spec's time-out covers only its commands. These are for the lab's own calls and transfers.
CALL_SECONDS = 30
TRANSFER_SECONDS = 1800


class JobSink(Protocol):
    """Where a job's output goes."""

    def log(self, text: str) -> None: ...

    def progress(self, event: ProgressEvent) -> None: ...

    def store(self, batch: Batch) -> None: ...

    def keep(self, name: str, path: Path) -> str:
        """Keep a copy of a file as an artifact, and give its hash."""


@dataclass(frozen=True)
class JobContext:
    """One job's hold on one device. `scratch` is an empty folder on the cache's file system."""

    device: Device
    cache: FileCache
    sink: JobSink
    scratch: Path
    stop: threading.Event
    host_commands: bool
    commit: str = ""
    # None for a local run, and for an agent that is not to confine its jobs.
    sandbox: Sandbox | None = None

    @property
    def home(self) -> Path:
        """The lab's folder on the agent's host."""
        return self.cache.folder.parent

    def deadline(self, seconds: float = CALL_SECONDS) -> Deadline:
        return Deadline(seconds, self.stop)

    def say(self, line: str) -> None:
        self.sink.log(f"[ailab] {line}\n")

    def announce(self, kind: ProgressKind, line: str) -> None:
        """Say it in the log, and to whoever follows the job."""
        self.say(line)
        self.sink.progress(ProgressEvent(kind=kind, message=line[:MESSAGE_LENGTH]))

    def sleep(self, seconds: float) -> None:
        if seconds:
            self.deadline(seconds + 60).sleep(seconds)

    def checked(self, path: Path) -> Path:
        """A path that the agent is about to open, and that the job's programs may have replaced."""
        if self.sandbox:
            self.sandbox.refuse_link_out(path)
        return path

    def fetch(self, sha256: str) -> Path:
        return self.cache.link(sha256, self.scratch / sha256, self.deadline(TRANSFER_SECONDS))
