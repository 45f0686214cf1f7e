"""Compares results that were measured apart: two stored runs, or two devices.

The command and the page both call `compare_runs`, so they cannot disagree.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from benchmark.core.errors import UserError
from benchmark.core.results.keys import QuantityKey, SubjectKey
from benchmark.core.results.result import Result, Side
from benchmark.core.verdicts.builds import Build, own_settings
from benchmark.core.verdicts.comparison import Comparison, with_lost_accuracy
from benchmark.core.verdicts.intervals import judge_unpaired
from benchmark.core.verdicts.iterations import launch_value, summary_value
from benchmark.core.verdicts.matching import SideSettings, StoredTest, match_tests
from benchmark.core.verdicts.rules import Margins, has_direction, rule_for
from benchmark.core.verdicts.stopping import ERROR_RATE
from benchmark.core.verdicts.subjects import (
    alternatives,
    named,
    usual_primaries,
    without_whole_launches,
)

# The exact interval's cost grows with the cube of this. A longer run is thinned evenly.
MOST_LAUNCHES = 100


class NoSharedDevice(UserError):
    """The caller adds how its users choose devices."""


@dataclass(frozen=True)
class Judged:
    """A comparison, and the results from which it came."""

    comparison: Comparison
    control: list[Result]
    treatment: list[Result]


@dataclass(frozen=True)
class StoredComparison:
    # One for each thing that both sides measured in one unit, the primary metrics first.
    judged: list[Judged]
    # The kinds of device that both runs have, sorted.
    shared_kinds: list[str]
    # The kinds of device and the tests that only one side has, by name.
    unmatched_kinds: list[tuple[Side, str]]
    unmatched_tests: list[tuple[Side, str]]


@dataclass(frozen=True)
class _SharedSubject:
    """Both sides' results for one thing in one unit, oldest first."""

    control: list[Result]
    treatment: list[Result]

    @property
    def subject(self) -> Result:
        return self.treatment[-1]


def compare_runs(
    control: Sequence[Result],
    treatment: Sequence[Result],
    settings: SideSettings,
    *,
    margin: float | None = None,
    metric: str = "",
    first_kind_only: bool = False,
    kinds_in_all: int = 1,
) -> StoredComparison:
    """Each kind of device with itself; or, where each run was on one kind, that with the other.

    `margin` is in percent. The kinds share the error rate. A caller that shows one kind at a time
    gets the same verdicts as one that shows them all, if it either asks for the `first_kind_only`,
    or passes one kind's results and says how many `kinds_in_all` the runs share.
    """
    before = _by_kind(control)
    after = _by_kind(treatment)
    shared_kinds = [kind for kind in after if kind in before]
    unmatched_kinds: list[tuple[Side, str]] = []
    if len(before) == len(after) == 1:
        kind_pairs = list(zip(before, after, strict=True))
    elif shared_kinds:
        judged_kinds = [min(shared_kinds)] if first_kind_only else shared_kinds
        kind_pairs = [(kind, kind) for kind in judged_kinds]
        unmatched_kinds += [("control", kind) for kind in before if kind not in after]
        unmatched_kinds += [("treatment", kind) for kind in after if kind not in before]
    else:
        raise NoSharedDevice(
            f"The runs share no kind of device ({_listed(before)}; {_listed(after)})."
        )

    error = ERROR_RATE / max(len(shared_kinds), kinds_in_all)
    judged = []
    unmatched_tests = []
    for control_kind, treatment_kind in kind_pairs:
        matching = match_tests(before[control_kind], after[treatment_kind], settings)
        judged += _judge_tests(matching.pairs, Margins.of(margin), metric, error)
        for side, test in matching.unmatched:
            unmatched_tests.append((side, test.label))
    judged.sort(key=lambda found: not found.comparison.primary)
    return StoredComparison(judged, sorted(shared_kinds), unmatched_kinds, unmatched_tests)


def compare_operators(
    control: Sequence[Result], treatment: Sequence[Result], margin: float
) -> list[Comparison]:
    """Each operator of one test that both sides timed. They share the error rate."""
    comparisons = []
    for shared in _shared_subjects(control, treatment):
        error = ERROR_RATE / len(treatment)
        comparisons.append(_compare_launches(shared, Margins(margin), error, is_primary=False))
    return comparisons


def used_launches(results: Sequence[Result]) -> list[float]:
    """The numbers that a verdict is reached from."""
    values = []
    for result in results:
        values += launch_values(result)
    step = math.ceil(len(values) / MOST_LAUNCHES) or 1
    return values[::step]


