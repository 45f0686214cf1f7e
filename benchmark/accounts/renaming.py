"""Work is filed under a user's name, and moves with an account that is renamed."""

import secrets

from django.db import models, transaction

from benchmark.db import raw_sql
from benchmark.models import Alert, Batch, Change, Job, Sender, Submission, Token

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


def key_name(name: str) -> str:
    """What stands for a user in the keys of their batches. It stays the same through renamings."""
    return Sender.objects.filter(name=name).values_list("key_name", flat=True).first() or name


@transaction.atomic
def move_work(old_name: str, new_name: str) -> None:
    _set_key_name(new_name, key_name(old_name))
    # Whoever gets the old name next must not have their batches taken for repeats.
    _set_key_name(old_name, secrets.token_hex())
    for model, column in NAME_COLUMNS:
        model._default_manager.filter(**{column: old_name}).update(**{column: new_name})
    # An import of FAI-PEP's rows is its sender's, though the rows name another user.
    sent = Batch.objects.filter(conditions__sent_by=old_name).only("conditions")
    for batch in list(sent):
        raw_sql.update(batch, conditions=batch.conditions | {"sent_by": new_name})


def _set_key_name(name: str, key_name: str) -> None:
    Sender.objects.update_or_create(name=name, defaults={"key_name": key_name})
