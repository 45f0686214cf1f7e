"""Totals by operator type, from the times of single operators."""

import math
from collections.abc import Iterable

from benchmark.core.results.measurement import Measurement
from benchmark.core.results.statistics import Summary


def with_op_types(measurements: Iterable[Measurement]) -> list[Measurement]:
    """The measurements, then each operator type's latency in one pass, unless the tool gave its own totals.

    An operator's latency is that of all its calls in one pass.
    """
    given = list(measurements)
    totalled = {m.key[:3] for m in given if m.scope == "op_type"}
    groups: dict[tuple[str, ...], list[Measurement]] = {}
    for m in given:
        if (
            m.scope == "operator"
            and m.op_type
            and m.metric == "latency"
            and m.key[:3] not in totalled
        ):
            groups.setdefault((*m.key[:3], m.op_type, m.unit), []).append(m)
    return given + [total for group in groups.values() if (total := _total(group))]


def _total(operators: list[Measurement]) -> Measurement | None:
    statistics = [operator.statistics() for operator in operators]
    summary = Summary(
        mean=_sum([s.mean for s in statistics]),
        trimmed_mean=_sum([s.trimmed_mean for s in statistics]),
    )
    if summary == Summary():
        return None
    # Samples add up pass by pass only if every operator was timed in every pass.
    aligned = len({len(operator.values) for operator in operators}) == 1
    first = operators[0]
    return first.replace(
        scope="op_type",
        type=first.op_type,
        op_type="",
        values=[math.fsum(one) for one in zip(*(o.values for o in operators), strict=True)]
        if aligned
        else [],
        launches=first.launches if aligned else [],
        summary=summary,
        calls=sum(operator.calls or 1 for operator in operators),
    )


def _sum(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return math.fsum(known) if len(known) == len(values) else None
