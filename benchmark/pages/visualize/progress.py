"""How the jobs behind a Result URL are doing."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import QuerySet

from benchmark import models
from benchmark.core.status import UNFINISHED, Status
from benchmark.core.verdicts.wording import IDENTICAL
from benchmark.jobs import queries
from benchmark.pages.base.wording import STATE_NAMES, shorten
from benchmark.parsers.cleaning.prefixes import strip_escapes
from benchmark.results.query.form import Query

_MOST_LISTED = 8
# Room for all the output that one test's error quotes. The cause tends to be its last line.
_LONGEST_ERROR = 4000


@dataclass(frozen=True)
class JobLine:
    job: models.Job
    remark: str
    is_comparison: bool


@dataclass(frozen=True)
class Progress:
    submission: models.Submission
    summary: str
    # Of a large submission, those that need attention most.
    lines: list[JobLine]
    unlisted: int
    is_live: bool
    has_results: bool
    # Whether all its jobs have the labels and the note of the first.
    is_annotated_alike: bool


def progress_of(query: Query) -> Progress | None:
    """None unless the query is for one submission or job. Imported results have neither."""
    jobs = _jobs_of(query)
    statuses = {pk: Status(status) for pk, status in jobs.values_list("pk", "status")}
    if not statuses:
        return None

    most_urgent = sorted(statuses, key=lambda pk: _urgency(statuses[pk]))[:_MOST_LISTED]
    listed = jobs.filter(pk__in=most_urgent).defer("plan", "outcome").select_related("submission")
    lines = _lines(list(listed))
    counts = Counter(statuses.values())
    phrases = []
    for status, name in STATE_NAMES.items():
        if counts[status]:
            phrases.append(f"{counts[status]:,} {name}")
    return Progress(
        submission=lines[0].job.submission,
        summary=", ".join(phrases),
        lines=lines,
        unlisted=len(statuses) - len(lines),
        is_live=not counts.keys().isdisjoint(UNFINISHED),
        has_results=models.Batch.objects.filter(job__in=jobs).exists(),
        is_annotated_alike=len(jobs.order_by().values("labels", "note").distinct()[:2]) == 1,
    )


def _jobs_of(query: Query) -> QuerySet[models.Job]:
    jobs = models.Job.objects.order_by("pk")
    job = query.only("job")
    if job is not None:
        return jobs.filter(pk=int(job))
    identifier = query.only("user_identifier")
    if identifier is not None:
        return jobs.filter(submission__user_identifier=identifier)
    return jobs.none()


def _urgency(status: Status) -> int:
    """Sorts failures first, then jobs under way, then those that are done or wait."""
    if status.exit_status:
        return 0
    if status in (Status.DONE, Status.QUEUE):
        return 2
    return 1


def _lines(jobs: list[models.Job]) -> list[JobLine]:
    waiting = queries.waiting_reasons(jobs)
    stored_sides = defaultdict(set)
    batches = models.Batch.objects.filter(job__in=jobs)
    for job_id, side in batches.values_list("job", "side").distinct():
        stored_sides[job_id].add(side)
    return [_line(job, waiting.get(job.pk, ""), stored_sides[job.pk]) for job in jobs]


def _line(job: models.Job, waiting: str, stored_sides: set[str]) -> JobLine:
    status = Status(job.status)
    # A comparison that is done with no results has found its two sides identical.
    if status == Status.DONE and not stored_sides and (job.outcome or {}).get("comparisons"):
        return JobLine(job, IDENTICAL, is_comparison=True)
    remark = ""
    if waiting:
        remark = f"Waiting: {waiting}."
    elif status.exit_status:
        remark = shorten(strip_escapes(job.error), _LONGEST_ERROR)
    return JobLine(job, remark, is_comparison=status.is_final and "treatment" in stored_sides)
