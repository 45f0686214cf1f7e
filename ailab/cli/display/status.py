"""Shows uploads and the states of jobs: live on a terminal, and as plain lines in a pipe."""

import sys
from collections import Counter
from types import TracebackType
from typing import TYPE_CHECKING, Self

from ailab.cli.display.output import plain, say
from benchmark.core.protocol.client_messages import JobState
from benchmark.core.status import Status
from benchmark.core.units import format_quantity

if TYPE_CHECKING:
    from rich.progress import Progress


class StatusDisplay:
    """Each change is a line either way. A terminal also gets a last line with a bar and the time that has passed."""

    def __init__(self, live: bool = True) -> None:
        self._live = live and sys.stderr.isatty()
        self._progress: Progress | None = None
        self._jobs: dict[int, JobState] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._progress:
            self._progress.stop()

    def upload(self, name: str, sent: int, size: int) -> None:
        if sent == 0:
            self._line(f"Uploading {name} ({format_quantity(size, 'B')})")
        self._bar(
            f"{format_quantity(sent, 'B', like=size)} of {format_quantity(size, 'B')}", sent, size
        )

    def job(self, job: JobState) -> None:
        before, self._jobs[job.id] = self._jobs.get(job.id), job
        title = f"Job {job.id}, {job.name} on {job.device}"
        # A short job may be over between two looks at it.
        if job.status.is_final and job.started_at and before and before.status != Status.RUNNING:
            self._line(f"{title}: {Status.RUNNING}")
        detail = job.waiting or (f"attempt {job.attempts}" if job.attempts > 1 else "")
        if job.status != Status.CLAIMED or job.waiting:
            self._line(f"{title}: {job.status}" + (f" ({detail})" if detail else ""))
        if self._live:
            counts = Counter(known.status for known in self._jobs.values())
            ended = sum(count for status, count in counts.items() if status.is_final)
            self._bar(
                ", ".join(f"{counts[s]} {s}" for s in Status if counts[s]), ended, len(self._jobs)
            )

    def _line(self, text: str) -> None:
        if self._progress:
            self._progress.console.print(plain(text), markup=False, highlight=False, soft_wrap=True)
        else:
            say(text)

    def _bar(self, text: str, done: int, total: int) -> None:
        if not self._live:
            return
        if not self._progress:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

            columns = (SpinnerColumn(), BarColumn(), "{task.description}", TimeElapsedColumn())
            self._progress = Progress(
                *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
            )
            self._progress.add_task("")
            self._progress.start()
        self._progress.update(
            self._progress.task_ids[0], description=text, completed=done, total=total
        )
