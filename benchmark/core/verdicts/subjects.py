"""Finds the results that a spec means by a metric's name."""

from collections.abc import Sequence
from typing import TypeVar

from benchmark.core.errors import did_you_mean
from benchmark.core.results.measurement import NET, Subject
from benchmark.core.results.metrics import WARM_UPS, metric_name

S = TypeVar("S", bound=Subject)

_USUAL_PRIMARIES = ("latency", "tokens_per_second")
# Measured beside almost anything, so they do not say what a test is about.
_INCIDENTAL = ("peak_memory", "load_time", *WARM_UPS)


def named(name: str, subjects: Sequence[S]) -> list[S]:
    """`"latency"` is the whole model's, and `"conv1 latency"` that of an operator or an operator type."""
    whole = [
        subject
        for subject in subjects
        if subject.scope == "net" and subject.metric == metric_name(name)
    ]
    type_, _, metric = name.rpartition(" ")
    return (
        [subject for subject in whole if subject.type == NET]
        or whole
        or [
            subject
            for subject in subjects
            if (subject.type, subject.metric) == (type_, metric_name(metric))
        ]
    )


def usual_primaries(subjects: Sequence[S]) -> list[S]:
    """What gates a comparison whose spec does not say. It goes by names alone, never by values."""
    metrics = {subject.metric for subject in subjects if subject.scope == "net"}
    own = metrics.difference(_INCIDENTAL) or metrics
    names = [*_USUAL_PRIMARIES, *(own if len(own) == 1 else ())]
    return next(filter(None, (named(name, subjects) for name in names)), [])


def title(subject: Subject) -> str:
    """The name by which `named` finds it."""
    return subject.metric if subject.type == NET else f"{subject.type} {subject.metric}"


def alternatives(name: str, subjects: Sequence[Subject]) -> str:
    """A sentence to append to an error about a name that found nothing."""
    whole = list(dict.fromkeys(title(subject) for subject in subjects if subject.scope == "net"))
    listed = (
        f" It reports {', '.join(whole[:20])}."
        if whole
        else " It reports no number for the whole model."
    )
    return did_you_mean(name, map(title, subjects)) or listed
