"""Settles a nominated change by a fresh A/B comparison of the stored builds on either side of it."""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from benchmark.accounts.access import Actor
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

LAB_USER = "ailab"
# People's own jobs go first.
_PRIORITY = -10
_LONGEST_WAIT = timedelta(days=1)


def begin(alert: Alert) -> None:
    """Queue the comparison on the device that saw the change, or say why there can be none."""
    series, earlier, later = alert.series, alert.earlier_job, alert.job
    if not (series and earlier and later):
        _conclude(
            alert, Alert.Cause.UNCONFIRMED, "Unconfirmed: the builds on either side are not stored."
        )
        return
    try:
        # One build on both sides still tells whether the device has changed.
        options = CompareOptions(seed=coin_seed(), measure_identical=True)
        plan = Plan(
            control=[_cell(earlier, series)],
            cells=[_cell(later, series)],
            compare=options,
            control_revision=earlier.revision,
        )
        request = SubmissionRequest(
            user_identifier=f"alert-{alert.pk}",
            plans=[plan],
            devices=[series.device_hash],
            queue=later.queue,
            priority=_PRIORITY,
            **dict(later.revision),
        )
        alert.confirmation = submissions.submit(request, LAB_USER, later.kind).jobs[0]
        alert.detail = "The builds on either side are being compared."
        alert.save()
    except UserError as refusal:
        _conclude(
            alert, Alert.Cause.UNCONFIRMED, f"Unconfirmed: the builds cannot be compared. {refusal}"
        )


def settle_finished() -> None:
    # A device that never returns, or never gets to it, must not keep an alert from being told.
    overdue = Alert.objects.filter(
        cause=Alert.Cause.CONFIRMING, created_at__lt=timezone.now() - _LONGEST_WAIT
    )
    if waiting := list(
        overdue.filter(confirmation__status=Status.QUEUE.value).values_list(
            "confirmation", flat=True
        )
    ):
        queue.cancel(
            Job.objects.filter(pk__in=waiting),
            Actor(LAB_USER),
            "Its device did not take it within a day.",
        )
    finished = Alert.objects.filter(cause=Alert.Cause.CONFIRMING).exclude(
        confirmation__status__in=UNFINISHED
    )
    for pk in finished.values_list("pk", flat=True):
        with transaction.atomic():
            if (
                alert := Alert.objects.select_for_update()
                .filter(pk=pk, cause=Alert.Cause.CONFIRMING)
                .first()
            ):
                _conclude(alert, *_finding(alert))
                _scan_again(alert)


def _scan_again(alert: Alert) -> None:
    """The later points could raise no alert while this one was open to doubt."""
    later = Result.objects.filter(
        series=alert.series_id, pk__gt=alert.result_id or 0, batch__side=""
    )
    Batch.objects.filter(pk__in=later.values("batch"), branch=alert.branch).update(scanned=False)


def _finding(alert: Alert) -> tuple[Alert.Cause, str]:
    job, series = alert.confirmation, alert.series
    assert series and alert.before is not None and alert.after is not None
    comparisons = Outcome.model_validate(job.outcome).comparisons if job and job.outcome else []
    # A series may have gained params since an older agent's comparison.
    alike = (found for found in comparisons if found.params.items() <= series.params.items())
    own = (found for found in alike if found.primary and found.identifier == series.identifier)
    if not (job and (comparison := next(own, None))):
        error = job.error.partition("\n")[0] if job else ""
        return (
            Alert.Cause.UNCONFIRMED,
            f"Unconfirmed: the comparison gave no verdict. {error}".strip(),
        )
    verdict = f"The A/B of the stored builds says {describe(comparison)}."
    if comparison.verdict == (Verdict.SLOWER if alert.worse else Verdict.FASTER):
        return Alert.Cause.CODE, f"{_culprit(job)} changed. {verdict}{_operators(comparison)}"
    if comparison.verdict == Verdict.INCONCLUSIVE and _allows(
        comparison, alert.before, alert.after
    ):
        return Alert.Cause.UNCONFIRMED, f"Unconfirmed: the device is too noisy to tell. {verdict}"
    assert comparison.control is not None
    now, then = (
        format_quantity(value, series.unit) for value in (comparison.control, alert.before)
    )
    if abs(comparison.control - alert.after) < abs(comparison.control - alert.before):
        return (
            Alert.Cause.DEVICE,
            f"The device changed: the old build now gives {now}, not {then}. {verdict}",
        )
    return Alert.Cause.DISMISSED, f"Nothing changed: the old build still gives {now}. {verdict}"


def _culprit(confirmation: Job) -> str:
    """What differs between the builds that it compared."""
    plan = Plan.model_validate(confirmation.plan)
    before, after = plan.control[0], plan.cells[0]
    if _hashes(before.model.files.values()) == _hashes(after.model.files.values()):
        return "The code"
    if _hashes(_code(before)) == _hashes(_code(after)):
        return "The model file"
    return "The model file and the code"


def _code(cell: Cell) -> list[FileEntry]:
    return [*cell.program.values(), *cell.programs.values(), *cell.model.libraries]


def _hashes(entries: Iterable[FileEntry]) -> set[str]:
    return {sha256 for entry in entries for sha256 in entry.contents.values()}


def _allows(comparison: Comparison, before: float, after: float) -> bool:
    """Whether the interval leaves room for the change that history saw."""
    low, high = comparison.low, comparison.high
    return low is None or high is None or before <= 0 or low <= after / before - 1 <= high


def _operators(comparison: Comparison) -> str:
    changed = comparison.operators.responsible[:3] if comparison.operators else []
    named = ", ".join(
        f"{one.name} ({'+' * (one.added > 0)}{format_quantity(one.added, 'us')})" for one in changed
    )
    return f" Operators: {named}." if named else ""


def _cell(job: Job, series: Series) -> Cell:
    """The cell that gave the series, judged by the series' metric alone."""
    cells = [
        cell
        for cell in Plan.model_validate(job.plan).cells
        if f"{series.identifier}/".startswith(f"{cell.test.identifier}/")
        and cell.params.items() <= series.params.items()
    ]
    if not cells:
        raise UserError(f'Job {job.pk} has no test "{series.identifier}".')
    cell = max(cells, key=lambda cell: len(cell.test.identifier))
    judged: dict[str, object] = {"primary_metric": series.metric, "budget": {}}
    if series.better:
        # The job may be older than the declaration.
        judged["metrics"] = {series.metric: Metric.model_validate({"better": series.better})}
    return cell.model_copy(update={"test": cell.test.model_copy(update=judged)})


def _conclude(alert: Alert, cause: Alert.Cause, detail: str) -> None:
    alert.cause, alert.detail = cause, detail
    if cause in (Alert.Cause.CODE, Alert.Cause.DEVICE):
        # Whoever acknowledged it meanwhile saw only a suspicion.
        alert.acknowledged_at, alert.acknowledged_by = None, ""
    if cause == Alert.Cause.DISMISSED:
        alert.save()
    else:
        alerts.announce(alert)
