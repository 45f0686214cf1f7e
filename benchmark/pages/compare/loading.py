"""Finds the two sides of a comparison: a job's A/B, two stored runs, or two devices."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated

from django.db.models import OuterRef, Q, QuerySet, Subquery
from pydantic import BeforeValidator, Field

from benchmark import models
from benchmark.core.errors import UserError
from benchmark.core.fields import Count, Message, Name
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.results.result import Result, Side
from benchmark.core.verdicts import matching
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.matching import StoredTest, match_tests
from benchmark.core.verdicts.rules import Margins
from benchmark.core.verdicts.stored import Judged, judge_stored, launch_values
from benchmark.exceptions import NotFound
from benchmark.jobs import listing
from benchmark.pages.results.batches import by_id, in_scope
from benchmark.results import query

MOST_RESULTS = 2000


def _read_settings(text: str) -> dict[str, str]:
    """As in `threads=1 batch=8`."""
    words = shlex.split(text)
    if not all("=" in word[1:] for word in words):
        raise ValueError("should be written as KEY=VALUE, with spaces between several")
    return dict(word.split("=", 1) for word in words)


Settings = Annotated[dict[Name, Name], BeforeValidator(_read_settings)]


class Asked(Message):
    """The page's address. A device is a kind or a hash; with no submission, a side is its device's newest results."""

    job: Count | None = None
    control: Name = ""
    control_device: Name = ""
    treatment: Name = ""
    treatment_device: Name = ""
    control_set: Settings = Field(default_factory=dict)
    treatment_set: Settings = Field(default_factory=dict)
    margin: Annotated[float | None, BeforeValidator(lambda text: text.removesuffix("%"))] = Field(
        None, gt=0, lt=1000
    )
    metric: Name = ""
    row: int | None = Field(None, ge=1, description="Which of the verdicts is shown in full")

    @property
    def names(self) -> int:
        """How many submissions and devices are named. A link may give one, for the form to ask for the rest."""
        return sum(
            map(bool, [self.control, self.control_device, self.treatment, self.treatment_device])
        )


@dataclass(frozen=True)
class Sides:
    judged: list[Judged]
    job: models.Job | None = None
    # The kinds that both runs have, where there are several and one at a time is shown.
    kinds: list[str] = field(default_factory=list)
    # The tests that only one side has.
    unmatched: list[tuple[Side, StoredTest]] = field(default_factory=list)

    @property
    def comparisons(self) -> list[Comparison]:
        return [judged.comparison for judged in self.judged]

    def behind(self, comparison: Comparison) -> tuple[list[Result], list[Result]]:
        """The results of the control and of the treatment from which a verdict came."""
        if self.job:
            return _stored_by(self.job, comparison)
        judged = next(judged for judged in self.judged if judged.comparison is comparison)
        return judged.control, judged.treatment


def of_job(number: int) -> Sides:
    job = listing.find_job(number)
    comparisons = Outcome.model_validate(job.outcome).comparisons if job.outcome else []
    if not any(comparison.primary for comparison in comparisons):
        state = "compared nothing" if job.is_final else "has no verdict yet: it has not ended"
        raise NotFound(
            f"Job {number} {state}. `ailab compare` makes a job that compares two builds."
        )
    return Sides([Judged(comparison, [], []) for comparison in comparisons], job)


def of_stored(asked: Asked) -> Sides:
    # One submission on two devices need be named only once.
    named = (asked.control or asked.treatment, asked.treatment or asked.control)
    devices = (asked.control_device, asked.treatment_device)
    are_apart = (
        all(devices) and devices[0] != devices[1]
    ) or asked.control_set != asked.treatment_set
    if named[0] == named[1] and not are_apart:
        raise UserError("Choose two submissions, or two devices.")
    before, after = (
        _stored(*side) if side[0] else _newest(side[1]) for side in zip(named, devices, strict=True)
    )
    kinds = [sorted({result.device for result in side}) for side in (before, after)]
    shared = [kind for kind in kinds[0] if kind in kinds[1]]
    if any(len(of_side) > 1 for of_side in kinds):
        if not shared:
            listed = "; ".join(", ".join(of_side[:10]) for of_side in kinds)
            raise UserError(
                f"The runs share no kind of device ({listed}). Choose a device for each side."
            )
        before, after = (
            [result for result in side if result.device == shared[0]] for side in (before, after)
        )
    if named[0] != named[1] and devices[0] == devices[1] != "":
        shared = _shared_kinds(*named) if devices[0] in shared else shared
    family = max(len(shared), 1)
    matched = match_tests(before, after, matching.Asked(asked.control_set, asked.treatment_set))
    found = judge_stored(matched, Margins.of(asked.margin), asked.metric, family)
    return Sides(found, kinds=shared if family > 1 else [], unmatched=matched.unmatched)


def _stored_by(job: models.Job, comparison: Comparison) -> tuple[list[Result], list[Result]]:
    rows = models.Result.objects.filter(batch__in=list(job.batches.values_list("pk", flat=True)))
    rows = rows.filter(series__type=comparison.type, series__metric=comparison.metric)
    results = sorted(by_id(list(rows.values_list("pk", flat=True))).values(), key=_id)
    # A comparison has only the parameters that its sides share.
    candidates = [
        result
        for result in results
        if (result.side, result.identifier) == ("treatment", comparison.identifier)
        and comparison.params.items() <= result.params.items()
    ]
    if not candidates:
        return [], []
    treatment = min(candidates, key=lambda result: len(result.params))
    # The sides' tests and models may differ in name, but each cell stored one batch of each in turn.
    earlier = [
        result for result in results if result.side == "control" and _id(result) < _id(treatment)
    ]
    own = [result for result in earlier if result.time == earlier[-1].time]
    alike = [result for result in own if comparison.params.items() <= result.params.items()] or own
    namesakes = [result for result in alike if result.identifier == treatment.identifier]
    return (namesakes or alike)[-1:], [treatment]


def _rows(identifier: str) -> QuerySet[models.Result]:
    """A run that was itself a comparison stands for its treatment."""
    batches = models.Batch.objects.filter(user_identifier=identifier).exclude(side="control")
    return in_scope(models.Result.objects.filter(batch__in=batches), "net")


def _stored(identifier: str, device: str) -> list[Result]:
    rows = _rows(identifier)
    if device:
        rows = rows.filter(Q(series__device=device) | Q(series__device_hash=device))
    ids = list(rows.values_list("pk", flat=True)[: MOST_RESULTS + 1])
    if len(ids) > MOST_RESULTS:
        raise UserError(
            f'"{identifier}" has more than {MOST_RESULTS:,} results. Choose a device, or use `ailab compare --stored`.'
        )
    if not ids:
        raise UserError(
            f'No results are stored under "{identifier:.200}"{device and f" on {device:.200}"}.'
        )
    return _loaded(ids)


def _newest(device: str) -> list[Result]:
    """The last result of each thing that a device has measured."""
    series = models.Series.objects.filter(Q(device=device) | Q(device_hash=device), scope="net")
    last = (
        models.Result.objects.filter(series=OuterRef("pk"))
        .exclude(batch__side="control")
        .order_by("-pk")
    )
    found = (
        series.annotate(last=Subquery(last.values("pk")[:1])).exclude(last=None).order_by("-last")
    )
    if not (ids := list(found.values_list("last", flat=True)[:MOST_RESULTS])):
        raise UserError(f'No results are stored for the device "{device:.200}".')
    return list({result.key: result for result in _loaded(ids)}.values())


def _shared_kinds(control: str, treatment: str) -> list[str]:
    before, after = (
        set(_rows(name).values_list("series__device", flat=True)) for name in (control, treatment)
    )
    return sorted(before & after)


def _loaded(ids: Sequence[int]) -> list[Result]:
    """Oldest first. A verdict needs only one number for each launch, so the samples are not kept."""
    return [_by_launch(result) for part in query.in_parts(sorted(ids)) for result in part]


def _by_launch(result: Result) -> Result:
    values = launch_values(result)
    return result.model_copy(update={"values": values, "launches": [1] * len(values)})


def _id(result: Result) -> int:
    return result.id or 0
