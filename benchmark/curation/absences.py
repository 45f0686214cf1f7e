"""Says what became of a job or a submission that is not there."""

from django.contrib.admin.models import DELETION, LogEntry

from benchmark.exceptions import NotFound
from benchmark.models import Change


def missing_job(number: int) -> NotFound:
    deletion = _deletion(job=number) or _deletion_in_admin("job", object_id=str(number))
    return _missing("job", str(number), deletion)


def missing_submission(identifier: str) -> NotFound:
    deletion = _deletion(user_identifier=identifier)
    deletion = deletion or _deletion_in_admin("submission", object_repr=identifier)
    return _missing("submission", f'"{identifier:.200}"', deletion)


def missing_submission_number(number: int) -> NotFound:
    deletion = _deletion_in_admin("submission", object_id=str(number))
    return _missing("submission", f"number {number}", deletion)


def _deletion(**lookup: object) -> str:
    change = Change.objects.filter(action=Change.Action.DELETED, **lookup).order_by("pk").last()
    return str(change or "")


def _deletion_in_admin(model: str, **lookup: str) -> str:
    """The admin's log has the first release's deletions, and the numbers of submissions."""
    entries = LogEntry.objects.filter(action_flag=DELETION, content_type__model=model, **lookup)
    entry = entries.order_by("pk").last()
    if not entry:
        return ""
    return f"deleted by {entry.user} on {entry.action_time:%F}"


def _missing(model: str, name: str, deletion: str) -> NotFound:
    if deletion:
        return NotFound(f"{model.capitalize()} {name} was {deletion}.")
    return NotFound(
        f"There is no {model} {name}. An admin may have deleted it, or the address may be "
        "mistyped or another lab's. The queue lists the latest jobs."
    )
