"""Judges a comparison's pairs of launches: its primary metrics, the others, and the operators."""

from collections.abc import Mapping, Sequence
from statistics import median

from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Subject
from benchmark.core.results.metrics import required_direction
from benchmark.core.spec.cell import Cell
from benchmark.core.verdicts.comparison import Comparison, OperatorFindings
from benchmark.core.verdicts.groups import Operator, Operators, Profile
from benchmark.core.verdicts.operators import judge_operators
from benchmark.core.verdicts.readings import Key, LaunchedPair, Readings
from benchmark.core.verdicts.rules import Margins, has_direction, rule_for
from benchmark.core.verdicts.subjects import alternatives, named, title, usual_primaries
from benchmark.core.verdicts.typical_and_mean import judge_samples, judge_typical_and_means


def primary_keys(cell: Cell, launch: Readings) -> list[Key]:
    """There are several where the program's output holds several benchmarks."""
    subjects = [reading.subject for reading in launch.values()]
    name = cell.test.primary_metric
    chosen = named(name, subjects) if name else usual_primaries(subjects)
    if not chosen:
        raise UserError(
            f"A launch reports no {name or 'latency'} to compare.{alternatives(name, subjects)} "
            'Name the metric with --metric, or as "primary_metric" in the test.'
        )
    for subject in chosen:
        required_direction(subject.metric, subject.unit, subject.better)
    chosen_keys = {subject.key for subject in chosen}
    return [key for key, reading in launch.items() if reading.subject.key in chosen_keys]


def require_primaries(keys: Sequence[Key], first: LaunchedPair, pair: LaunchedPair) -> None:
    """Dropping a pair that lacks one could hide a side that fails only when it is slow."""
    for key in keys:
        wanted = first.treatment[key].subject
        for side, launch in (("control", pair.control), ("treatment", pair.treatment)):
            if key not in launch:
                raise UserError(
                    f"A launch of the {side} did not report {title(wanted)}, which "
                    "is being compared."
                )
            unit = launch[key].subject.unit
            if unit != wanted.unit:
                raise UserError(
                    f'The {side} reports {title(wanted)} in "{unit}", not in "{wanted.unit}".'
                )


def judge_primary(
    key: Key, pairs: Sequence[LaunchedPair], error: float, margins: Margins
) -> Comparison:
    subject = pairs[0].treatment[key].subject
    rule = rule_for(subject, margins, is_primary=True)
    typical = [pair.typical(key) for pair in pairs]
    means = [pair.means(key) for pair in pairs]
    judgement, samples = judge_typical_and_means(typical, means, error, rule)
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
        samples = [pair.typical(key) for pair in pairs if _both_report(pair, key, subject.unit)]
        if samples:
            judgement = judge_samples(samples, error, rule_for(subject, margins, is_primary=False))
            comparisons.append(Comparison(**subject.subject_fields(), **dict(judgement)))
    return comparisons


def undirected_metrics(pairs: Sequence[LaunchedPair]) -> list[str]:
    """The metrics that get no verdict, since nobody has said whether more of them is better."""
    subjects = _whole_model(pairs).values()
    return [subject.metric for subject in subjects if not has_direction(subject)]


def judge_operators_of(
    primary: Key, pairs: Sequence[LaunchedPair], seed: int
) -> OperatorFindings | None:
    """The operators' latencies in the same benchmark as a primary metric."""
    controls = []
    treatments = []
    for pair in pairs:
        control, treatment = _profiles(pair, primary)
        controls.append(control)
        treatments.append(treatment)
    if not any(controls) or not any(treatments):
        return None
    facts = _facts(pairs[0].control, primary), _facts(pairs[0].treatment, primary)
    return judge_operators(controls, treatments, seed, facts)


def _profiles(pair: LaunchedPair, primary: Key) -> tuple[Profile, Profile]:
    control = _operator_times(pair.control, primary)
    treatment = _operator_times(pair.treatment, primary)
    for key in control.keys() & treatment.keys():
        samples = pair.side_by_side(key)
        if samples:
            # The difference between neighbours is much steadier than that between two medians.
            added = median(after - before for before, after in zip(*samples, strict=True))
            treatment[key] = max(control[key] + added, 0)
    return _by_operator(control), _by_operator(treatment)


def _operator_times(launch: Readings, primary: Key) -> dict[Key, float]:
    times = {}
    for key, reading in launch.items():
        is_time = key.metric == "latency" and reading.subject.unit == "us"
        if is_time and key.scope != "net" and key.shares_benchmark(primary):
            times[key] = reading.value
    return times


def _by_operator(times: Mapping[Key, float]) -> Profile:
    return {_operator(key): time for key, time in times.items()}


def _facts(launch: Readings, primary: Key) -> Operators:
    return {_operator(key): launch[key].subject.facts for key in _operator_times(launch, primary)}


def _operator(key: Key) -> Operator:
    if key.scope == "op_type":
        return Operator(key.type, key.op_type, "op_type")
    return Operator(key.type, key.op_type)


def _whole_model(pairs: Sequence[LaunchedPair]) -> dict[Key, Subject]:
    subjects: dict[Key, Subject] = {}
    for pair in pairs:
        for key, reading in pair.treatment.items():
            if key.scope == "net":
                subjects[key] = reading.subject
    return subjects


def _both_report(pair: LaunchedPair, key: Key, unit: str) -> bool:
    for launch in (pair.control, pair.treatment):
        if key not in launch or launch[key].subject.unit != unit:
            return False
    return True
