"""Names the operators, types and modules that changed, at one error rate for all together."""

from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np

from benchmark.core import limits
from benchmark.core.results.facts import OperatorFacts, operator_title
from benchmark.core.results.modules import folded
from benchmark.core.verdicts.comparison import OperatorChange, OperatorFindings
from benchmark.core.verdicts.groups import (
    Groups,
    Operator,
    Operators,
    Profile,
    group_operators,
    totals,
)
from benchmark.core.verdicts.ranks import Floats

FAMILY_ERROR = 0.05
_FLIPS = 1024
_LISTED = 100


def judge_operators(
    control: Sequence[Profile],
    treatment: Sequence[Profile],
    seed: int = 0,
    facts: tuple[Operators, Operators] = ({}, {}),
) -> OperatorFindings:
    """From each operator's time in each launch. One that a launch lacks took no time in it.

    `facts` are the control's and the treatment's.
    """
    in_control = _single_operators(control, facts[0])
    in_treatment = _single_operators(treatment, facts[1])
    shared = [operator for operator in in_control if operator in in_treatment]

    control_groups, treatment_groups = group_operators(in_control, in_treatment)
    if any(control_groups.values()) and any(treatment_groups.values()):
        control = [_with_totals(launch, control_groups) for launch in control]
        treatment = [_with_totals(launch, treatment_groups) for launch in treatment]
        sums = _sums([*control, *treatment])
    else:
        # The tool's own totals by type, if it gives any.
        in_both = set(_sums(treatment))
        sums = [total for total in _sums(control) if total in in_both]

    changes: dict[str, list[OperatorChange]] = {"operator": [], "op_type": [], "module": []}
    for operator, change in _significant_changes(control, treatment, shared + sums, seed).items():
        changes[operator.scope].append(in_users_words(change, in_treatment.get(operator)))

    unmatched = []
    for operator, time in _times_of_unmatched(control, in_control, in_treatment).items():
        gone = change_between(operator, time, None)
        unmatched.append(in_users_words(gone, in_control[operator]))
    for operator, time in _times_of_unmatched(treatment, in_treatment, in_control).items():
        new = change_between(operator, None, time)
        unmatched.append(in_users_words(new, in_treatment[operator]))

    return OperatorFindings(
        pairs=len(control),
        tested=len(shared),
        changed=_ranked(changes["operator"]),
        changed_types=_ranked(changes["op_type"]),
        changed_modules=ranked_modules(changes["module"]),
        unmatched=_ranked(unmatched),
    )


def change_between(
    operator: Operator, control: float | None, treatment: float | None
) -> OperatorChange:
    """As measured, with no test. A side that lacks the operator has no time."""
    added = (treatment or 0) - (control or 0)
    change = None
    if control is not None and treatment is not None:
        change = _fraction(added, control)
    return OperatorChange(
        name=operator.name,
        op_type=operator.op_type,
        control=control,
        treatment=treatment,
        added=added,
        change=change,
    )


def ranked_modules(changes: Sequence[OperatorChange]) -> list[OperatorChange]:
    """Those of single blocks come last, so that many blocks cannot crowd out the others."""
    whole = [change for change in changes if folded(change.name) == change.name]
    of_blocks = [change for change in changes if folded(change.name) != change.name]
    return _ranked(whole) + _ranked(of_blocks)


def in_users_words(change: OperatorChange, facts: OperatorFacts | None) -> OperatorChange:
    if not facts:
        return change
    title = operator_title(change.name, facts)[: limits.NAME_LENGTH]
    in_model = "" if title == change.name else title
    return change.model_copy(update={"in_model": in_model, "module": facts.module})


def _single_operators(launches: Sequence[Profile], facts: Operators) -> Operators:
    single = [operator for operator in _operators(launches) if operator.scope == "operator"]
    return {operator: facts.get(operator) for operator in single}


def _sums(launches: Sequence[Profile]) -> list[Operator]:
    return [operator for operator in _operators(launches) if operator.scope != "operator"]


def _with_totals(launch: Profile, groups: Groups) -> Profile:
    """They take the place of the tool's own, whose types need not be the same on both sides."""
    single = {operator: time for operator, time in launch.items() if operator in groups}
    return single | totals(single, groups)


def _significant_changes(
    control: Sequence[Profile],
    treatment: Sequence[Profile],
    operators: Sequence[Operator],
    seed: int,
) -> dict[Operator, OperatorChange]:
    before = _table(control, operators)
    after = _table(treatment, operators)
    p_values = _corrected_p_values(before, after, seed)
    changes = {}
    for column in np.flatnonzero(p_values <= FAMILY_ERROR).tolist():
        operator = operators[column]
        time = float(np.median(before[:, column]))
        added = float(np.median(after[:, column] - before[:, column]))
        changes[operator] = OperatorChange(
            name=operator.name,
            op_type=operator.op_type,
            control=time,
            treatment=float(np.median(after[:, column])),
            added=added,
            change=_fraction(added, time),
            p_value=float(p_values[column]),
        )
    return changes


def _fraction(added: float, time: float) -> float | None:
    if abs(added) < time * limits.MAGNITUDE:
        return added / time
    return None


def _corrected_p_values(before: Floats, after: Floats, seed: int) -> Floats:
    """For each operator: how often flipping whole pairs gives any one as large a statistic."""
    # This is close to half the log ratio for a small change. But it is defined at zero, and is
    # bounded for a stalled launch.
    size = np.abs(before) + np.abs(after)
    relative = (after - before) / np.where(size > 0, size, 1)
    # Flips leave a column's length as it is, so its sums are in the order of the t statistics.
    length = np.linalg.norm(relative, axis=0)
    scaled = relative / np.where(length > 0, length, 1)
    # Unlike `@`, einsum wakes no BLAS threads, which would spin beside the host's next launch.
    flipped_sums = np.einsum("fp,po->fo", _flips(len(before), seed), scaled)
    largest = np.abs(flipped_sums).max(axis=1, initial=0)
    observed = np.abs(scaled.sum(axis=0))
    smaller = np.searchsorted(np.sort(largest), observed - 1e-9)
    return np.asarray(1 - smaller / len(largest), dtype=float)


def _flips(pairs: int, seed: int) -> Floats:
    """Rows of signs, of which the first flips nothing.

    With few pairs they are all there are, but for mirror images. With more they are a sample.
    """
    if 2 ** (pairs - 1) <= _FLIPS:
        flipped = (np.arange(2 ** (pairs - 1))[:, None] >> np.arange(pairs)) & 1
    else:
        flipped = np.random.default_rng(seed).integers(2, size=(_FLIPS, pairs))
        flipped[0] = 0
    return np.where(flipped, -1.0, 1.0)


def _operators(launches: Sequence[Profile]) -> dict[Operator, float]:
    """All that any launch has, in the order in which they ran."""
    operators: dict[Operator, float] = {}
    for launch in launches:
        operators |= launch
    return operators


def _table(launches: Sequence[Profile], operators: Sequence[Operator]) -> Floats:
    """A row for each launch, and a column for each operator."""
    rows = []
    for launch in launches:
        rows.append([launch.get(operator, 0) for operator in operators])
    return np.array(rows, dtype=float)


def _times_of_unmatched(
    launches: Sequence[Profile], own: Operators, other_side: Operators
) -> dict[Operator, float]:
    times = {}
    for operator in own:
        if operator not in other_side:
            times[operator] = median(launch.get(operator, 0) for launch in launches)
    return times


def _ranked(changes: Iterable[OperatorChange]) -> list[OperatorChange]:
    return sorted(changes, key=lambda change: -abs(change.added))[:_LISTED]
