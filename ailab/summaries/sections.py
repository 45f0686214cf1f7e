"""Verdicts and budgets as tables and sentences, which the terminal and Markdown both show."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchmark.core.jobs import budget_wording
from benchmark.core.jobs.outcome import BudgetCheck, Outcome
from benchmark.core.protocol.client_messages import JobView
from benchmark.core.units import format_quantity, format_statistic
from benchmark.core.verdicts import wording
from benchmark.core.verdicts.comparison import Comparison, OperatorChange
from benchmark.core.verdicts.subjects import title

_OPERATORS = 10
_NUMBERS = (
    "Control",
    "Treatment",
    "Change",
    "Interval",
    "Pairs",
    "Launches",
    "Added",
    "Result",
    "Budget",
)


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def numbers(self) -> list[str]:
        return [name for name in self.header if name in _NUMBERS]


Section = Table | str


def comparison_sections(comparisons: Sequence[Comparison]) -> Iterator[Section]:
    primaries = [comparison for comparison in comparisons if comparison.primary]
    others = [comparison for comparison in comparisons if not comparison.primary]
    if not primaries:
        return
    yield from _builds(primaries)
    yield _verdicts(f"Verdict, at a margin of {primaries[0].margin * 100:g}%", primaries)
    remarks: dict[str, list[Comparison]] = {}
    for comparison in primaries:
        for remark in filter(None, [*wording.remarks(comparison), _dropped(comparison)]):
            remarks.setdefault(remark, []).append(comparison)
    for remark, about in remarks.items():
        yield (
            remark
            if len(about) == len(primaries)
            else f"{', '.join(map(wording.label, about))}: {remark}"
        )
    for comparison in primaries:
        yield from _operators(
            comparison, f" of {wording.label(comparison)}" if len(primaries) > 1 else ""
        )
    if others:
        yield _verdicts("Other metrics, which do not gate", others)


def reuse_of(job: JobView) -> str:
    """A sentence for a job whose numbers this command did not measure."""
    if not (job.reused and job.ended_at):
        return ""
    return f"These are stored numbers, from {job.ended_at.astimezone():%F %R %Z}. Give --again to measure anew."


def outcome_sections(outcome: Outcome) -> Iterator[Section]:
    yield from comparison_sections(outcome.comparisons)
    if outcome.budgets:
        rows = [
            _budget(check) for check in sorted(outcome.budgets, key=lambda check: not check.fails)
        ]
        yield Table("Budgets", ["Test", "Metric", "Statistic", "Result", "Budget", "State"], rows)
    for cell in outcome.cells:
        if cell.expected:
            yield f"{wording.label(cell)} ended as {cell.status}, as expected: {cell.expected}"
        if cell.note:
            yield f"{wording.label(cell)}: {cell.note}"


def _builds(primaries: Sequence[Comparison]) -> Iterator[Table]:
    """The tests of one job, or of one stored run, need not share their files."""
    rows: dict[tuple[str, str], None] = {}
    for comparison in primaries:
        for side, build in (
            ("control", comparison.control_build),
            ("treatment", comparison.treatment_build),
        ):
            if build:
                rows[side, str(build)] = None
    if any(build != "–" for _, build in rows):
        yield Table("Builds", ["Side", "Build"], list(rows))


def _verdicts(caption: str, comparisons: Sequence[Comparison]) -> Table:
    # A job's heading names its device; stored runs have no job.
    device = [] if comparisons[0].interleaved else ["Device"]
    count = "Pairs" if comparisons[0].interleaved else "Launches"
    rows = [
        [
            wording.label(comparison),
            *([comparison.device] if device else []),
            title(comparison),
            wording.headline(comparison),
            wording.change(comparison),
            wording.interval(comparison),
            format_quantity(comparison.control, comparison.unit),
            format_quantity(comparison.treatment, comparison.unit),
            str(comparison.pairs),
        ]
        for comparison in comparisons
    ]
    header = [
        "Test",
        *device,
        "Metric",
        "Verdict",
        "Change",
        "Interval",
        "Control",
        "Treatment",
        count,
    ]
    return Table(caption, header, rows)


def _dropped(comparison: Comparison) -> str:
    reasons = "; ".join(dict.fromkeys(pair.reason for pair in comparison.dropped))
    return reasons and f"Pairs dropped: {len(comparison.dropped)} ({reasons})."


def _operators(comparison: Comparison, of: str) -> Iterator[Section]:
    if not (found := comparison.operators):
        return
    if found.changed:
        yield _changes(
            f"Operators{of} that changed, of {found.tested} in {found.pairs} pairs",
            found.responsible,
        )
        if slight := len(found.changed) - len(found.responsible):
            yield f"{slight} more changed, each by under 1% of the time that changed in all."
    elif found.tested:
        yield f"None of the {found.tested} operators{of} that both sides have stands out by itself."
    if found.changed_types and not found.changed:
        yield _changes(f"Operator types{of} that changed", found.changed_types)
    if found.unmatched:
        yield _changes(f"Operators{of} that only one side has", found.unmatched)


def _changes(caption: str, changes: Sequence[OperatorChange]) -> Table:
    rows = [
        [
            change.name[:70],
            change.op_type,
            "+" * (change.added > 0) + format_quantity(change.added, "us"),
            wording.percent(change.change),
            format_quantity(change.control, "us"),
            format_quantity(change.treatment, "us"),
        ]
        for change in changes[:_OPERATORS]
    ]
    shown = f" (the {_OPERATORS} largest)" if len(changes) > _OPERATORS else ""
    return Table(
        caption + shown, ["Operator", "Type", "Added", "Change", "Control", "Treatment"], rows
    )


def _budget(check: BudgetCheck) -> list[str]:
    reason = f": {check.expected}" if check.broken and check.expected else ""
    value = format_statistic(check.statistic, check.value, check.unit)
    state = budget_wording.budget_state(check) + reason
    return [
        wording.label(check),
        title(check),
        check.statistic,
        value,
        budget_wording.budget_limit(check),
        state,
    ]
