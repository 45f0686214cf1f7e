"""Turns the launches of a comparison's two sides into its comparisons."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median

from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Measurement, Subject, pool
from benchmark.core.results.metrics import required_direction
from benchmark.core.results.result import Side
from benchmark.core.spec.cell import Cell
from benchmark.core.verdicts.comparison import Comparison, OperatorFindings, Pair
from benchmark.core.verdicts.launches import mean_change, mean_value, summary_value, typical_change
from benchmark.core.verdicts.operators import Operator, Profile, judge_operators
from benchmark.core.verdicts.rules import Margins, has_direction, rule_for
from benchmark.core.verdicts.subjects import alternatives, named, title, usual_primaries
from benchmark.core.verdicts.views import judge_samples, judge_views

Key = tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    """What one launch found of one thing, and the median of its iterations."""

    subject: Measurement
    value: float

    @property
    def mean(self) -> float:
        found = self.subject
        value = mean_value(found.values) if found.values else summary_value(found.statistics())
        return self.value if value is None else value


Readings = Mapping[Key, Reading]


@dataclass(frozen=True)
class LaunchedPair:
    control: Readings
    treatment: Readings
    first: Side
    # If the launches took turns, how many of each one's iterations count.
    iterations: int = 0

    def side_by_side(self, key: Key) -> tuple[list[float], list[float]] | None:
        """Both sides' samples, if there is one for each iteration of their turns."""
        before, after = self.control[key].subject.values, self.treatment[key].subject.values
        return (before, after) if 0 < self.iterations == len(before) == len(after) else None

    def typical(self, key: Key) -> Pair:
        iterations = self.side_by_side(key)
        change = typical_change(*iterations) if iterations else None
        control, treatment = self.control[key].value, self.treatment[key].value
        return Pair(control=control, treatment=treatment, first=self.first, change=change)

    def means(self, key: Key) -> Pair:
        iterations = self.side_by_side(key)
        change = mean_change(*iterations) if iterations else None
        control, treatment = self.control[key].mean, self.treatment[key].mean
        return Pair(control=control, treatment=treatment, first=self.first, change=change)


def read_launch(cell: Cell, measurements: Iterable[Measurement]) -> Readings:
    """Keyed without what the cell itself names, so that two models or two settings have the
    same keys.
    """
    readings: dict[Key, Reading] = {}
    for found in pool(measurements):
        value = median(found.values) if found.values else found.statistics().typical
        if value is None:
            continue
        own_params = sorted(item for item in found.params.items() if item[0] not in cell.params)
        part = found.identifier.removeprefix(cell.test.identifier)
        key = (part, repr(own_params), found.scope, found.type, found.op_type, found.metric)
        readings[key] = Reading(found, value)
    return readings


def primary_keys(cell: Cell, launch: Readings) -> list[Key]:
    """Several where the program's output holds several benchmarks, as llama-bench's does."""
    subjects, name = [reading.subject for reading in launch.values()], cell.test.primary_metric
    chosen = named(name, subjects) if name else usual_primaries(subjects)
    if not chosen:
        raise UserError(
            f"A launch reports no {name or 'latency'} to compare.{alternatives(name, subjects)} "
            'Name the metric with --metric, or as "primary_metric" in the test.'
        )
    for subject in chosen:
        required_direction(subject.metric, subject.unit, subject.better)
    keys = {subject.key for subject in chosen}
    return [key for key, reading in launch.items() if reading.subject.key in keys]


def require(keys: Sequence[Key], first: LaunchedPair, pair: LaunchedPair) -> None:
    """Refuse a pair that lacks a primary metric.

    Dropping it could hide a side that fails only when it is slow.
    """
    for key in keys:
        wanted = first.treatment[key].subject
        for side, launch in (("control", pair.control), ("treatment", pair.treatment)):
            if key not in launch:
                raise UserError(
                    f"A launch of the {side} did not report {title(wanted)}, which "
                    "is being compared."
                )
            if (unit := launch[key].subject.unit) != wanted.unit:
                raise UserError(
                    f'The {side} reports {title(wanted)} in "{unit}", not in "{wanted.unit}".'
                )


def judge_primary(
    key: Key, pairs: Sequence[LaunchedPair], error: float, margins: Margins
) -> Comparison:
    subject = pairs[0].treatment[key].subject
    typical = [pair.typical(key) for pair in pairs]
    means = [pair.means(key) for pair in pairs]
    judgement, samples = judge_views(
        typical, means, error, rule_for(subject, margins, is_primary=True)
    )
    return Comparison(
        **subject.subject_fields(), **dict(judgement), primary=True, samples=list(samples)
    )


def judge_others(
    primaries: Sequence[Key], pairs: Sequence[LaunchedPair], error: float, margins: Margins
) -> list[Comparison]:
    """Each other metric of the whole model, from the pairs in which both sides reported it."""
    comparisons = []
    for key, subject in _whole_model(pairs).items():
        if key in primaries or not has_direction(subject):
            continue
        if samples := _samples(key, subject, pairs):
            judgement = judge_samples(samples, error, rule_for(subject, margins, is_primary=False))
            comparisons.append(Comparison(**subject.subject_fields(), **dict(judgement)))
    return comparisons


def undirected(pairs: Sequence[LaunchedPair]) -> list[str]:
    """The metrics that get no verdict, since nobody has said whether more of them is better."""
    names = (
        subject.metric for subject in _whole_model(pairs).values() if not has_direction(subject)
    )
    return list(dict.fromkeys(names))


def judge_operators_of(
    primary: Key, pairs: Sequence[LaunchedPair], seed: int
) -> OperatorFindings | None:
    """The operators' latencies in the same benchmark as a primary metric."""
    control, treatment = zip(*(_profiles(pair, primary) for pair in pairs), strict=True)
    if not (any(control) and any(treatment)):
        return None
    return judge_operators(control, treatment, seed)


def _profiles(pair: LaunchedPair, primary: Key) -> tuple[Profile, Profile]:
    control, treatment = (
        _operator_times(launch, primary) for launch in (pair.control, pair.treatment)
    )
    for key in control.keys() & treatment.keys():
        if iterations := pair.side_by_side(key):
            # The difference between neighbours is much steadier than that between two medians.
            added = median(after - before for before, after in zip(*iterations, strict=True))
            control[key] = median(iterations[0])
            treatment[key] = max(control[key] + added, 0)
    return _by_operator(control, pair.control), _by_operator(treatment, pair.treatment)


def _operator_times(launch: Readings, primary: Key) -> dict[Key, float]:
    times = {}
    for key, reading in launch.items():
        subject = reading.subject
        is_time = (subject.metric, subject.unit) == ("latency", "us")
        if key[:2] == primary[:2] and subject.scope != "net" and is_time:
            times[key] = reading.value
    return times


def _by_operator(times: Mapping[Key, float], launch: Readings) -> Profile:
    profile = {}
    for key, time in times.items():
        subject = launch[key].subject
        profile[Operator(subject.type, subject.op_type, subject.scope == "op_type")] = time
    return profile


def _whole_model(pairs: Sequence[LaunchedPair]) -> dict[Key, Subject]:
    subjects: dict[Key, Subject] = {}
    for pair in pairs:
        for key, reading in pair.treatment.items():
            if reading.subject.scope == "net":
                subjects[key] = reading.subject
    return subjects


def _samples(key: Key, subject: Subject, pairs: Sequence[LaunchedPair]) -> list[Pair]:
    def has_it(launch: Readings) -> bool:
        return key in launch and launch[key].subject.unit == subject.unit

    return [pair.typical(key) for pair in pairs if has_it(pair.control) and has_it(pair.treatment)]
