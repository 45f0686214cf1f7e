"""Work is filed under a user's name, and moves with an account that is renamed."""

from django.db import models, transaction

from benchmark.db import raw_sql
from benchmark.models import Alert, Batch, Change, Job, Submission, Token

# Every column that holds a user's name.
NAME_COLUMNS: list[tuple[type[models.Model], str]] = [
    (Token, "user"),
    (Submission, "user"),
    (Job, "user"),
    (Batch, "user"),
    (Change, "user"),
    (Alert, "acknowledged_by"),
]


def has_work(name: str) -> bool:
    """Whether anything is filed under a name, which needs no account."""
    for model, column in NAME_COLUMNS:
        if model._default_manager.filter(**{column: name}).exists():
            return True
    return False


@transaction.atomic
def move_work(old_name: str, new_name: str) -> None:
    for model, column in NAME_COLUMNS:
        model._default_manager.filter(**{column: old_name}).update(**{column: new_name})
    # An import of FAI-PEP's rows is its sender's, though the rows name another user.
    sent = Batch.objects.filter(conditions__sent_by=old_name).only("conditions")
    for batch in list(sent):
        raw_sql.update(batch, conditions=batch.conditions | {"sent_by": new_name})
