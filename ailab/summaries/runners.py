"""What a built-in runner tells beside its latency: where the operators ran, and each phase."""

from collections.abc import Iterator, Mapping, Sequence

from ailab.summaries.sections import Section, Table
from benchmark.core.fields import Scalar
from benchmark.core.results.metrics import PHASE_DETAILS
from benchmark.core.results.result import Result
from benchmark.core.results.tokens import GENERATE_TIME
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.builds import Build
from benchmark.core.verdicts.wording import label

# By title: the metrics of its time and of its memory.
_PHASES = {
    "First load": ("load_time", "load_memory"),
    "Later load": ("later_load_time", "later_load_memory"),
    "First inference": ("first_inference_time", "first_inference_memory"),
    "Steady state": ("latency", GENERATE_TIME, "steady_memory"),
}


def without_phase_details(results: Sequence[Result]) -> list[Result]:
    """Those that the table of phases does not show in their place."""
    kept = []
    for result in results:
        if not (result.metric in PHASE_DETAILS and _is_a_runners(result)):
            kept.append(result)
    return kept


def runner_sections(results: Sequence[Result]) -> Iterator[Section]:
    # By test and side: its results by metric.
    tests: dict[tuple[str, str], dict[str, Result]] = {}
    for result in results:
        if _is_a_runners(result):
            tests.setdefault((label(result), result.side), {})[result.metric] = result
    if not tests:
        return

    phases = []
    runtimes = []
    for (test, side), by_metric in tests.items():
        # Prefill and decoding are parts of one launch, whose phases are its test's.
        if "load_time" not in by_metric:
            continue
        # A comparison has the phases among its other metrics.
        if not side:
            phases.append([test, *_phase_cells(by_metric)])
        conditions = next(iter(by_metric.values())).conditions
        units = str(conditions.get("compute_units", ""))
        runtimes.append([f"{test} {side}".strip(), _release(conditions), units])
    if phases:
        yield _table("Time and resident memory of each phase", list(_PHASES), phases)
    yield _table("Runtime", ["Release", "Compute units"], runtimes)


def _is_a_runners(result: Result) -> bool:
    return result.scope == "net" and "runner" in result.conditions


def _release(conditions: Mapping[str, Scalar]) -> str:
    """A user's own build calls itself by the release that it was made from."""
    release = str(conditions.get("runtime", ""))
    library = Build.from_conditions(conditions).file("runtime")
    if library:
        return f"{release}, from {library}"
    return release


def _phase_cells(by_metric: Mapping[str, Result]) -> list[str]:
    cells = []
    for metrics in _PHASES.values():
        found = [by_metric[metric] for metric in metrics if metric in by_metric]
        figures = [format_quantity(result.typical, result.unit) for result in found]
        cells.append(", ".join(figures) or "–")
    return cells


def _table(caption: str, header: list[str], rows: list[list[str]]) -> Table:
    """Each row begins with its test, which is left out where all the rows agree."""
    contents = {tuple(cells) for _, *cells in rows}
    if len(contents) == 1:
        return Table(caption, header, list(contents))
    return Table(caption, ["Test", *header], rows)