def launch_values(result: Result) -> list[float]:
    """One number for each launch, whose iterations are too alike to count as evidence apart."""
    if not result.values:
        value = summary_value(result)
        return [] if value is None else [value]
    sizes = result.launches or [len(result.values)]
    values = []
    for start, end in pairwise(accumulate(sizes, initial=0)):
        if end > start:
            values.append(launch_value(result.values[start:end]))
    return values


def _by_kind(results: Sequence[Result]) -> dict[str, list[Result]]:
    kinds: dict[str, list[Result]] = {}
    for result in results:
        # A run that was itself a comparison stands for its treatment.
        if result.side != "control":
            kinds.setdefault(result.device, []).append(result)
    return kinds


def _listed(kinds: Iterable[str]) -> str:
    return ", ".join(sorted(kinds)[:10])


def _judge_tests(
    pairs: list[tuple[StoredTest, StoredTest]], margins: Margins, metric: str, error: float
) -> list[Judged]:
    """The tests of one kind of device, whose primary metrics share the `error`."""
    shared_by_test = []
    for control, treatment in pairs:
        shared_by_test.append(_shared_subjects(control.results, treatment.results))
    primaries = _primaries(shared_by_test, metric)

    judged = []
    for (control, treatment), shared_subjects in zip(pairs, shared_by_test, strict=True):
        of_test = []
        for shared in shared_subjects:
            is_primary = shared.subject.key in primaries
            if is_primary or has_direction(shared.subject):
                comparison = _compare_launches(shared, margins, error / len(primaries), is_primary)
                of_test.append(Judged(comparison, shared.control, shared.treatment))
        judged += _with_builds_and_accuracy(of_test, control, treatment)
    return judged


def _primaries(shared_by_test: list[list[_SharedSubject]], metric: str) -> set[SubjectKey]:
    if not any(shared_by_test):
        raise UserError("The runs measured nothing in common: their metrics or units differ.")
    chosen: list[Result] = []
    for shared_subjects in shared_by_test:
        subjects = [shared.subject for shared in shared_subjects]
        chosen += named(metric, subjects) if metric else usual_primaries(subjects)
    if not metric:
        chosen = without_whole_launches(chosen)
    primaries = {subject.key for subject in chosen}
    if not primaries:
        hint = alternatives(metric, [shared.subject for shared in shared_by_test[0]])
        raise UserError(
            f"The runs share no {metric or 'latency'}.{hint} Name the metric to compare."
        )
    return primaries


def _shared_subjects(
    control: Sequence[Result], treatment: Sequence[Result]
) -> list[_SharedSubject]:
    """Of one test on each side."""
    before = _by_quantity(control)
    shared = []
    for key, results in _by_quantity(treatment).items():
        if key in before:
            shared.append(_SharedSubject(before[key], results))
    return shared


def _by_quantity(results: Sequence[Result]) -> dict[tuple[QuantityKey, str], list[Result]]:
    groups: dict[tuple[QuantityKey, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.key.quantity, result.unit), []).append(result)
    return groups


def _compare_launches(
    shared: _SharedSubject, margins: Margins, error: float, is_primary: bool
) -> Comparison:
    newest_control = shared.control[-1]
    # Either run may be the one whose spec declared the metric's direction.
    better = shared.subject.better or newest_control.better
    subject = shared.subject.model_copy(update={"better": better})
    rule = rule_for(subject, margins, is_primary)
    judgement = judge_unpaired(
        used_launches(shared.control), used_launches(shared.treatment), error, rule
    )
    device = subject.device
    if newest_control.device != device:
        device = f"{newest_control.device} → {device}"
    return Comparison(
        **subject.subject_fields(),
        **dict(judgement),
        device=device,
        primary=is_primary,
        interleaved=False,
    )


def _with_builds_and_accuracy(
    of_test: list[Judged], control: StoredTest, treatment: StoredTest
) -> list[Judged]:
    """A primary metric's verdict also names the builds, and says if the answers got worse."""
    comparisons = [judged.comparison for judged in of_test]
    builds = {
        "control_build": _build(control, treatment),
        "treatment_build": _build(treatment, control),
    }
    completed = []
    for judged in of_test:
        if judged.comparison.primary:
            comparison = with_lost_accuracy(judged.comparison, comparisons)
            judged = replace(judged, comparison=comparison.model_copy(update=builds))
        completed.append(judged)
    return completed


def _build(test: StoredTest, other: StoredTest) -> Build:
    settings = own_settings(test.params, other.params)
    return Build.from_conditions(test.lead.conditions, test.lead.commit, settings)
