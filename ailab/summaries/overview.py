"""The one table that opens a summary: a row for each model and device, the worst first."""

from collections.abc import Sequence
from typing import NamedTuple

from ailab.client.verdicts import CompareReport
from ailab.summaries.sections import Table
from benchmark.core.protocol.client_messages import JobReport
from benchmark.core.status import Status, exit_rank
from benchmark.core.units import format_quantity
from benchmark.core.verdicts import wording
from benchmark.core.verdicts.comparison import Comparison, most_severe, severity_rank
from benchmark.core.verdicts.subjects import title, usual_primaries

_OF_COMPARISONS = (
    "Model",
    "Device",
    "Verdict",
    "Change",
    "Interval",
    "Control build",
    "Treatment build",
)
_OF_RUNS = ("Model", "Device", "State", "Metric", "Result")


class _Row(NamedTuple):
    order: tuple[object, ...]
    cells: list[str]


def overview(report: CompareReport) -> Table:
    if not (report.comparisons or report.unmatched):
        cells = [_of_run(job) for job in worst_first(report.jobs)]
        return Table("Overview", _OF_RUNS, cells)
    rows = [_of_job(job) for job in report.jobs] or _of_stored(report.comparisons)
    rows.sort(key=lambda row: row.order)
    cells = [row.cells for row in rows]
    for model in report.unmatched:
        cells.append([model.name, "–", f"not compared: {model.reason}", "–", "–", "–", "–"])
    return Table("Overview", _OF_COMPARISONS, cells)


def worst_first(jobs: Sequence[JobReport]) -> list[JobReport]:
    return sorted(jobs, key=lambda job: _order(job.exit_status, _most_severe_of(job)))


def _of_job(job: JobReport) -> _Row:
    worst = _most_severe_of(job)
    states = []
    if trouble := _trouble(job):
        states.append(trouble)
    if worst:
        states.append(wording.headline(worst))
    cells = [job.name, job.device, "; ".join(states) or "no verdict", *_figures(worst)]
    return _Row(_order(job.exit_status, worst), cells)


def _of_stored(comparisons: Sequence[Comparison]) -> list[_Row]:
    groups: dict[tuple[str, str], list[Comparison]] = {}
    for comparison in comparisons:
        groups.setdefault((comparison.net_name, comparison.device), []).append(comparison)
    rows = []
    for names, group in groups.items():
        if worst := most_severe(group):
            cells = [*names, wording.headline(worst), *_figures(worst)]
            rows.append(_Row(_order(worst.exit_status, worst), cells))
    return rows


def _of_run(job: JobReport) -> list[str]:
    state = _trouble(job) or "done"
    leads = usual_primaries(job.results)
    titles = [title(lead) for lead in leads]
    if not leads or len(set(titles)) < len(titles):
        return [job.name, job.device, state, "–", "–"]
    figures = [format_quantity(lead.typical, lead.unit) for lead in leads]
    return [job.name, job.device, state, ", ".join(titles), ", ".join(figures)]


def _trouble(job: JobReport) -> str:
    if job.status != Status.DONE:
        return job.status
    if job.outcome and any(check.fails for check in job.outcome.budgets):
        return "a budget is broken"
    return ""


def _figures(comparison: Comparison | None) -> list[str]:
    if not comparison:
        return ["–"] * 4
    return [
        wording.change(comparison),
        wording.interval(comparison),
        str(comparison.control_build or "–"),
        str(comparison.treatment_build or "–"),
    ]


def _most_severe_of(job: JobReport) -> Comparison | None:
    return most_severe(job.outcome.comparisons) if job.outcome else None


def _order(exit_status: int, comparison: Comparison | None) -> tuple[object, ...]:
    """A key that sorts the worst first."""
    rank = -exit_rank(exit_status)
    if not comparison:
        return (rank,)
    return (rank, *severity_rank(comparison))
