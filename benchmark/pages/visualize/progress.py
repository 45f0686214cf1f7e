"""How the jobs behind a Result URL are doing."""

from collections import Counter
from dataclasses import dataclass

from benchmark import models
from benchmark.core.status import UNFINISHED, Status
from benchmark.core.verdicts.wording import IDENTICAL
from benchmark.jobs import listing
from benchmark.pages.base.glossary import STATES
from benchmark.results.query.form import Query

_MOST_LISTED = 8


@dataclass(frozen=True)
class JobLine:
    job: models.Job
    remark: str
    is_comparison: bool


@dataclass(frozen=True)
class Progress:
    submission: models.Submission
    summary: str
    # Those that need attention first.
    lines: list[JobLine]
    unlisted: int
    is_live: bool
    has_results: bool


def progress_of(query: Query) -> Progress | None:
    """None unless the query is for one submission or job. Imported results have neither."""
    rows = models.Job.objects.order_by("pk")
    if (job := query.only("job")) is not None:
        rows = rows.filter(pk=int(job))
    elif (identifier := query.only("user_identifier")) is not None:
        rows = rows.filter(submission__user_identifier=identifier)
    else:
        return None
    statuses = {pk: Status(status) for pk, status in rows.values_list("pk", "status")}
    if not statuses:
        return None
    urgency = sorted(
        statuses,
        key=lambda pk: (not statuses[pk].exit_status, statuses[pk] in (Status.DONE, Status.QUEUE)),
    )
    listed = list(
        rows.filter(pk__in=urgency[:_MOST_LISTED])
        .defer("plan", "outcome")
        .select_related("submission")
    )
    waiting = listing.waiting_reasons(listed)
    sides = set(models.Batch.objects.filter(job__in=listed).values_list("job", "side").distinct())
    compared = {job for job, side in sides if side == "treatment"}
    measured = {job for job, _ in sides}
    lines = []
    for row in listed:
        status = statuses[row.pk]
        remark = (
            f"Waiting: {waiting[row.pk]}."
            if waiting.get(row.pk)
            else row.error[:400] * bool(status.exit_status)
        )
        # A job that is done with no results has found its two sides identical.
        if (
            status == Status.DONE
            and row.pk not in measured
            and (row.outcome or {}).get("comparisons")
        ):
            remark = IDENTICAL
            compared.add(row.pk)
        lines.append(JobLine(row, remark, status.is_final and row.pk in compared))
    counts = Counter(statuses.values())
    return Progress(
        listed[0].submission,
        ", ".join(
            f"{counts[status]:,} {word}" for status, (word, _) in STATES.items() if counts[status]
        ),
        lines,
        len(statuses) - len(lines),
        is_live=any(counts[status] for status in UNFINISHED),
        has_results=models.Batch.objects.filter(job__in=rows).exists(),
    )
