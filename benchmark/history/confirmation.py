"""Settles a nominated change by a fresh A/B comparison of the stored builds on either side."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from benchmark.accounts.access import LAB_USER, Actor
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import coin_seed
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import CompareOptions, Plan
from benchmark.core.protocol.client_messages import SubmissionRequest
from benchmark.core.spec.budget import Metric
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from benchmark.core.status import UNFINISHED, Status
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.comparison import Comparison, Verdict
from benchmark.core.verdicts.wording import describe
from benchmark.history import alerts
from benchmark.jobs import queue, submissions
from benchmark.models import Alert, Batch, Job, Result, Series

# People's own jobs go first.
_PRIORITY = -10
_LONGEST_WAIT = timedelta(days=1)
_NO_VERDICT = "Unconfirmed: the comparison gave no verdict."


def begin(alert: Alert) -> None:
    """Queue the comparison on the device that saw the change, or say why there can be none."""
    if not (alert.series and alert.earlier_job and alert.job):
        detail = "Unconfirmed: the builds on either side are not stored."
        _conclude(alert, Alert.Cause.UNCONFIRMED, detail)
        return
    try:
        # An alert that is reinstated may have its comparison already.
        if not alert.confirmation:
            alert.confirmation = _submit(alert.pk, alert.series, alert.earlier_job, alert.job)
    except UserError as refusal:
        detail = f"Unconfirmed: the builds cannot be compared. {refusal}"
        _conclude(alert, Alert.Cause.UNCONFIRMED, detail)
        return
    alert.detail = "The builds on either side are being compared."
    alert.save()


def _submit(alert_id: int, series: Series, earlier: Job, later: Job) -> Job:
    # One build on both sides still tells whether the device has changed.
    options = CompareOptions(seed=coin_seed(), measure_identical=True)
    plan = Plan(
        control=[_cell(earlier, series)],
        cells=[_cell(later, series)],
        compare=options,
        control_revision=earlier.revision,
    )
    request = SubmissionRequest(
        user_identifier=f"alert-{alert_id}",
        plans=[plan],
        devices=[series.device_hash],
        queue=later.queue,
        priority=_PRIORITY,
        **dict(later.revision),
    )
    return submissions.submit(request, LAB_USER, later.kind).jobs[0]


def settle_finished() -> None:
    confirming = Alert.objects.filter(cause=Alert.Cause.CONFIRMING)
    _cancel_overdue(confirming)
    finished = confirming.exclude(confirmation__status__in=UNFINISHED)
    for pk in finished.values_list("pk", flat=True):
        with transaction.atomic():
            # Another server may have settled it meanwhile.
            alert = confirming.select_for_update().filter(pk=pk).first()
            if not alert:
                continue
            cause, detail = _finding(alert)
            _conclude(alert, cause, detail)
            scan_again(alert)


def _cancel_overdue(confirming: QuerySet[Alert]) -> None:
    """A device that never returns, or never gets to the job, must not hold an alert back."""
    overdue = confirming.filter(
        created_at__lt=timezone.now() - _LONGEST_WAIT, confirmation__status=Status.QUEUE.value
    )
    job_ids = list(overdue.values_list("confirmation", flat=True))
    if job_ids:
        reason = "Its device did not take it within a day."
        queue.cancel(Job.objects.filter(pk__in=job_ids), Actor(LAB_USER), reason)


def scan_again(alert: Alert) -> None:
    """Have the later points looked at again, since this alert kept them from raising their own."""
    later = Result.objects.filter(
        series=alert.series_id, pk__gt=alert.result_id or 0, batch__side=""
    )
    Batch.objects.filter(pk__in=later.values("batch"), branch=alert.branch).update(scanned=False)


def _finding(alert: Alert) -> tuple[Alert.Cause, str]:
    """The cause of the change, and the words for it."""
    job = alert.confirmation
    series = alert.series
    assert series and alert.before is not None and alert.after is not None
    if not job:
        return Alert.Cause.UNCONFIRMED, _NO_VERDICT
    comparison = _comparison_of(series, job)
    if not comparison:
        first_line, _, _ = job.error.partition("\n")
        return Alert.Cause.UNCONFIRMED, f"{_NO_VERDICT} {first_line}".strip()

    verdict = f"The A/B of the stored builds says {describe(comparison)}."
    expected = Verdict.SLOWER if alert.worse else Verdict.FASTER
    if comparison.verdict == expected:
        return Alert.Cause.CODE, f"{_culprit(job)} changed. {verdict}{_operators(comparison)}"
    is_inconclusive = comparison.verdict == Verdict.INCONCLUSIVE
    if is_inconclusive and _allows(comparison, alert.before, alert.after):
        return Alert.Cause.UNCONFIRMED, f"Unconfirmed: the device is too noisy to tell. {verdict}"

    # The builds are alike, so the old build's level today says whether the device has moved.
    assert comparison.control is not None
    now = format_quantity(comparison.control, series.unit)
    then = format_quantity(alert.before, series.unit)
    if abs(comparison.control - alert.after) < abs(comparison.control - alert.before):
        detail = f"The device changed: the old build now gives {now}, not {then}. {verdict}"
        return Alert.Cause.DEVICE, detail
    return Alert.Cause.DISMISSED, f"Nothing changed: the old build still gives {now}. {verdict}"


def _comparison_of(series: Series, job: Job) -> Comparison | None:
    if not job.outcome:
        return None
    for comparison in Outcome.model_validate(job.outcome).comparisons:
        if not comparison.primary or comparison.identifier != series.identifier:
            continue
        # A series may have gained params since an older agent's comparison.
        if comparison.params.items() <= series.params.items():
            return comparison
    return None


def _culprit(confirmation: Job) -> str:
    """What differs between the builds that it compared."""
    plan = Plan.model_validate(confirmation.plan)
    before = plan.control[0]
    after = plan.cells[0]
    if _hashes(before.model.files.values()) == _hashes(after.model.files.values()):
        return "The code"
    if _hashes(_code(before)) == _hashes(_code(after)):
        return "The model file"
    return "The model file and the code"


def _code(cell: Cell) -> list[FileEntry]:
    return [*cell.program.values(), *cell.programs.values(), *cell.model.libraries]


def _hashes(entries: Iterable[FileEntry]) -> set[str]:
    hashes: set[str] = set()
    for entry in entries:
        hashes.update(entry.contents.values())
    return hashes


def _allows(comparison: Comparison, before: float, after: float) -> bool:
    """Whether the interval leaves room for the change that history saw."""
    if comparison.low is None or comparison.high is None or before <= 0:
        return True
    return comparison.low <= after / before - 1 <= comparison.high


def _operators(comparison: Comparison) -> str:
    if not comparison.operators or not comparison.operators.responsible:
        return ""
    names = []
    for operator in comparison.operators.responsible[:3]:
        sign = "+" if operator.added > 0 else ""
        names.append(f"{operator.called} ({sign}{format_quantity(operator.added, 'us')})")
    return f" Operators: {', '.join(names)}."


def _cell(job: Job, series: Series) -> Cell:
    """The cell that gave the series, judged by the series' metric alone."""
    cells = [cell for cell in Plan.model_validate(job.plan).cells if _may_have_given(cell, series)]
    if not cells:
        raise UserError(f'Job {job.pk} has no test "{series.identifier}".')
    cell = max(cells, key=lambda cell: len(cell.test.identifier))
    judged: dict[str, object] = {"primary_metric": series.metric, "budget": {}}
    if series.better:
        # The job may be older than the declaration.
        judged["metrics"] = {series.metric: Metric.model_validate({"better": series.better})}
    return cell.model_copy(update={"test": cell.test.model_copy(update=judged)})


def _may_have_given(cell: Cell, series: Series) -> bool:
    # A program that reports several benchmarks names each as TEST/BENCHMARK.
    is_of_test = f"{series.identifier}/".startswith(f"{cell.test.identifier}/")
    return is_of_test and cell.params.items() <= series.params.items()


def _conclude(alert: Alert, cause: Alert.Cause, detail: str) -> None:
    alert.cause = cause
    alert.detail = detail
    if cause in (Alert.Cause.CODE, Alert.Cause.DEVICE):
        # Whoever acknowledged it meanwhile saw only a suspicion.
        alert.acknowledged_at = None
        alert.acknowledged_by = ""
    if cause == Alert.Cause.DISMISSED:
        alert.save()
    else:
        alerts.announce(alert)
