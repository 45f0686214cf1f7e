"""Deletes a run for good. If that is cut short, deleting it again removes the rest."""

from contextlib import suppress

from django.db import IntegrityError
from django.db.models import Exists, OuterRef, Q

from benchmark.accounts.access import Actor
from benchmark.core.protocol.run_messages import Contents
from benchmark.core.status import UNFINISHED
from benchmark.curation.batch_groups import batch_groups
from benchmark.curation.runs import Run
from benchmark.db import raw_sql
from benchmark.db.dialect import ids_listed
from benchmark.db.steps import in_groups, step
from benchmark.exceptions import Conflict
from benchmark.history import withdrawal
from benchmark.jobs import queue
from benchmark.models import Alert, Change, Job, Result, Series

_JOBS_AT_A_TIME = 10
_SERIES_AT_A_TIME = 500


def delete(run: Run, actor: Actor) -> Contents:
    """Gives what has gone. Its submission's row stays, so that nobody else gets its Result URL."""
    run = run.changed_by(actor).as_it_is_now()
    _require_ended(run)
    contents = run.contents()
    run.record(Change.Action.DELETED, actor, str(contents))
    alerts = list(run.alerts().select_related("job").defer("job__plan", "job__outcome"))
    alerted_series = run.series_with_alerts()

    series: set[int] = set()
    for batches in batch_groups(run.batches):
        series.update(Result.objects.filter(batch__in=batches).values_list("series", flat=True))
        with step():
            raw_sql.delete_batches(batches)
    for jobs in in_groups(run.jobs, _JOBS_AT_A_TIME):
        with step():
            _delete_jobs(jobs, run, actor)
    _delete_empty_series(series)

    withdrawal.raise_anew(alerts)
    withdrawal.dismiss_baseless(alerted_series)
    return contents


def _require_ended(run: Run) -> None:
    """A cancelled job may still store results, until its agent has stopped it."""
    is_held = Q(pk__in=queue.live_attempts().values("job"))
    job = run.jobs.filter(Q(status__in=UNFINISHED) | is_held).values_list("pk", flat=True).first()
    if job:
        raise Conflict(f"Job {job} has not ended. Cancel it, or wait for it. Nothing was deleted.")


def _delete_jobs(jobs: list[int], run: Run, actor: Actor) -> None:
    Alert.objects.filter(job__in=jobs).exclude(kind=Alert.Kind.SILENT).delete()
    Job.objects.filter(pk__in=jobs).delete()
    if run.job:
        return
    # So that each job's own address says what became of it.
    deletion = {"user_identifier": run.identifier, "action": Change.Action.DELETED}
    Change.objects.bulk_create(Change(job=job, user=actor.name, **deletion) for job in jobs)


def _delete_empty_series(ids: set[int]) -> None:
    """The menus would go on offering the names of a wrong import."""
    has_results = Exists(Result.objects.filter(series=OuterRef("pk")))
    empty = Series.objects.filter(~has_results).only("pk")
    in_order = sorted(ids)
    for start in range(0, len(in_order), _SERIES_AT_A_TIME):
        group = ids_listed(in_order[start : start + _SERIES_AT_A_TIME])
        # On PostgreSQL a series may gain a result meanwhile, and then its group stays.
        with suppress(IntegrityError), step():
            empty.filter(pk__in=group).delete()
