"""The operators behind a verdict, whether a job judged them in pairs or they come from two stored runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmark.core.results.result import Result
from benchmark.core.verdicts.comparison import Comparison, OperatorChange
from benchmark.core.verdicts.rules import Margins
from benchmark.core.verdicts.stopping import ERROR_RATE
from benchmark.core.verdicts.stored import compare_launches, shared_subjects
from benchmark.graphs import Timing
from benchmark.pages.results.batches import operators_beside
from benchmark.pages.results.result import timing_of

_LISTED = 15
_UNMATCHED = 100


@dataclass(frozen=True)
class Changes:
    """`remark` says how far `listed` can be trusted."""

    remark: str
    timings: list[Timing] = field(default_factory=list)
    listed: list[OperatorChange] = field(default_factory=list)
    types: list[OperatorChange] = field(default_factory=list)
    unmatched: list[OperatorChange] = field(default_factory=list)


def changes_between(
    comparison: Comparison, control: Sequence[Result], treatment: Sequence[Result]
) -> Changes:
    if not comparison.interleaved:
        return _of_stored(
            comparison, operators_beside(control[-1], True), operators_beside(treatment[-1], True)
        )
    if not (found := comparison.operators):
        looked = comparison.verdict.is_change
        return Changes(
            "No operator was timed on both sides."
            if looked
            else "Operators are judged only after a change."
        )
    timings = [timing_of(operator) for result in treatment for operator in operators_beside(result)]
    count = len(found.responsible)
    remark = f"None of the {found.tested:,} operators that both sides have stands out by itself."
    if count:
        remark = (
            f"{count}{' or more' * (count >= 100)} of {found.tested:,} operators changed in {found.pairs} profiled "
            "pairs. The chance that any is named wrongly is at most 5%."
        )
    if slight := len(found.changed) - count:
        remark += f" {slight} more changed, each by under 1% of the time that changed in all."
    if count > _LISTED:
        remark += f" The {_LISTED} largest are listed, and the graph has the others."
    return Changes(
        remark, timings, found.responsible[:_LISTED], found.changed_types[:_LISTED], found.unmatched
    )


def _of_stored(comparison: Comparison, before: list[Result], after: list[Result]) -> Changes:
    if not (before and after):
        return Changes("No operator was timed on both sides.")
    margins, error = Margins(comparison.margin), ERROR_RATE / len(after)
    compared = [
        compare_launches(*sides, margins, error, False) for sides in shared_subjects(before, after)
    ]
    judged = {(one.type, one.op_type): one for one in compared}
    timings, shared, unmatched = [], [], []
    for timing in map(timing_of, after):
        names = {"name": timing.name, "op_type": timing.op_type}
        if one := judged.get((timing.name, timing.op_type)):
            added, change = (
                (one.treatment or 0) - (one.control or 0),
                one.change if one.control else None,
            )
            shared.append(
                OperatorChange(
                    **names,
                    control=one.control,
                    treatment=one.treatment,
                    added=added,
                    change=change,
                )
            )
            timings.append(
                timing.model_copy(update={"verdict": one.verdict, "change": change, "added": added})
            )
        else:
            unmatched.append(OperatorChange(**names, treatment=timing.time, added=timing.time))
            timings.append(timing.model_copy(update={"verdict": "new", "added": timing.time}))
    unmatched += [
        OperatorChange(name=gone.name, op_type=gone.op_type, control=gone.time, added=-gone.time)
        for gone in map(timing_of, before)
        if (gone.name, gone.op_type) not in judged
    ]
    count = sum(one.verdict.is_change for one in compared)
    remark = f"{count:,} of {len(compared):,} operators changed significantly. These are the largest differences."
    if not compared:
        remark = "The two sides have no operator of the same name and type."
    elif all(one.low is None for one in compared):
        remark = "These differences are as measured: with so few profiled launches, none can be told from noise."
    return Changes(
        remark, timings, _ranked(shared)[:_LISTED], unmatched=_ranked(unmatched)[:_UNMATCHED]
    )


def _ranked(changes: list[OperatorChange]) -> list[OperatorChange]:
    return sorted(changes, key=lambda change: -abs(change.added))
