"""Loads the verdicts of a job's A/B, or the stored results of two runs or devices to judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import OuterRef, Q, QuerySet, Subquery

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.results.result import Result, Side
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.matching import SideSettings
from benchmark.core.verdicts.stored import Judged, NoSharedDevice, compare_runs, launch_values
from benchmark.exceptions import NotFound
from benchmark.pages.compare.form import CompareForm
from benchmark.pages.jobs.finding import find_job
from benchmark.pages.results.batches import in_scope
from benchmark.results import query
from benchmark.results.query.devices import kinds_named

MOST_RESULTS = 2000


@dataclass(frozen=True)
class Verdicts:
    primaries: list[Judged]
    # The metrics that do not gate.
    others: list[Judged]
    job: models.Job | None = None
    # The kinds that both runs have, where there are several and one at a time is shown.
    kinds: list[str] = field(default_factory=list)
    # The names of the tests that only one side has.
    unmatched: list[tuple[Side, str]] = field(default_factory=list)

    def with_results(self, row: int) -> Judged:
        """A primary verdict, counted from 1. Of a job's, only this one's results are loaded."""
        judged = self.primaries[row - 1]
        if self.job:
            return _with_results_of_job(self.job, judged.comparison)
        return judged


def load_verdicts(form: CompareForm) -> Verdicts:
    if form.job is None:
        return _of_stored_runs(form)
    return _of_job(form.job)


def _split(verdicts: Sequence[Judged]) -> tuple[list[Judged], list[Judged]]:
    primaries = []
    others = []
    for judged in verdicts:
        if judged.comparison.primary:
            primaries.append(judged)
        else:
            others.append(judged)
    return primaries, others


def _of_job(number: int) -> Verdicts:
    job = find_job(number)
    comparisons = []
    if job.outcome:
        comparisons = Outcome.model_validate(job.outcome).comparisons
    primaries, others = _split([Judged(comparison, [], []) for comparison in comparisons])
    if not primaries:
        state = "compared nothing" if job.is_final else "has no verdict yet: it has not ended"
        raise NotFound(
            f"Job {number} {state}. `ailab compare` makes a job that compares two builds."
        )
    return Verdicts(primaries, others, job)


def _with_results_of_job(job: models.Job, comparison: Comparison) -> Judged:
    """A job's verdict does not name its results, so they are found by their names and order."""
    batch_ids = list(job.batches.values_list("pk", flat=True))
    rows = models.Result.objects.filter(
        batch__in=batch_ids, series__type=comparison.type, series__metric=comparison.metric
    )
    # Sorted here, so that the database has no reason to walk all results in order.
    results = sorted(query.load(rows, with_values=False), key=lambda result: result.id or 0)

    candidates = []
    for result in results:
        is_namesake = result.side == "treatment" and result.identifier == comparison.identifier
        if is_namesake and _has_params_of(comparison, result):
            candidates.append(result)
    if not candidates:
        return Judged(comparison, [], [])
    treatment = min(candidates, key=lambda result: len(result.params))

    # The sides' tests and models may differ in name, but each cell stored one batch of each in
    # turn. So the control is in the last control batch before the treatment.
    before = results[: results.index(treatment)]
    controls = [result for result in before if result.side == "control"]
    last_batch = [result for result in controls if result.time == controls[-1].time]
    alike = [result for result in last_batch if _has_params_of(comparison, result)] or last_batch
    namesakes = [result for result in alike if result.identifier == treatment.identifier] or alike
    return Judged(comparison, namesakes[-1:], [treatment])


def _has_params_of(comparison: Comparison, result: Result) -> bool:
    """A comparison has only the parameters that its sides share, so a result may have more."""
    return comparison.params.items() <= result.params.items()


