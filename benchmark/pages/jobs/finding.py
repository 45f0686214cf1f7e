"""Finds the job or submission that an address names, or says what became of it."""

from django.contrib.admin.models import DELETION, LogEntry

from benchmark.exceptions import NotFound
from benchmark.jobs import queries
from benchmark.models import Job, Submission


def find_job(number: int) -> Job:
    try:
        return queries.find_job(number)
    except NotFound:
        raise missing_job(number) from None


def find_submission(number: int) -> Submission:
    try:
        return queries.find_submission(number)
    except NotFound:
        raise _missing("submission", f"number {number}", object_id=str(number)) from None


def missing_job(number: int) -> NotFound:
    return _missing("job", str(number), object_id=str(number))


def missing_submission(identifier: str) -> NotFound:
    return _missing("submission", f'"{identifier:.200}"', object_repr=identifier)


def _missing(model: str, name: str, **lookup: str) -> NotFound:
    """The admin logs what was chosen for deletion, but not the jobs that went with it."""
    deletions = LogEntry.objects.filter(action_flag=DELETION, content_type__model=model, **lookup)
    deletion = deletions.order_by("pk").last()
    if deletion:
        day = f"{deletion.action_time:%Y-%m-%d}"
        return NotFound(f"{model.capitalize()} {name} was deleted by {deletion.user} on {day}.")
    return NotFound(
        f"There is no {model} {name}. An admin may have deleted it, or the address may be "
        "mistyped or another lab's. The queue lists the latest jobs."
    )
