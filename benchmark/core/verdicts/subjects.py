"""Finds the results that a spec means by a metric's name."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TypeVar

from benchmark.core.errors import did_you_mean
from benchmark.core.results.measurement import NET, Subject
from benchmark.core.results.metrics import PHASE_DETAILS, WARM_UPS, metric_name
from benchmark.core.results.sustained import made_by_sustained_run
from benchmark.core.results.tokens import GENERATE_TIME, PREFILL, RATES, Lengths

S = TypeVar("S", bound=Subject)

# Measured beside almost anything, so they do not say what a test is about.
INCIDENTAL = ("peak_memory", "load_time", *WARM_UPS, *PHASE_DETAILS)


def named(name: str, subjects: Sequence[S]) -> list[S]:
    """`latency` is the whole model's. `conv1 latency` is that of an operator, or of a type."""
    metric = metric_name(name)
    whole = [subject for subject in _whole_model(subjects) if subject.metric == metric]
    if whole:
        # A part of a model, such as one output, is meant only where the model has no such metric.
        return [subject for subject in whole if subject.type == NET] or whole
    operator, _, metric = name.rpartition(" ")
    wanted = (operator, metric_name(metric))
    return [subject for subject in subjects if (subject.type, subject.metric) == wanted]


def usual_primaries(subjects: Sequence[S]) -> list[S]:
    """What gates a comparison whose spec does not say. It goes by names alone, never by values."""
    rates = []
    for name in RATES:
        rates += named(name, subjects)
    latencies = named("latency", subjects)
    # The latency of a test such as pp512 says the same as its rate.
    by_rate = {rate.key.test for rate in rates if Lengths.of(rate.identifier).params}
    latencies = [latency for latency in latencies if latency.key.test not in by_rate]

    if by_rate or named(PREFILL, rates):
        return latencies + rates
    if latencies or rates:
        return latencies or rates

    metrics = {subject.metric for subject in _whole_model(subjects)}
    own_metrics = metrics.difference(INCIDENTAL, made_by_sustained_run(metrics)) or metrics
    if len(own_metrics) != 1:
        return []
    return named(own_metrics.pop(), subjects)


def without_whole_launches(primaries: Sequence[S]) -> list[S]:
    """A launch with the benchmarks TEST/a and TEST/b has its peak memory under TEST alone."""
    launches: set[str] = set()
    for primary in primaries:
        launches.update(str(parent) for parent in PurePosixPath(primary.identifier).parents)
    kept = []
    for primary in primaries:
        is_of_launch = primary.metric in (*INCIDENTAL, GENERATE_TIME)
        if not (is_of_launch and primary.identifier in launches):
            kept.append(primary)
    return kept


def title(subject: Subject) -> str:
    """The name by which `named` finds it."""
    if subject.type == NET:
        return subject.metric
    return f"{subject.type} {subject.metric}"


def alternatives(name: str, subjects: Sequence[Subject]) -> str:
    """A sentence to append to an error about a name that found nothing."""
    suggestion = did_you_mean(name, [title(subject) for subject in subjects])
    if suggestion:
        return suggestion
    titles = list(dict.fromkeys(title(subject) for subject in _whole_model(subjects)))
    if not titles:
        return " It reports no number for the whole model."
    return f" It reports {', '.join(titles[:20])}."


def _whole_model(subjects: Sequence[S]) -> list[S]:
    return [subject for subject in subjects if subject.scope == "net"]
