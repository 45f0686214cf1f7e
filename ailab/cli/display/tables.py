"""Results as tables for a terminal."""

from collections.abc import Callable, Sequence

from ailab.cli.display.output import show, show_table
from benchmark.core.results.result import Result
from benchmark.core.results.statistics import STATISTICS
from benchmark.core.spec.node import as_text
from benchmark.core.units import format_quantity, format_statistic

_STATISTICS = {
    "Median": "p50",
    "Mean": "mean",
    "Stdev": "stdev",
    "Min": "p0",
    "p90": "p90",
    "Max": "p100",
}
_LABELS: dict[str, Callable[[Result], str]] = {
    "Submission": lambda result: result.user_identifier,
    "Model": lambda result: result.net_name,
    "Device": lambda result: result.device,
    "Test": lambda result: result.identifier,
    "Side": lambda result: result.side,
    "Scope": lambda result: result.scope,
    "Name": lambda result: result.type,
    "Type": lambda result: result.op_type,
}


def show_results(results: Sequence[Result], always: Sequence[str] = ()) -> None:
    """One row for each result. A column of names is there if it tells rows apart, or is named in `always`."""
    columns = _label_columns(results, always)
    columns["Metric"] = [result.metric for result in results]
    asked = {
        name: name
        for result in results
        for name in result.statistics
        if name not in _STATISTICS.values()
    }
    for title, name in (_STATISTICS | asked).items():
        if name in asked or any(getattr(result, name) is not None for result in results):
            columns[title] = [_statistic(result, name) for result in results]
    columns["Samples"] = [format_quantity(result.num_runs, "count") for result in results]
    if any(result.info_string for result in results):
        columns["Text"] = [(result.info_string or "")[:80] for result in results]
    # A tool that prints no median has only its mean to show.
    has_medians = all(result.p50 is not None or result.mean is None for result in results)
    spare = ["Max", "Min", *["Mean"] * has_medians, "p90", "Samples", "Stdev"]
    show_table(
        list(columns),
        zip(*columns.values(), strict=True),
        right=[*_STATISTICS, *asked, "Samples"],
        spare=spare,
    )


def show_summary(results: Sequence[Result], operators: int = 5) -> None:
    """The whole-model results, then the slowest operators of each test."""
    whole = [result for result in results if result.scope == "net"]
    # One metric's rows stay together, so that a matrix reads down a column.
    metrics = list(dict.fromkeys(result.metric for result in whole))
    whole.sort(key=lambda result: metrics.index(result.metric))
    timed = [
        result for result in results if result.scope == "operator" and result.metric == "latency"
    ]
    tests: dict[str, list[Result]] = {}
    for result in timed:
        params = [f"{key}={as_text(value)}" for key, value in result.params.items()]
        tests.setdefault(
            " ".join(filter(None, [result.identifier, *params, result.side])), []
        ).append(result)
    if whole or not timed:
        show_results(whole or results)
    for name, group in list(tests.items())[:4]:
        total = sum(result.typical or 0 for result in group)
        slowest = sorted(group, key=lambda result: -(result.typical or 0))[:operators]
        show()
        show(
            f"Slowest operators{f' of {name}' if len(tests) > 1 else ''} ({len(slowest)} of {len(group)})"
        )
        rows = [
            [
                r.type[:70],
                r.op_type,
                format_quantity(r.typical, r.unit),
                f"{(r.typical or 0) / (total or 1):.1%}",
            ]
            for r in slowest
        ]
        show_table(["Operator", "Type", "Latency", "Share"], rows, right=["Latency", "Share"])


def _label_columns(results: Sequence[Result], always: Sequence[str]) -> dict[str, list[str]]:
    columns = {title: [label(result) for result in results] for title, label in _LABELS.items()}
    columns = {
        title: cells for title, cells in columns.items() if len(set(cells)) > 1 or title in always
    }
    if columns.get("Test") == columns.get("Model"):
        columns.pop("Test", None)
    for key in dict.fromkeys(key for result in results for key in result.params):
        columns[f"{key} "] = [str(as_text(result.params.get(key, ""))) for result in results]
    return columns


def _statistic(result: Result, name: str) -> str:
    """In one unit across the row."""
    value = getattr(result, name) if name in STATISTICS else result.statistics.get(name)
    return format_statistic(name, value, result.unit, like=result.typical)
