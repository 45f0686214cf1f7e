"""One table for a run's language models, with a row for each model and point of a sweep."""

from collections.abc import Sequence

from ailab.summaries.sections import Section, Table
from benchmark.core.jobs.outcome import CellOutcome
from benchmark.core.protocol.client_messages import JobReport
from benchmark.core.results.result import Result
from benchmark.core.results.tokens import DECODING, FIRST_TOKEN, LENGTHS, PREFILL, Lengths
from benchmark.core.spec.node import as_text
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.builds import Build

_COLUMNS = {
    FIRST_TOKEN: "First token",
    PREFILL: "Prefill",
    DECODING: "Decoding",
    "peak_memory": "Memory",
}
_LENGTH_COLUMNS = dict(zip(LENGTHS, ("Prompt", "Generated", "Depth"), strict=True))
_LEADING = ("Model", "Device", "Test", *_LENGTH_COLUMNS.values())
_UNKNOWN = "–"


def language_model_sections(jobs: Sequence[JobReport]) -> list[Section]:
    """A lone row is worth a table only if it has both rates."""
    rows = _all_rows(jobs)
    if not rows or (len(rows) == 1 and not {"Prefill", "Decoding"} <= rows[0].keys()):
        return []
    sections: list[Section] = [_table(rows)]
    prompts = {row.get("Prompt") for row in rows}
    if len(prompts) > 1 and any(_decodes_apart(job) for job in jobs):
        sections.append(
            "llama-bench decodes apart from the prompt. To decode after one, set context_depth."
        )
    return sections


def _decodes_apart(job: JobReport) -> bool:
    for result in job.results:
        lengths = Lengths.of(result.identifier)
        if lengths.generated_tokens and not lengths.prompt_tokens:
            return True
    return False


def _table(rows: Sequence[dict[str, str]]) -> Table:
    names: dict[str, None] = {}
    for row in rows:
        names |= dict.fromkeys(row)
    for name in ("Device", "Test"):
        if len({row.get(name) for row in rows} - {None}) < 2:
            names.pop(name, None)
    figures = ["Size", *_COLUMNS.values()]
    leading = [name for name in _LEADING if name in names]
    others = [name for name in names if name not in (*leading, *figures)]
    header = leading + others + figures
    cells = []
    for row in rows:
        cells.append([row.get(name, _UNKNOWN) for name in header])
    return Table("Language models (medians)", header, cells)


def told_by_table(jobs: Sequence[JobReport]) -> list[JobReport]:
    """Those whose statistics would only bury a table of several rows."""
    if len(_all_rows(jobs)) < 2:
        return []
    return [job for job in jobs if _is_all_in_rows(job)]


def _is_all_in_rows(job: JobReport) -> bool:
    """llama-bench's latency only repeats its rates."""
    metrics = {result.metric for result in job.results}
    if not metrics <= {*_COLUMNS, "latency"} or not job.outcome:
        return False
    return len(_rows(job)) == len(job.outcome.cells)


def _all_rows(jobs: Sequence[JobReport]) -> list[dict[str, str]]:
    rows = []
    for job in jobs:
        rows += _rows(job)
    return rows


def _rows(job: JobReport) -> list[dict[str, str]]:
    if not job.outcome or job.outcome.comparisons:
        return []
    rows = []
    for cell in job.outcome.cells:
        results = [result for result in job.results if _is_of(result, cell)]
        metrics = [result.metric for result in results]
        # A launch that sweeps by itself has several results for one place in the table.
        if {PREFILL, DECODING} & set(metrics) and len(set(metrics)) == len(metrics):
            rows.append(_row(job, cell, results))
    return rows


def _is_of(result: Result, cell: CellOutcome) -> bool:
    if result.scope != "net" or result.metric not in _COLUMNS:
        return False
    is_of_test = f"{result.identifier}/".startswith(f"{cell.identifier}/")
    return is_of_test and cell.params.items() <= result.params.items()


def _row(job: JobReport, cell: CellOutcome, results: Sequence[Result]) -> dict[str, str]:
    row = {"Model": results[0].net_name, "Device": job.device}
    if cell.identifier != row["Model"]:
        row["Test"] = cell.identifier
    for result in results:
        for name, value in result.params.items():
            # The space keeps a key such as "Model" from replacing the column of that title.
            row[_LENGTH_COLUMNS.get(name, f"{name} ")] = str(as_text(value))
        row[_COLUMNS[result.metric]] = _figure(result)
    model = Build.from_conditions(results[0].conditions).file("model")
    if model:
        row["Size"] = format_quantity(model.size, "B")
    return row


def _figure(result: Result) -> str:
    unit = "tok/s" if result.unit == "1/s" else result.unit
    return format_quantity(result.typical, unit)
