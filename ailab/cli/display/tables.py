"""Results as tables for a terminal."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from ailab.cli.display.layout import show_table
from ailab.cli.display.operators import show_modules, show_slowest
from benchmark.core.results.result import Result
from benchmark.core.results.statistics import STATISTICS, has_meaning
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
# The columns that name a result, each with its field.
_LABELS = {
    "Submission": "user_identifier",
    "Model": "net_name",
    "Device": "device",
    "Test": "identifier",
    "Side": "side",
    "Scope": "scope",
    "Name": "type",
    "Type": "op_type",
}
_TESTS_SHOWN = 4


def show_results(results: Sequence[Result], always: Sequence[str] = ()) -> None:
    """One row for each result.

    A column of names is there if it tells rows apart, or is named in `always`.
    """
    columns = _label_columns(results, always) | _param_columns(results)
    columns["Metric"] = _values_of(results, "metric")
    figures = _statistic_columns(results)
    figures["Samples"] = [format_quantity(result.num_runs, "count") for result in results]
    columns |= figures
    if any(_values_of(results, "info_string")):
        columns["Text"] = [(result.info_string or "")[:80] for result in results]

    spare = ["Max", "Min", "Mean", "p90", "Samples", "Stdev"]
    # A tool that prints no median has only its mean to show.
    if any(result.p50 is None and result.mean is not None for result in results):
        spare.remove("Mean")
    rows = zip(*columns.values(), strict=True)
    show_table(list(columns), rows, right=figures, spare=spare)


def show_summary(results: Sequence[Result]) -> None:
    """The whole-model results, then the slowest operators of each test."""
    by_metric: dict[str, list[Result]] = {}
    operators_by_test: dict[str, list[Result]] = {}
    for result in results:
        if result.scope == "net":
            by_metric.setdefault(result.metric, []).append(result)
        elif result.scope == "operator" and result.metric == "latency":
            test = describe_test(result.identifier, *param_words(result), result.side)
            operators_by_test.setdefault(test, []).append(result)

    if by_metric:
        # One metric's rows stay together, so that a matrix reads down a column.
        show_results(list(chain.from_iterable(by_metric.values())))
    elif not operators_by_test:
        show_results(results)
    for test, operators in islice(operators_by_test.items(), _TESTS_SHOWN):
        of_test = f" of {test}" if len(operators_by_test) > 1 else ""
        show_slowest(operators, of_test)
        show_modules(operators, of_test)


def param_words(result: Result) -> list[str]:
    return [f"{key}={as_text(value)}" for key, value in result.params.items()]


def describe_test(*words: str) -> str:
    return " ".join(word for word in words if word)


def _values_of(results: Sequence[Result], field: str) -> list[Any]:
    return [getattr(result, field) for result in results]


def _label_columns(results: Sequence[Result], always: Sequence[str]) -> dict[str, list[str]]:
    columns = {}
    for title, field in _LABELS.items():
        cells = _values_of(results, field)
        if title in always or len(set(cells)) > 1:
            columns[title] = cells
    if columns.get("Test") == columns.get("Model"):
        columns.pop("Test", None)
    return columns


def _param_columns(results: Sequence[Result]) -> dict[str, list[str]]:
    columns = {}
    for key in dict.fromkeys(chain.from_iterable(_values_of(results, "params"))):
        # The space keeps a key such as "Model" from replacing the column of that title.
        columns[f"{key} "] = [str(as_text(result.params.get(key, ""))) for result in results]
    return columns


def _statistic_columns(results: Sequence[Result]) -> dict[str, list[str]]:
    """The usual statistics that any result has, then those that the tests asked for."""
    names = {}
    for title, name in _STATISTICS.items():
        if any(value is not None for value in _values_of(results, name)):
            names[title] = name
    for result in results:
        for name in result.statistics:
            if name not in _STATISTICS.values():
                names[name] = name
    columns = {}
    for title, name in names.items():
        columns[title] = [_statistic(result, name) for result in results]
    return columns


def _statistic(result: Result, name: str) -> str:
    """In one unit across the row."""
    value = getattr(result, name) if name in STATISTICS else result.statistics.get(name)
    if not has_meaning(name, result.num_runs):
        value = None
    return format_statistic(name, value, result.unit, like=result.typical)
