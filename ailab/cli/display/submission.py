"""Follows a submission on the terminal, and says which of its numbers are not new."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ailab.cli.display.output import counted, say
from ailab.cli.display.status import StatusDisplay
from benchmark.core.protocol.client_messages import JobView, RunReport, SubmissionView

if TYPE_CHECKING:
    from ailab.client.remote import Client

_MOST_NAMED = 10


def follow_submission(client: "Client", submission: SubmissionView) -> RunReport:
    name = shlex.quote(submission.user_identifier)
    say(f"Submission {name}: {counted(len(submission.jobs), 'job')}")
    try:
        with StatusDisplay() as display:
            return client.wait(
                submission, on_change=display.job, on_progress=display.progress, on_trouble=say
            )
    except BaseException:
        say(f"The jobs go on. To reattach: ailab follow {name}\nTo cancel: ailab cancel {name}")
        raise


def describe_reuse(submission: SubmissionView, cure: str) -> str:
    """Says which of a submission's numbers are not new. Empty if all are."""
    reused = [job for job in submission.jobs if job.reused]
    if not reused:
        return ""
    known = f"Submission {submission.user_identifier} already has this work"
    if len(reused) < len(submission.jobs):
        known += f" in {counted(len(reused), 'job')} ({_job_numbers(reused)})"
    stopped = [job for job in reused if job.status.is_stopped]
    if stopped:
        return (
            f"Note: {known}, so it was not run again, though {counted(len(stopped), 'job')} "
            f"({_job_numbers(stopped)}) did not finish. To measure anew, {cure}."
        )
    ends = [job.ended_at for job in reused if job.ended_at]
    if not ends:
        return f"Note: {known}, which is still under way. To measure it once more, {cure}."
    return (
        f"Note: {known}, so it was not measured again. Its numbers are stored ones, "
        f"from {min(ends).astimezone():%F %R %Z}. To measure anew, {cure}."
    )


def _job_numbers(jobs: Sequence[JobView]) -> str:
    numbers = ", ".join(str(job.id) for job in jobs[:_MOST_NAMED])
    if len(jobs) > _MOST_NAMED:
        return f"{numbers} and {len(jobs) - _MOST_NAMED:,} more"
    return numbers
