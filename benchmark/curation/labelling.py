"""Changes a run's labels and its note."""

from collections.abc import Mapping

from django.db.models import Count

from benchmark.accounts.access import Actor
from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.curation.runs import Run
from benchmark.db import raw_sql
from benchmark.db.steps import in_groups, step
from benchmark.models import Batch, BatchLabel, Change, Job

_AT_A_TIME = 100

# None removes a label.
Changes = Mapping[str, str | None]


def relabel(run: Run, actor: Actor, changes: Changes, note: str | None) -> None:
    """Labels that are not named stay as each part has them. So does the note, if it is None."""
    run = run.changed_by(actor)
    if not changes and note is None:
        return
    _check_count(run, changes)
    run.record(Change.Action.LABELLED, actor, _in_words(changes, note))
    # The jobs come first, since a batch that arrives meanwhile takes its job's.
    for jobs in in_groups(run.jobs, _AT_A_TIME):
        with step():
            _change_jobs(jobs, changes, note)
    for batches in in_groups(run.batches, _AT_A_TIME):
        with step():
            _change_batches(batches, changes, note)


def _given(changes: Changes) -> dict[str, str]:
    return {key: value for key, value in changes.items() if value is not None}


def _check_count(run: Run, changes: Changes) -> None:
    staying = BatchLabel.objects.filter(batch__in=run.batches).exclude(key__in=changes)
    counts = list(
        staying.values("batch").annotate(count=Count("pk")).values_list("count", flat=True)
    )
    for labels in run.jobs.values_list("labels", flat=True):
        counts.append(len(labels.keys() - changes.keys()))
    if max(counts, default=0) + len(_given(changes)) > limits.LABELS:
        raise UserError(f"A run may have {limits.LABELS} labels. Remove some first.")


def _change_jobs(ids: list[int], changes: Changes, note: str | None) -> None:
    jobs = Job.objects.filter(pk__in=ids).order_by("pk").only("labels", "note")
    for job in jobs.select_for_update(no_key=True):
        staying = {key: value for key, value in job.labels.items() if key not in changes}
        raw_sql.update(
            job, labels=staying | _given(changes), note=job.note if note is None else note
        )


def _change_batches(ids: list[int], changes: Changes, note: str | None) -> None:
    batches = Batch.objects.filter(pk__in=ids).order_by("pk")
    # A batch may have been replaced by a later attempt's since it was listed.
    present = list(batches.select_for_update(no_key=True).values_list("pk", flat=True))
    BatchLabel.objects.filter(batch__in=present, key__in=changes).delete()
    rows = []
    for batch in present:
        rows += [(batch, key, value) for key, value in _given(changes).items()]
    raw_sql.insert(BatchLabel, ["batch", "key", "value"], rows)
    if note is not None:
        batches.update(note=note)


def _in_words(changes: Changes, note: str | None) -> str:
    parts = []
    for key, value in changes.items():
        parts.append(f"no {key}" if value is None else f"{key}={value}")
    if note is not None:
        parts.append(f"note: {note}" if note else "no note")
    return ", ".join(parts)
