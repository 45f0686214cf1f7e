"""The lines that scripts look for in run_bench's output."""

from ailab.cli.display.output import show
from benchmark.core.protocol.client_messages import JobState, RunReport
from benchmark.core.status import Status


class StatusLines:
    def __init__(self) -> None:
        self._shown: dict[int, Status] = {}

    def job(self, job: JobState) -> None:
        # A short job may be over between two polls.
        if job.status.is_final and job.started_at:
            self._show(job, Status.RUNNING)
        self._show(job, job.status)

    def _show(self, job: JobState, status: Status) -> None:
        if self._shown.get(job.id) != status:
            self._shown[job.id] = status
            show(f"Job status for {job.device} is changed to {status}")


def show_latencies(report: RunReport) -> None:
    """Each test's median, else its mean, in microseconds."""
    for job in report.jobs:
        for result in job.results:
            if result.type == "NET" and result.metric == "latency" and result.side != "control":
                latency = result.mean if result.p50 is None else result.p50
                show(f"ID:{result.identifier}\tNET latency: {latency}")
