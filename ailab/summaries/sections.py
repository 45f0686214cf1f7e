"""Verdicts and budgets as tables and sentences, which the terminal and Markdown both show."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from benchmark.core.jobs import budget_wording
from benchmark.core.jobs.outcome import BudgetCheck, Outcome
from benchmark.core.protocol.client_messages import JobView
from benchmark.core.units import format_quantity, format_statistic
from benchmark.core.verdicts import wording
from benchmark.core.verdicts.comparison import Comparison, OperatorChange, main_modules
from benchmark.core.verdicts.subjects import title

_OPERATORS = 10
_NUMBERS = (
    "Control",
    "Treatment",
    "Change",
    "Interval",
    "Pairs",
    "Launches",
    "Margin",
    "Peak",
    "Sustained",
    "Ratio",
    "Throttled after",
    "Added",
    "Result",
    "Budget",
    "Prompt",
    "Generated",
    "Depth",
    "Size",
    "First token",
    "Prefill",
    "Decoding",
    "Memory",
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
    yield _gating_verdicts(primaries)
    yield from _remarks(primaries)
    for comparison in primaries:
        of_test = f" of {wording.label(comparison)}" if len(primaries) > 1 else ""
        yield from _operators(comparison, of_test)
    if others:
        yield _verdicts("Other metrics, which do not gate", others)


def reuse_of(job: JobView) -> str:
    """A sentence for a job whose numbers this command did not measure."""
    if not (job.reused and job.ended_at):
        return ""
    ended = f"{job.ended_at.astimezone():%F %R %Z}"
    if job.status.is_stopped:
        return f"This is an earlier job, which stopped at {ended}. Give --again to measure anew."
    return f"These are stored numbers, from {ended}. Give --again to measure anew."


def outcome_sections(outcome: Outcome) -> Iterator[Section]:
    yield from comparison_sections(outcome.comparisons)
    if outcome.budgets:
        failing_first = sorted(outcome.budgets, key=lambda check: not check.fails)
        rows = [_budget(check) for check in failing_first]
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
        if comparison.control_build:
            rows["control", str(comparison.control_build)] = None
        if comparison.treatment_build:
            rows["treatment", str(comparison.treatment_build)] = None
    if any(build != "–" for _, build in rows):
        yield Table("Builds", ["Side", "Build"], list(rows))


def _gating_verdicts(primaries: Sequence[Comparison]) -> Table:
    """An accuracy has a margin of its own, so the rows may not share one."""
    margins = [f"{comparison.margin * 100:g}%" for comparison in primaries]
    if len(set(margins)) == 1:
        return _verdicts(f"Verdict, at a margin of {margins[0]}", primaries)
    table = _verdicts("Verdict", primaries)
    rows = [[*row, margin] for row, margin in zip(table.rows, margins, strict=True)]
    return Table(table.caption, [*table.header, "Margin"], rows)


def _verdicts(caption: str, comparisons: Sequence[Comparison]) -> Table:
    rows = [_verdict_row(comparison, comparisons[0].interleaved) for comparison in comparisons]
    cells = [list(row.values()) for row in rows]
    return Table(caption, list(rows[0]), cells)


def _verdict_row(comparison: Comparison, is_of_job: bool) -> dict[str, str]:
    """Each cell under its column's title."""
    row = {"Test": wording.label(comparison)}
    # A job's heading names its device, but stored runs have no job.
    if not is_of_job:
        row["Device"] = comparison.device
    row["Metric"] = title(comparison)
    row["Verdict"] = wording.headline(comparison)
    row["Change"] = wording.change(comparison)
    row["Interval"] = wording.interval(comparison)
    row["Control"] = format_quantity(comparison.control, comparison.unit)
    row["Treatment"] = format_quantity(comparison.treatment, comparison.unit)
    counted = "Pairs" if is_of_job else "Launches"
    row[counted] = str(comparison.pairs)
    return row


def _remarks(primaries: Sequence[Comparison]) -> Iterator[str]:
    """Each remark once. It names its tests, unless it is about all of them."""
    tests_by_remark: dict[str, list[str]] = {}
    for comparison in primaries:
        for remark in [*wording.remarks(comparison), _dropped(comparison)]:
            if remark:
                tests_by_remark.setdefault(remark, []).append(wording.label(comparison))
    for remark, tests in tests_by_remark.items():
        if len(tests) == len(primaries):
            yield remark
        else:
            yield f"{', '.join(tests)}: {remark}"


def _dropped(comparison: Comparison) -> str:
    reasons = "; ".join(dict.fromkeys(pair.reason for pair in comparison.dropped))
    if not reasons:
        return ""
    return f"Pairs dropped: {len(comparison.dropped)} ({reasons})."


def _operators(comparison: Comparison, of: str) -> Iterator[Section]:
    found = comparison.operators
    if not found:
        return
    if modules := main_modules(found.changed_modules, _OPERATORS):
        yield _changes(f"Modules{of} that changed most, in {found.pairs} pairs", modules, "Module")
    if found.changed_types and (found.unmatched or not found.changed):
        yield _changes(f"Operator types{of} that changed", found.changed_types, "Type", "Includes")
    if found.changed:
        yield _changes(
            f"Operators{of} that changed, of {found.tested} in {found.pairs} pairs",
            found.responsible,
        )
        if slight := len(found.changed) - len(found.responsible):
            yield f"{slight} more changed, each by under 1% of the time that changed in all."
    elif found.tested:
        yield f"None of the {found.tested} operators{of} that both sides have stands out by itself."
    if found.unmatched:
        yield _changes(f"Operators{of} that only one side has", found.unmatched)


def _changes(
    caption: str, changes: Sequence[OperatorChange], names: str = "Operator", types: str = "Type"
) -> Table:
    """`names` and `types` are the titles of those columns."""
    if len(changes) > _OPERATORS:
        caption += f" (the {_OPERATORS} largest)"
    rows = [_change_row(change, names, types) for change in changes[:_OPERATORS]]
    return filled_table(caption, rows)


def filled_table(caption: str, rows: Sequence[Mapping[str, str]]) -> Table:
    """Of rows that have their cells by title. A column with no text is left out."""
    header = [title for title in rows[0] if any(row[title] for row in rows)]
    cells = []
    for row in rows:
        cells.append([row[title] for title in header])
    return Table(caption, header, cells)


def _change_row(change: OperatorChange, names: str, types: str) -> dict[str, str]:
    added = format_quantity(change.added, "us")
    if change.added > 0:
        added = f"+{added}"
    return {
        names: change.called[:70],
        types: change.op_type[:70],
        "Added": added,
        "Change": wording.percent(change.change),
        "Control": format_quantity(change.control, "us"),
        "Treatment": format_quantity(change.treatment, "us"),
        "Run as": change.run_as[:70],
    }


def _budget(check: BudgetCheck) -> list[str]:
    value = format_statistic(check.statistic, check.value, check.unit)
    state = budget_wording.budget_state(check)
    if check.broken and check.expected:
        state += f": {check.expected}"
    return [
        wording.label(check),
        title(check),
        check.statistic,
        value,
        budget_wording.budget_limit(check),
        state,
    ]
