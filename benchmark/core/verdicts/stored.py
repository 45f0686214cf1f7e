"""Compares results that were measured apart: two stored runs, or two devices."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from statistics import median

from benchmark.core.metrics import less_is_better
from benchmark.core.result import Result
from benchmark.core.verdicts.comparison import Comparison
from benchmark.core.verdicts.judge import Rule, judge_unpaired
from benchmark.core.verdicts.looks import ERROR_RATE
from benchmark.core.verdicts.subjects import named, usual_primaries

# The exact interval's cost grows with the cube of this. A longer run is thinned evenly.
MOST_LAUNCHES = 100


def compare_results(
    control: Sequence[Result], treatment: Sequence[Result], *, margin: float = 0.02, metric: str = "", family: int = 1
) -> list[Comparison]:
    """One comparison for each thing that both sides measured in one unit, the primary metrics first.

    Each side is of one kind of device. Where each holds one test, their names need not agree. The error rate is
    shared among the primary metrics, and among `family` such calls.
    """
    by_name = any(len({result.key[:2] for result in side}) > 1 for side in (control, treatment))
    before, after = _by_subject(control, by_name), _by_subject(treatment, by_name)
    shared = [(before[key], results) for key, results in after.items() if key in before]
    tests: dict[tuple[str, ...], list[Result]] = {}
    for _, (subject, *_) in shared:
        tests.setdefault(subject.key[:3], []).append(subject)
    primaries = {s.key for test in tests.values() for s in (named(metric, test) if metric else usual_primaries(test))}
    error = ERROR_RATE / family / max(len(primaries), 1)
    comparisons = []
    for old, new in shared:
        subject = new[0]
        rule = Rule(margin, less_is_better(subject.metric, subject.unit))
        comparisons.append(
            Comparison(
                **subject.subject_fields(),
                **dict(judge_unpaired(_thinned(old), _thinned(new), error, rule)),
                device=" → ".join(dict.fromkeys([old[0].device, subject.device])),
                primary=subject.key in primaries,
                interleaved=False,
            )
        )
    return sorted(comparisons, key=lambda comparison: not comparison.primary)


def launch_medians(result: Result) -> list[float]:
    """One number for each launch: iterations of one launch are too alike to count as evidence apart."""
    if result.values and result.launches:
        ends = pairwise(accumulate(result.launches, initial=0))
        return [median(result.values[start:end]) for start, end in ends if end > start]
    return [] if result.typical is None else [result.typical]


def _by_subject(results: Sequence[Result], by_name: bool) -> dict[tuple[str, ...], list[Result]]:
    groups: dict[tuple[str, ...], list[Result]] = {}
    for result in results:
        if result.typical is not None:
            groups.setdefault((*result.key[0 if by_name else 2 :], result.unit), []).append(result)
    return {key: _of_newest_job(group) for key, group in groups.items()}


def _of_newest_job(results: list[Result]) -> list[Result]:
    """An identifier gets a second job for a test only with another build or other settings, which must not pool."""
    newest = max(result.job or 0 for result in results)
    return [result for result in results if (result.job or 0) == newest]


def _thinned(results: Sequence[Result]) -> list[float]:
    medians = [value for result in results for value in launch_medians(result)]
    return medians[:: math.ceil(len(medians) / MOST_LAUNCHES)]
