"""The operators behind a verdict, as a job judged them in pairs or as two stored runs have them."""

from dataclasses import dataclass, field

from benchmark.core.verdicts.comparison import Comparison, OperatorChange, OperatorFindings
from benchmark.core.verdicts.stored import Judged, compare_operators
from benchmark.graphs.timing import Timing
from benchmark.pages.results.batches import operators_beside
from benchmark.pages.results.graph import timing_of, timings_beside

_MOST_LISTED = 15
# Of each kind of finding, a job keeps this many.
_MOST_KEPT = 100
_NONE_TIMED = "No operator was timed on both sides."


@dataclass(frozen=True)
class OperatorChanges:
    # How far `listed` can be trusted.
    remark: str
    # The treatment's, for its graph.
    timings: list[Timing] = field(default_factory=list)
    listed: list[OperatorChange] = field(default_factory=list)
    types: list[OperatorChange] = field(default_factory=list)
    unmatched: list[OperatorChange] = field(default_factory=list)


def operator_changes(judged: Judged) -> OperatorChanges:
    if judged.comparison.interleaved:
        return _of_job(judged)
    return _of_stored_runs(judged)


def _of_job(judged: Judged) -> OperatorChanges:
    findings = judged.comparison.operators
    if not findings:
        if judged.comparison.verdict.is_change:
            return OperatorChanges(_NONE_TIMED)
        return OperatorChanges("Operators are judged only after a change.")
    timings = []
    for result in judged.treatment:
        timings += timings_beside(result)
    return OperatorChanges(
        _remark_on_findings(findings),
        timings,
        listed=findings.responsible[:_MOST_LISTED],
        types=findings.changed_types[:_MOST_LISTED],
        unmatched=findings.unmatched,
    )


def _remark_on_findings(findings: OperatorFindings) -> str:
    count = len(findings.responsible)
    tested = f"{findings.tested:,} operators"
    if count:
        how_many = f"{count} or more" if count >= _MOST_KEPT else count
        remark = (
            f"{how_many} of {tested} changed in {findings.pairs} profiled pairs. "
            "The chance that any is named wrongly is at most 5%."
        )
    else:
        remark = f"None of the {tested} that both sides have stands out by itself."
    slight = len(findings.changed) - count
    if slight:
        remark += f" {slight} more changed, each by under 1% of the time that changed in all."
    if count > _MOST_LISTED:
        remark += f" The {_MOST_LISTED} largest are listed, and the graph has the others."
    return remark


def _of_stored_runs(judged: Judged) -> OperatorChanges:
    control = operators_beside(judged.control[-1], with_values=True)
    treatment = operators_beside(judged.treatment[-1], with_values=True)
    if not (control and treatment):
        return OperatorChanges(_NONE_TIMED)
    comparisons = compare_operators(control, treatment, judged.comparison.margin)
    by_name = {(comparison.type, comparison.op_type): comparison for comparison in comparisons}

    timings = []
    shared = []
    unmatched = []
    for operator in treatment:
        timing = timing_of(operator)
        comparison = by_name.get((timing.name, timing.op_type))
        if comparison:
            verdict: str = comparison.verdict
            change = _changed(comparison)
            shared.append(change)
        else:
            verdict = "new"
            change = _added(timing)
            unmatched.append(change)
        update = {"verdict": verdict, "change": change.change, "added": change.added}
        timings.append(timing.model_copy(update=update))
    for operator in control:
        if (operator.type, operator.op_type) not in by_name:
            unmatched.append(_removed(timing_of(operator)))

    return OperatorChanges(
        _remark_on_comparisons(comparisons),
        timings,
        listed=_largest_first(shared)[:_MOST_LISTED],
        unmatched=_largest_first(unmatched)[:_MOST_KEPT],
    )


def _changed(comparison: Comparison) -> OperatorChange:
    return OperatorChange(
        name=comparison.type,
        op_type=comparison.op_type,
        control=comparison.control,
        treatment=comparison.treatment,
        added=(comparison.treatment or 0) - (comparison.control or 0),
        # A change is a share of the control's time, so there is none where that is zero.
        change=comparison.change if comparison.control else None,
    )


def _added(timing: Timing) -> OperatorChange:
    return OperatorChange(
        name=timing.name, op_type=timing.op_type, treatment=timing.time, added=timing.time
    )


def _removed(timing: Timing) -> OperatorChange:
    return OperatorChange(
        name=timing.name, op_type=timing.op_type, control=timing.time, added=-timing.time
    )


def _remark_on_comparisons(comparisons: list[Comparison]) -> str:
    if not comparisons:
        return "The two sides have no operator of the same name and type."
    if all(comparison.low is None for comparison in comparisons):
        return (
            "These differences are as measured: with so few profiled launches, "
            "none can be told from noise."
        )
    changed = sum(comparison.verdict.is_change for comparison in comparisons)
    return (
        f"{changed:,} of {len(comparisons):,} operators changed significantly. "
        "These are the largest differences."
    )


def _largest_first(changes: list[OperatorChange]) -> list[OperatorChange]:
    return sorted(changes, key=lambda change: -abs(change.added))
