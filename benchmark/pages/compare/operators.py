"""The operators behind a verdict, as a job judged them in pairs or as two stored runs have them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from benchmark.core.results.modules import folded
from benchmark.core.results.result import Result
from benchmark.core.verdicts.comparison import (
    Comparison,
    OperatorChange,
    OperatorFindings,
    main_modules,
)
from benchmark.core.verdicts.groups import Operator, Operators, Profile, group_operators, totals
from benchmark.core.verdicts.operators import change_between, in_users_words, ranked_modules
from benchmark.core.verdicts.stored import Judged, compare_operators
from benchmark.graphs.timing import Timing
from benchmark.pages.results.batches import operators_beside
from benchmark.pages.results.graph import timings_beside, timings_of

_MOST_LISTED = 15
_MOST_MODULES = 30
# Of each kind of finding, a job keeps this many.
_MOST_KEPT = 100
_NONE_TIMED = "No operator was timed on both sides."
_MEASURED_TOTALS = (
    "The two graphs differ, so their operators are summed. These sums are as measured, and are not "
    "told from noise: `ailab compare` does that."
)


@dataclass(frozen=True)
class OperatorChanges:
    # How far `listed` can be trusted.
    remark: str
    # The treatment's, for its graph.
    timings: list[Timing] = field(default_factory=list)
    listed: list[OperatorChange] = field(default_factory=list)
    types: list[OperatorChange] = field(default_factory=list)
    unmatched: list[OperatorChange] = field(default_factory=list)
    # Ranked, where the two graphs differ.
    all_modules: list[OperatorChange] = field(default_factory=list)
    # How far `types` and the modules can be trusted, where the two graphs differ.
    totals_remark: str = ""

    @property
    def modules(self) -> list[OperatorChange]:
        return main_modules(self.all_modules, _MOST_MODULES)

    @property
    def blocks(self) -> list[OperatorChange]:
        """The modules of single ones among repeated blocks."""
        numbered = [change for change in self.all_modules if folded(change.name) != change.name]
        return numbered[:_MOST_MODULES]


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
        all_modules=findings.changed_modules,
        totals_remark=_remark_on_totals(findings),
    )


def _remark_on_totals(findings: OperatorFindings) -> str:
    if not (findings.unmatched and (findings.changed_modules or findings.changed_types)):
        return ""
    return (
        f"The two graphs differ, so their operators are summed. These sums changed in "
        f"{findings.pairs} profiled pairs. The chance that any sum or operator is named wrongly "
        "is at most 5%."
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
    for result, timing in zip(treatment, timings_of(treatment), strict=True):
        operator = _operator(result)
        comparison = by_name.get((result.type, result.op_type))
        if comparison:
            verdict: str = comparison.verdict
            change = in_users_words(_changed(comparison), result.facts)
            shared.append(change)
        else:
            verdict = "new"
            change = in_users_words(change_between(operator, None, result.typical), result.facts)
            unmatched.append(change)
        update = {"verdict": verdict, "change": change.change, "added": change.added}
        timings.append(timing.model_copy(update=update))
    for result in control:
        if (result.type, result.op_type) not in by_name:
            gone = change_between(_operator(result), result.typical, None)
            unmatched.append(in_users_words(gone, result.facts))

    types, modules = _measured_totals(control, treatment)
    return OperatorChanges(
        _remark_on_comparisons(comparisons),
        timings,
        listed=_largest_first(shared)[:_MOST_LISTED],
        types=_largest_first(types)[:_MOST_LISTED],
        unmatched=_largest_first(unmatched)[:_MOST_KEPT],
        all_modules=ranked_modules(modules),
        totals_remark=_MEASURED_TOTALS if types or modules else "",
    )


def _operator(result: Result) -> Operator:
    return Operator(result.type, result.op_type)


def _measured_totals(
    control: Sequence[Result], treatment: Sequence[Result]
) -> tuple[list[OperatorChange], list[OperatorChange]]:
    """By type and by module."""
    control_groups, treatment_groups = group_operators(_facts(control), _facts(treatment))
    before = totals(_times(control), control_groups)
    after = totals(_times(treatment), treatment_groups)
    types = []
    modules = []
    for total in before | after:
        change = change_between(total, before.get(total), after.get(total))
        if total.scope == "module":
            modules.append(change)
        else:
            types.append(change)
    return types, modules


def _facts(results: Sequence[Result]) -> Operators:
    return {_operator(result): result.facts for result in results}


def _times(results: Sequence[Result]) -> Profile:
    return {_operator(result): result.typical or 0 for result in results}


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
