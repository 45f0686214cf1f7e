"""Where a job stands, and how a page learns that this has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q
from django.urls import reverse

from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.quotes import quoted_cause
from benchmark.core.verdicts.comparison import Comparison, most_severe
from benchmark.jobs import queries, queue
from benchmark.models import Job, Submission
from benchmark.parsers.cleaning.prefixes import strip_escapes

# Each answer of the progress route lists all of a submission's jobs. So the page of a larger
# submission does not long-poll it, but reloads on a timer.
_MOST_POLLED_JOBS = 200


@dataclass(frozen=True)
class JobSummary:
    job: Job
    # Why it has not started.
    waiting: str

    @cached_property
    def outcome(self) -> Outcome | None:
        if not self.job.outcome:
            return None
        return Outcome.model_validate(self.job.outcome)

    @property
    def primaries(self) -> list[Comparison]:
        if not self.outcome:
            return []
        return [comparison for comparison in self.outcome.comparisons if comparison.primary]

    @property
    def verdict(self) -> Comparison | None:
        return most_severe(self.primaries)

    @property
    def broken_budgets(self) -> int:
        if not self.outcome:
            return 0
        return sum(check.fails for check in self.outcome.budgets)

    @property
    def cause(self) -> str:
        """The first line of its error, and the last that the error quotes of the program."""
        error = strip_escapes(self.job.error)
        first_line, _, _ = error.partition("\n")
        return f"{first_line} {quoted_cause(error)}".strip()


def summarize(jobs: Sequence[Job]) -> list[JobSummary]:
    reasons = queries.waiting_reasons(jobs)
    return [JobSummary(job, reasons.get(job.pk, "")) for job in jobs]


def place_in_line(job: Job) -> int:
    """From 1, among the jobs that wait for its kind of device."""
    earlier = Q(turn__lt=job.turn) | Q(turn=job.turn, pk__lt=job.pk)
    ahead = Q(priority__gt=job.priority) | (Q(priority=job.priority) & earlier)
    return queue.line(job.queue, job.kind).filter(ahead).count() + 1


def progress_url(submission: Submission) -> str:
    """What live.js long-polls. It is empty for a submission that is too large for that."""
    if submission.jobs.order_by()[_MOST_POLLED_JOBS:].exists():
        return ""
    return reverse("api:submission-progress", args=[submission.pk])
