"""Where one test's time went: its slowest operators, and its modules."""

from collections.abc import Sequence

from ailab.cli.display.layout import show_table
from ailab.cli.display.output import show
from ailab.summaries.sections import filled_table
from benchmark.core.results.facts import name_unless_in, operator_title
from benchmark.core.results.modules import has_modules
from benchmark.core.results.result import Result
from benchmark.core.results.work import (
    Work,
    format_count,
    format_rate,
    unit_of,
    units_left,
    work_by_module,
    work_of,
)
from benchmark.core.units import format_quantity

_OPERATORS_SHOWN = 5
_MODULES_SHOWN = 10
_NAME_LENGTH = 70
_NUMBERS = ("Latency", "Share", "Multiply-adds", "GFLOP/s", "GB/s")
# What a narrow terminal does without, in turn.
_SPARE = ("Run as", "GB/s", "Multiply-adds", "GFLOP/s")

Row = dict[str, str]


def show_slowest(operators: Sequence[Result], of_test: str) -> None:
    total = work_of(operators)
    slowest = sorted(operators, key=_typical, reverse=True)[:_OPERATORS_SHOWN]
    has_units = len({unit_of(operator) for operator in operators}) > 1
    rows = []
    for operator in slowest:
        work = work_of([operator])
        title = operator_title(operator.type, operator.facts)
        row = {
            "Operator": _cut(title),
            "Type": operator.op_type,
            "Unit": unit_of(operator) if has_units else "",
            "Latency": format_quantity(operator.typical, operator.unit),
            "Share": _share(work, total),
            "GFLOP/s": format_rate(work.gflops),
            "GB/s": format_rate(work.gigabytes_per_second),
            "Run as": _cut(name_unless_in(title, operator.type)),
        }
        rows.append(row)
    _show(f"Slowest operators{of_test} ({len(slowest)} of {len(operators)})", rows)
    _show_exits(operators)


def _show_exits(operators: Sequence[Result]) -> None:
    """`operators` are in run order."""
    exits = []
    for operator, unit in zip(operators, units_left(operators), strict=True):
        if unit:
            exits.append((operator, unit))
    if not exits:
        return
    first, unit = exits[0]
    how_often = "once," if len(exits) == 1 else f"{len(exits):,} times, first"
    where = f"{_cut(operator_title(first.type, first.facts))} ({first.op_type})"
    show(f"The work leaves {unit} for the CPU's own kernels {how_often} at {where}.")


def show_modules(operators: Sequence[Result], of_test: str) -> None:
    modules = work_by_module(operators, fold=True)
    if not has_modules(modules):
        return
    total = work_of(operators)
    slowest = sorted(modules, key=lambda module: -modules[module].time)[:_MODULES_SHOWN]
    rows = []
    for module, work in modules.items():
        if module in slowest:
            rows.append(_module_row(module, work, total))
    rows.append(_module_row("All operators", total, total))
    _show(f"Slowest modules{of_test} ({len(slowest)} of {len(modules)})", rows)


def _module_row(name: str, work: Work, total: Work) -> Row:
    return {
        "Module": _cut(name),
        "Latency": format_quantity(work.time, "us"),
        "Share": _share(work, total),
        "Multiply-adds": format_count(work.multiply_adds),
        "GFLOP/s": format_rate(work.gflops),
    }


def _show(caption: str, rows: Sequence[Row]) -> None:
    table = filled_table(caption, rows)
    show()
    show(caption)
    show_table(table.header, table.rows, right=_NUMBERS, spare=_SPARE)


def _cut(path: str) -> str:
    """Paths differ most at their ends."""
    if len(path) <= _NAME_LENGTH:
        return path
    return "..." + path[3 - _NAME_LENGTH :]


def _share(work: Work, total: Work) -> str:
    return f"{work.time / (total.time or 1):.1%}"


def _typical(result: Result) -> float:
    return result.typical or 0
