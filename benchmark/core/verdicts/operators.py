"""Names the operators that changed, at a stated error rate for all of them together."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmark.core import limits
from benchmark.core.verdicts.comparison import OperatorChange, OperatorFindings
from benchmark.core.verdicts.ranks import Floats

FAMILY_ERROR = 0.05
_FLIPS = 1024
_LISTED = 100


class Operator(NamedTuple):
    """An operator, or with `is_type` the total of an operator type."""

    name: str
    op_type: str = ""
    is_type: bool = False


Profile = Mapping[Operator, float]


def judge_operators(
    control: Sequence[Profile], treatment: Sequence[Profile], seed: int = 0
) -> OperatorFindings:
    """From each operator's time in each launch. One that a launch lacks took no time in it."""
    in_control = _operators(control)
    in_treatment = _operators(treatment)
    shared = [operator for operator in in_control if operator in in_treatment]

    changed = []
    changed_types = []
    for operator, change in _significant_changes(control, treatment, shared, seed).items():
        if operator.is_type:
            changed_types.append(change)
        else:
            changed.append(change)

    unmatched = []
    for operator, time in _times_of_unmatched(control, in_treatment).items():
        gone = OperatorChange(
            name=operator.name, op_type=operator.op_type, control=time, added=-time
        )
        unmatched.append(gone)
    for operator, time in _times_of_unmatched(treatment, in_control).items():
        new = OperatorChange(
            name=operator.name, op_type=operator.op_type, treatment=time, added=time
        )
        unmatched.append(new)

    return OperatorFindings(
        pairs=len(control),
        tested=len([operator for operator in shared if not operator.is_type]),
        changed=_ranked(changed),
        changed_types=_ranked(changed_types),
        unmatched=_ranked(unmatched),
    )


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
        has_ratio = abs(added) < time * limits.MAGNITUDE
        changes[operator] = OperatorChange(
            name=operator.name,
            op_type=operator.op_type,
            control=time,
            treatment=float(np.median(after[:, column])),
            added=added,
            change=added / time if has_ratio else None,
            p_value=float(p_values[column]),
        )
    return changes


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


def _times_of_unmatched(launches: Sequence[Profile], other_side: Profile) -> dict[Operator, float]:
    times = {}
    for operator in _operators(launches):
        if operator not in other_side and not operator.is_type:
            times[operator] = median(launch.get(operator, 0) for launch in launches)
    return times


def _ranked(changes: Iterable[OperatorChange]) -> list[OperatorChange]:
    return sorted(changes, key=lambda change: -abs(change.added))[:_LISTED]
