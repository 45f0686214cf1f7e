"""Types of operator: their families, and their totals from the times of single operators."""

import math
import re
from collections.abc import Iterable

from benchmark.core.results.keys import TestKey
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.statistics import Summary

_FAMILIES = {
    "MatMul": re.compile("MatMul|Gemm"),
    "Conv": re.compile("Conv(?:Integer)?$"),
    "Gelu": re.compile("^(?:Bias|Fast)Gelu$"),
    "LayerNormalization": re.compile("^SkipLayerNormalization$"),
}


def family(op_type: str) -> str:
    """One name for an ONNX type and its fused and quantised forms: a QGemm is a `MatMul`."""
    for name, forms in _FAMILIES.items():
        if forms.search(op_type):
            return name
    return op_type.removeprefix("QLinear").removeprefix("Nhwc")


def with_op_types(measurements: Iterable[Measurement]) -> list[Measurement]:
    """The measurements, then each operator type's latency in one pass.

    An operator's latency is that of all its calls in one pass. A test for which the tool gave its
    own totals keeps those.
    """
    results = list(measurements)
    for operators in _operators_by_type(results):
        total = _total(operators)
        if total:
            results.append(total)
    return results


def _operators_by_type(measurements: list[Measurement]) -> list[list[Measurement]]:
    totalled_tests = set()
    for measurement in measurements:
        if measurement.scope == "op_type":
            totalled_tests.add(measurement.key.test)

    groups: dict[tuple[TestKey, str, str], list[Measurement]] = {}
    for operator in measurements:
        if operator.scope != "operator" or operator.metric != "latency" or not operator.op_type:
            continue
        test = operator.key.test
        if test not in totalled_tests:
            groups.setdefault((test, operator.op_type, operator.unit), []).append(operator)
    return list(groups.values())


def _total(operators: list[Measurement]) -> Measurement | None:
    summaries = [operator.statistics() for operator in operators]
    total = Summary(
        mean=_sum([summary.mean for summary in summaries]),
        trimmed_mean=_sum([summary.trimmed_mean for summary in summaries]),
    )
    if total == Summary():
        return None

    first = operators[0]
    values: list[float] = []
    launches: list[int] = []
    # Samples add up pass by pass only if every operator was timed in every pass.
    if all(len(operator.values) == len(first.values) for operator in operators):
        samples = [operator.values for operator in operators]
        values = [math.fsum(times) for times in zip(*samples, strict=True)]
        launches = first.launches
    return first.replace(
        scope="op_type",
        type=first.op_type,
        op_type="",
        values=values,
        launches=launches,
        summary=total,
        facts=None,
        calls=sum(operator.calls or 1 for operator in operators),
    )


def _sum(values: list[float | None]) -> float | None:
    """None if any is missing, since a part of the sum would pass for the whole."""
    known = []
    for value in values:
        if value is None:
            return None
        known.append(value)
    return math.fsum(known)
