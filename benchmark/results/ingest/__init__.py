"""The one way in for results: `preparing` checks and computes, and `writing` inserts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from django.db import IntegrityError, transaction
from django.db.models import Min

from benchmark import models
from benchmark.accounts import renaming
from benchmark.core.results.batch import Batch, Revision
from benchmark.db import raw_sql
from benchmark.db.dialect import texts_listed
from benchmark.db.steps import step
from benchmark.jobs import identifiers, queue
from benchmark.results.ingest.preparing import Prepared, prepare
from benchmark.results.ingest.writing import write
from benchmark.storage import files

T = TypeVar("T")

# What one transaction of `store_all` writes. Either takes about 25 ms.
_STEP_BATCHES = 150
_STEP_RESULTS = 400
_TRIES = 3


@dataclass(frozen=True)
class Receipt:
    user_identifier: str
    duplicate: bool


def store(batch: Batch, user: str, token: models.Token | None = None) -> Receipt:
    """Store a batch whole or not at all, and once however often it is sent.

    A batch that names an attempt needs the token that holds its lease, and replaces what earlier
    attempts stored.
    """
    key_name = renaming.key_name(user) if batch.attempt is None else ""
    return store_prepared(prepare(batch, user, key_name), token)


def store_prepared(prepared: Prepared, token: models.Token | None) -> Receipt:
    return _despite_races(partial(_store_one, prepared, token))


def store_all(batches: Sequence[Prepared], token: models.Token) -> list[Receipt]:
    """Store batches of no job, a few to a transaction.

    If that is cut short, sending them all again stores the rest.
    """
    if not _stores_for_others(token):
        batches = _out_of_others_submissions(batches, token.user)
    receipts = []
    for group in _steps(batches):
        receipts += _despite_races(partial(_store_group, group))
    return receipts


def _stores_for_others(token: models.Token | None) -> bool:
    """An agent does, under the identifiers that they have."""
    return token is not None and token.role == models.Role.AGENT


def _out_of_others_submissions(batches: Sequence[Prepared], user: str) -> list[Prepared]:
    """Only a name that is taken is claimed, since a backfill may have a name for every row."""
    own = {}
    for name in _taken_by_others(batches, user):
        with transaction.atomic():
            own[name] = identifiers.claim(name, user).user_identifier
    moved = []
    for prepared in batches:
        if prepared.user_identifier in own:
            prepared = replace(prepared, user_identifier=own[prepared.user_identifier])
        moved.append(prepared)
    return moved


def _taken_by_others(batches: Sequence[Prepared], sender: str) -> set[str]:
    """The identifiers that another user's submission holds, or that another's rows came with."""
    users = {prepared.user_identifier: prepared.user for prepared in batches}
    names = texts_listed(users)
    submissions = models.Submission.objects.filter(user_identifier__in=names).exclude(user=sender)
    taken = set(submissions.values_list("user_identifier", flat=True))

    stored = models.Batch.objects.filter(user_identifier__in=names)
    firsts = stored.values("user_identifier").annotate(first=Min("pk")).values("first")
    origins = models.Batch.objects.filter(pk__in=firsts)
    for name, user, conditions in origins.values_list("user_identifier", "user", "conditions"):
        # Anyone may send more of the user whom the rows name, as when two people import one dump.
        if user not in (sender, users[name]) and conditions.get("sent_by") != sender:
            taken.add(name)
    return taken


def _despite_races(attempt_to_store: Callable[[], T]) -> T:
    """Meanwhile, another request may store the same batch, or delete an empty series."""
    for _ in range(_TRIES - 1):
        try:
            return attempt_to_store()
        except IntegrityError:
            continue
    return attempt_to_store()


def _store_one(prepared: Prepared, token: models.Token | None) -> Receipt:
    batch = prepared.batch
    stored = raw_sql.stored_batches([prepared.key])
    if stored:
        return Receipt(stored[prepared.key].user_identifier, duplicate=True)
    if batch.graph:
        files.require([batch.graph])
    with transaction.atomic():
        if batch.attempt is not None:
            assert token
            prepared = _under_its_job(prepared, queue.hold(batch.attempt, token))
        elif batch.user_identifier and not _stores_for_others(token):
            submission = identifiers.claim(batch.user_identifier, prepared.user)
            prepared = replace(prepared, user_identifier=submission.user_identifier)
        write([prepared])
    return Receipt(prepared.user_identifier, duplicate=False)


def _under_its_job(prepared: Prepared, attempt: models.Attempt) -> Prepared:
    # The lock makes a change of the job's labels come either before this batch, or after it.
    jobs = models.Job.objects.select_for_update(no_key=True, of=("self",))
    job = jobs.select_related("submission").defer("plan", "outcome").get(pk=attempt.job_id)
    if attempt.number > 1:
        job.batches.exclude(attempt=attempt).delete()
    # With no time of its own, the batch gets that of the server's clock.
    origin = {"device": job.kind, "device_hash": job.device_hash, "time": None}
    annotation = {"labels": job.labels, "note": job.note}
    revision = dict(_revision(job, prepared.batch.side))
    return replace(
        prepared,
        batch=prepared.batch.model_copy(update=revision | origin | annotation),
        user=job.user,
        user_identifier=job.submission.user_identifier,
        job=job.pk,
        hidden=job.hidden,
    )


def _revision(job: models.Job, side: str) -> Revision:
    """A job's own revision is its treatment's."""
    if side == "control":
        return Revision.model_validate(job.plan.get("control_revision") or {})
    return job.revision


def _steps(batches: Sequence[Prepared]) -> Iterator[list[Prepared]]:
    group: list[Prepared] = []
    results = 0
    for prepared in batches:
        group.append(prepared)
        results += len(prepared.rows)
        if len(group) == _STEP_BATCHES or results >= _STEP_RESULTS:
            yield group
            group = []
            results = 0
    if group:
        yield group


def _store_group(group: Sequence[Prepared]) -> list[Receipt]:
    stored = raw_sql.stored_batches([prepared.key for prepared in group])
    new: dict[str, Prepared] = {}
    receipts = []
    for prepared in group:
        earlier = stored.get(prepared.key) or new.get(prepared.key)
        if earlier:
            receipts.append(Receipt(earlier.user_identifier, duplicate=True))
        else:
            receipts.append(Receipt(prepared.user_identifier, duplicate=False))
            new[prepared.key] = prepared
    if new:
        with step():
            write(list(new.values()))
    return receipts