def _of_stored_runs(form: CompareForm) -> Verdicts:
    # One submission on two devices need be named only once.
    control_run = form.control or form.treatment
    treatment_run = form.treatment or form.control
    if control_run == treatment_run and not _differ_within_a_run(form):
        raise UserError("Choose two submissions, or two devices.")
    control = _load_side(control_run, form.control_device)
    treatment = _load_side(treatment_run, form.treatment_device)

    # On the tab of one kind, only its results are loaded. The other kinds still share the error.
    kinds = []
    if control_run != treatment_run and _names_one_kind(form, control + treatment):
        kinds = sorted(_kinds_of(control_run) & _kinds_of(treatment_run))
    try:
        stored = compare_runs(
            control,
            treatment,
            SideSettings(form.control_set, form.treatment_set),
            margin=form.margin,
            metric=form.metric,
            first_kind_only=True,
            kinds_in_all=len(kinds) or 1,
        )
    except NoSharedDevice as error:
        raise UserError(f"{error} Choose a device for each side.") from None

    kinds = kinds or stored.shared_kinds
    if len(kinds) == 1:
        kinds = []
    primaries, others = _split(stored.judged)
    return Verdicts(primaries, others, kinds=kinds, unmatched=stored.unmatched_tests)


def _differ_within_a_run(form: CompareForm) -> bool:
    if form.control_set != form.treatment_set:
        return True
    devices = {form.control_device, form.treatment_device}
    return len(devices) == 2 and "" not in devices


def _names_one_kind(form: CompareForm, results: Sequence[Result]) -> bool:
    """Whether both sides name the same device, and by its kind rather than by its hash."""
    device = form.control_device
    if not device or device != form.treatment_device:
        return False
    return any(result.device == device for result in results)


def _load_side(identifier: str, device: str) -> list[Result]:
    """Oldest first. A verdict needs only one number for each launch, so no samples are kept."""
    ids = _ids_of_run(identifier, device) if identifier else _newest_ids(device)
    results = []
    for part in query.in_parts(ids):
        for result in part:
            values = launch_values(result)
            update = {"values": values, "launches": [1] * len(values)}
            results.append(result.model_copy(update=update))
    if identifier:
        return results
    # Several series may measure one thing, as on two devices of a kind. The newest stands for it.
    newest = {result.key: result for result in results}
    return list(newest.values())


def _rows_of_run(identifier: str) -> QuerySet[models.Result]:
    """A run that was itself a comparison stands for its treatment."""
    batches = models.Batch.objects.filter(user_identifier=identifier, hidden=False)
    batches = batches.exclude(side="control")
    return in_scope(models.Result.objects.filter(batch__in=batches), "net")


def _kinds_of(identifier: str) -> set[str]:
    return set(_rows_of_run(identifier).values_list("series__device", flat=True))


def _ids_of_run(identifier: str, device: str) -> list[int]:
    rows = _rows_of_run(identifier)
    where = ""
    if device:
        rows = rows.filter(
            Q(series__device__in=kinds_named([device])) | Q(series__device_hash=device)
        )
        where = f" on {device:.200}"
    found = list(rows.values_list("time", "pk")[: MOST_RESULTS + 1])
    ids = [pk for _, pk in sorted(found)]
    if len(ids) > MOST_RESULTS:
        raise UserError(
            f'"{identifier}" has more than {MOST_RESULTS:,} results. '
            "Choose a device, or use `ailab compare --stored`."
        )
    if not ids:
        raise UserError(f'No results are stored under "{identifier:.200}"{where}.')
    return ids


def _newest_ids(device: str) -> list[int]:
    """The last measured result of each series of a device, oldest first."""
    on_device = Q(device__in=kinds_named([device])) | Q(device_hash=device)
    series = models.Series.objects.filter(on_device, scope="net")
    results = models.Result.objects.filter(series=OuterRef("pk"), hidden=False)
    results = results.exclude(side="control")
    last = Subquery(results.order_by("-time", "-pk").values("pk")[:1])
    latest = models.Result.objects.filter(pk__in=series.values(last=last))
    newest_first = latest.order_by("-time", "-pk").values_list("pk", flat=True)
    ids = list(newest_first[:MOST_RESULTS])[::-1]
    if not ids:
        raise UserError(f'No results are stored for the device "{device:.200}".')
    return ids
