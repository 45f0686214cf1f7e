"""Where a job stands, and how a page learns that this has changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Q

from benchmark.core.jobs.outcome import Outcome
from benchmark.core.verdicts.comparison import Comparison, gravest
from benchmark.jobs import listing, queue
from benchmark.models import Job, Submission

PAGE_ROWS = 50
# Each answer of the progress route lists all of a submission's jobs. The page of a larger one looks again on a timer.
_FOLLOWED_JOBS = 200


@dataclass(frozen=True)
class Standing:
    job: Job
    # Why it has not started.
    waiting: str

    @cached_property
    def outcome(self) -> Outcome | None:
        return Outcome.model_validate(self.job.outcome) if self.job.outcome else None

    @property
    def primaries(self) -> list[Comparison]:
        return [one for one in self.outcome.comparisons if one.primary] if self.outcome else []

    @property
    def verdict(self) -> Comparison | None:
        return gravest(self.primaries)

    @property
    def broken_budgets(self) -> int:
        return sum(check.fails for check in self.outcome.budgets) if self.outcome else 0

    @property
    def cause(self) -> str:
        return self.job.error.partition("\n")[0]


def standings(rows: Sequence[Job]) -> list[Standing]:
    reasons = listing.waiting_reasons(rows)
    return [Standing(job, reasons.get(job.pk, "")) for job in rows]


def place_in_line(job: Job) -> int:
    """From 1, among the jobs that wait for its kind of device."""
    earlier = Q(turn__lt=job.turn) | Q(turn=job.turn, pk__lt=job.pk)
    ahead = Q(priority__gt=job.priority) | (Q(priority=job.priority) & earlier)
    return queue.line(job.queue, job.kind).filter(ahead).count() + 1


def progress_path(submission: Submission) -> str:
    is_large = submission.jobs.order_by()[_FOLLOWED_JOBS:].exists()
    return "" if is_large else f"/api/v1/submissions/{submission.pk}/progress"
