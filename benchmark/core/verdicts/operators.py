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
    """From each operator's time in each launch of the pairs. One that a launch lacks took no time in it."""
    in_control, in_treatment = _operators(control), _operators(treatment)
    shared = [operator for operator in in_control if operator in in_treatment]
    before, after = _table(control, shared), _table(treatment, shared)
    p_values = _corrected_p_values(before, after, seed)
    changed: dict[bool, list[OperatorChange]] = {False: [], True: []}
    typical = np.median([before, after, after - before], axis=1).T.tolist()
    for operator, p_value, (was, now, added) in zip(
        shared, p_values.tolist(), typical, strict=True
    ):
        if p_value <= FAMILY_ERROR:
            changed[operator.is_type].append(
                OperatorChange(
                    name=operator.name,
                    op_type=operator.op_type,
                    control=was,
                    treatment=now,
                    added=added,
                    change=added / was if abs(added) < was * limits.MAGNITUDE else None,
                    p_value=p_value,
                )
            )
    unmatched = [
        OperatorChange(name=operator.name, op_type=operator.op_type, control=time, added=-time)
        for operator, time in _only_in(control, in_control, in_treatment)
    ] + [
        OperatorChange(name=operator.name, op_type=operator.op_type, treatment=time, added=time)
        for operator, time in _only_in(treatment, in_treatment, in_control)
    ]
    return OperatorFindings(
        pairs=len(control),
        tested=sum(not operator.is_type for operator in shared),
        changed=_ranked(changed[False]),
        changed_types=_ranked(changed[True]),
        unmatched=_ranked(unmatched),
    )


def _corrected_p_values(before: Floats, after: Floats, seed: int) -> Floats:
    """How often flipping whole pairs gives any operator as large a statistic as each one really has."""
    size = np.abs(before) + np.abs(after)
    # Close to half the log ratio for a small change, but defined at zero, and bounded for a stalled launch.
    relative = (after - before) / np.where(size > 0, size, 1)
    length = np.linalg.norm(relative, axis=0)
    # Flips leave a column's length as it is, so these sums are in the order of the t statistics.
    scaled = relative / np.where(length > 0, length, 1)
    # Unlike `@`, einsum wakes no BLAS threads, which would spin beside the next launch on this host.
    largest = np.abs(np.einsum("fp,po->fo", _flips(len(before), seed), scaled)).max(
        axis=1, initial=0
    )
    observed = np.abs(scaled.sum(axis=0))
    smaller = np.searchsorted(np.sort(largest), observed - 1e-9)
    return np.asarray(1 - smaller / len(largest), dtype=float)


def _flips(pairs: int, seed: int) -> Floats:
    """Rows of signs, the first of which flips nothing: all there are but for mirror images, or else a sample."""
    if 2 ** (pairs - 1) <= _FLIPS:
        flipped = (np.arange(2 ** (pairs - 1))[:, None] >> np.arange(pairs)) & 1
    else:
        flipped = np.random.default_rng(seed).integers(2, size=(_FLIPS, pairs))
        flipped[0] = 0
    return np.where(flipped, -1.0, 1.0)


def _operators(launches: Sequence[Profile]) -> dict[Operator, float]:
    return {operator: time for launch in launches for operator, time in launch.items()}


def _table(launches: Sequence[Profile], operators: Sequence[Operator]) -> Floats:
    return np.array(
        [[launch.get(operator, 0) for operator in operators] for launch in launches], dtype=float
    )


def _only_in(
    launches: Sequence[Profile], own: Profile, other: Profile
) -> list[tuple[Operator, float]]:
    alone = [operator for operator in own if operator not in other and not operator.is_type]
    return [
        (operator, median(launch.get(operator, 0) for launch in launches)) for operator in alone
    ]


def _ranked(changes: Iterable[OperatorChange]) -> list[OperatorChange]:
    return sorted(changes, key=lambda change: -abs(change.added))[:_LISTED]
