"""Shows uploads and jobs' progress: live on a terminal, and as plain lines in a pipe."""

import sys
from collections import Counter
from types import TracebackType
from typing import TYPE_CHECKING, Self

from ailab.cli.display.output import plain, say
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.client_messages import JobState
from benchmark.core.status import Status
from benchmark.core.units import format_quantity

if TYPE_CHECKING:
    from rich.progress import Progress


class StatusDisplay:
    """Each change is a line either way.

    A terminal also gets a last line with a bar and the time that has passed.
    """

    def __init__(self, live: bool = True) -> None:
        self._live = live and sys.stderr.isatty()
        self._bar: Progress | None = None
        self._jobs: dict[int, JobState] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._bar:
            self._bar.stop()

    def upload(self, name: str, sent: int, size: int) -> None:
        total = format_quantity(size, "B")
        if sent == 0:
            self._line(f"Uploading {name} ({total})")
        self._update_bar(f"{format_quantity(sent, 'B', like=size)} of {total}", sent, size)

    def job(self, job: JobState) -> None:
        before = self._jobs.get(job.id)
        self._jobs[job.id] = job
        title = _title(job)
        # A short job may be over between two polls.
        if job.status.is_final and job.started_at and before and before.status != Status.RUNNING:
            self._line(f"{title}: {Status.RUNNING}")
        if job.status != Status.CLAIMED or job.waiting:
            self._line(f"{title}: {_describe_state(job)}")
        if self._live:
            self._count_jobs()

    def progress(self, job: JobState, event: ProgressEvent) -> None:
        self._line(f"{_title(job)}: {event.message}")

    def _count_jobs(self) -> None:
        counts = Counter(job.status for job in self._jobs.values())
        parts = []
        ended = 0
        for status in Status:
            if counts[status]:
                parts.append(f"{counts[status]} {status}")
            if status.is_final:
                ended += counts[status]
        self._update_bar(", ".join(parts), ended, len(self._jobs))

    def _line(self, text: str) -> None:
        if self._bar:
            self._bar.console.print(plain(text), markup=False, highlight=False, soft_wrap=True)
        else:
            say(text)

    def _update_bar(self, text: str, done: int, total: int) -> None:
        if not self._live:
            return
        if not self._bar:
            self._bar = _start_bar()
        self._bar.update(self._bar.task_ids[0], description=text, completed=done, total=total)


def _title(job: JobState) -> str:
    return f"Job {job.id}, {job.name} on {job.device}"


def _describe_state(job: JobState) -> str:
    if job.waiting:
        return f"{job.status} ({job.waiting})"
    if job.attempts > 1:
        return f"{job.status} (attempt {job.attempts})"
    return job.status


def _start_bar() -> "Progress":
    # These take 30 ms to import, and a pipe gets no bar.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), BarColumn(), "{task.description}", TimeElapsedColumn())
    bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
    bar.add_task("")
    bar.start()
    return bar
