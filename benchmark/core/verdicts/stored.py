"""Compares results that were measured apart: two stored runs, or two devices."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from benchmark.core.errors import UserError
from benchmark.core.results.result import Result
from benchmark.core.verdicts.builds import Build, own_settings
from benchmark.core.verdicts.comparison import Comparison, with_lost_accuracy
from benchmark.core.verdicts.judge import judge_unpaired
from benchmark.core.verdicts.launches import launch_value, summary_value
from benchmark.core.verdicts.matching import Matching, StoredTest
from benchmark.core.verdicts.rules import Margins, has_direction, rule_for
from benchmark.core.verdicts.stopping import ERROR_RATE
from benchmark.core.verdicts.subjects import alternatives, named, usual_primaries

# The exact interval's cost grows with the cube of this. A longer run is thinned evenly.
MOST_LAUNCHES = 100


@dataclass(frozen=True)
class Judged:
    """A comparison, and the results from which it came."""

    comparison: Comparison
    control: list[Result]
    treatment: list[Result]


def judge_stored(
    matching: Matching, margins: Margins, metric: str = "", family: int = 1
) -> list[Judged]:
    """One comparison for each thing that both sides measured in one unit, the primaries first.

    The error rate is shared among the primary metrics, and among `family` such calls.
    """
    tests = [(pair, shared_subjects(pair[0].results, pair[1].results)) for pair in matching.pairs]
    subjects = [[after[-1] for _, after in shared] for _, shared in tests]
    if not any(subjects):
        raise UserError("The runs measured nothing in common: their metrics or units differ.")
    primaries = set()
    for of_test in subjects:
        chosen = named(metric, of_test) if metric else usual_primaries(of_test)
        primaries |= {subject.key for subject in chosen}
    if not primaries:
        hint = alternatives(metric, subjects[0])
        raise UserError(
            f"The runs share no {metric or 'latency'}.{hint} Name the metric to compare."
        )

    error = ERROR_RATE / family / len(primaries)
    found = []
    for pair, shared in tests:
        of_pair = []
        for before, after in shared:
            is_primary = after[-1].key in primaries
            if is_primary or has_direction(after[-1]):
                of_pair.append(
                    Judged(
                        compare_launches(before, after, margins, error, is_primary), before, after
                    )
                )
        for judged in of_pair:
            if judged.comparison.primary:
                comparison = with_lost_accuracy(
                    judged.comparison, (other.comparison for other in of_pair)
                )
                judged = replace(judged, comparison=comparison.model_copy(update=_builds(*pair)))
            found.append(judged)
    return sorted(found, key=lambda judged: not judged.comparison.primary)


def shared_subjects(
    control: Sequence[Result], treatment: Sequence[Result]
) -> list[tuple[list[Result], list[Result]]]:
    """Of one test on each side: the results of each thing that both measured in one unit."""
    before, after = _by_subject(control), _by_subject(treatment)
    return [(before[key], results) for key, results in after.items() if key in before]


def compare_launches(
    control: Sequence[Result],
    treatment: Sequence[Result],
    margins: Margins,
    error: float,
    is_primary: bool,
) -> Comparison:
    # Either run may be the one whose spec declared the metric's direction.
    subject = treatment[-1].model_copy(
        update={"better": treatment[-1].better or control[-1].better}
    )
    rule = rule_for(subject, margins, is_primary)
    judgement = judge_unpaired(used_launches(control), used_launches(treatment), error, rule)
    return Comparison(
        **subject.subject_fields(),
        **dict(judgement),
        device=" → ".join(dict.fromkeys([control[-1].device, subject.device])),
        primary=is_primary,
        interleaved=False,
    )


def used_launches(results: Sequence[Result]) -> list[float]:
    values = [value for result in results for value in launch_values(result)]
    return values[:: math.ceil(len(values) / MOST_LAUNCHES) or 1]


def launch_values(result: Result) -> list[float]:
    """One number for each launch: iterations of one launch are too alike to count as
    evidence apart.
    """
    if not result.values:
        value = summary_value(result)
        return [] if value is None else [value]
    ends = pairwise(accumulate(result.launches or [len(result.values)], initial=0))
    return [launch_value(result.values[start:end]) for start, end in ends if end > start]


def _by_subject(results: Sequence[Result]) -> dict[tuple[str, ...], list[Result]]:
    groups: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        groups.setdefault((*result.key.quantity, result.unit), []).append(result)
    return groups


def _builds(control: StoredTest, treatment: StoredTest) -> dict[str, Build]:
    builds = {}
    for side, test, other in (("control", control, treatment), ("treatment", treatment, control)):
        settings = own_settings(test.params, other.params)
        builds[f"{side}_build"] = Build.from_conditions(
            test.lead.conditions, test.lead.commit, settings
        )
    return builds
