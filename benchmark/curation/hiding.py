"""Takes a run out of charts, histories and alerts, or brings it back."""

from benchmark.accounts.access import Actor
from benchmark.curation.batch_groups import batch_groups
from benchmark.curation.runs import Run
from benchmark.db.steps import in_groups, step
from benchmark.history import withdrawal
from benchmark.models import Batch, Change, Job, Result

_JOBS_AT_A_TIME = 100


def set_hidden(run: Run, actor: Actor, hidden: bool) -> None:
    run = run.changed_by(actor)
    if not run.has_part(hidden=not hidden):
        return
    run.record(Change.Action.HIDDEN if hidden else Change.Action.UNHIDDEN, actor)

    # The jobs come first, since a batch that arrives meanwhile takes its job's state.
    for ids in in_groups(run.jobs.exclude(hidden=hidden), _JOBS_AT_A_TIME):
        with step():
            Job.objects.filter(pk__in=ids).update(hidden=hidden)
    for ids in batch_groups(run.batches.exclude(hidden=hidden)):
        with step():
            # History looks anew at a batch that comes back.
            Batch.objects.filter(pk__in=ids).update(hidden=hidden, scanned=hidden)
            Result.objects.filter(batch__in=ids).update(hidden=hidden)

    if hidden:
        withdrawal.raise_anew(run.alerts())
        withdrawal.dismiss_baseless(run.series_with_alerts())
    else:
        withdrawal.reinstate(run.series_with_alerts())
