"""The time and the work of an operator, a module or a whole model, and the rates that they give."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmark.core.results.facts import NOT_LED_BACK, OperatorFacts
from benchmark.core.results.modules import enclosing, folded, in_tree_order
from benchmark.core.results.result import Result

_PREFIXES = {"T": 1e12, "G": 1e9, "M": 1e6, "k": 1e3}


@dataclass(frozen=True)
class Work:
    """Of one pass. `time` is in microseconds."""

    time: float
    operators: int
    multiply_adds: int | None
    parameter_bytes: int | None
    moved_bytes: int | None

    @property
    def gflops(self) -> float | None:
        """A multiply-add counts as two operations, in integers too."""
        if not (self.multiply_adds and self.time):
            return None
        return 2 * self.multiply_adds / self.time / 1000

    @property
    def gigabytes_per_second(self) -> float | None:
        if not (self.moved_bytes and self.time):
            return None
        return self.moved_bytes / self.time / 1000

    @property
    def intensity(self) -> float | None:
        """Operations for each byte."""
        if not (self.multiply_adds and self.moved_bytes):
            return None
        return 2 * self.multiply_adds / self.moved_bytes


def work_of(operators: Sequence[Result]) -> Work:
    facts = [operator.facts or OperatorFacts() for operator in operators]
    return Work(
        time=math.fsum(operator.typical or 0 for operator in operators),
        operators=len(operators),
        multiply_adds=_sum(known.multiply_adds for known in facts),
        parameter_bytes=_sum(known.parameter_bytes for known in facts),
        moved_bytes=_sum(known.moved_bytes for known in facts),
    )


def module_of(operator: Result) -> str:
    return operator.facts.module if operator.facts else NOT_LED_BACK


def unit_of(operator: Result) -> str:
    return operator.facts.compute_unit if operator.facts else ""


def work_by_module(operators: Sequence[Result], fold: bool) -> dict[str, Work]:
    """In the order of their tree. With `fold`, repeated blocks count together.

    A module's figures include those of the modules within it.
    """
    modules = [module_of(operator) for operator in operators]
    if fold:
        modules = [folded(module) for module in modules]
    lineages = enclosing(set(modules))
    members = defaultdict(list)
    for operator, module in zip(operators, modules, strict=True):
        for outer in lineages[module]:
            members[outer].append(operator)

    work = {module: work_of(within) for module, within in members.items()}
    times = {module: total.time for module, total in work.items()}
    return {module: work[module] for module in in_tree_order(times)}


def units_left(operators: Sequence[Result]) -> list[str]:
    """For each operator in run order, the accelerator or delegate that the work leaves for it."""
    left = []
    previous = ""
    for operator in operators:
        unit = unit_of(operator)
        left.append(previous if unit == "cpu" and previous != "cpu" else "")
        previous = unit
    return left


def format_count(count: int | None) -> str:
    """Such as `1.814 G`. What is unknown is blank."""
    if count is None:
        return ""
    for prefix, factor in _PREFIXES.items():
        if count >= factor * 0.99995:
            return f"{count / factor:.4g} {prefix}"
    return str(count)


def format_rate(rate: float | None) -> str:
    if rate is None:
        return ""
    if rate >= 99.95:
        return f"{rate:,.0f}"
    return f"{rate:.3g}"


def _sum(counts: Iterable[int | None]) -> int | None:
    """None if any is unknown, since a part of the sum would pass for the whole."""
    total = 0
    for count in counts:
        if count is None:
            return None
        total += count
    return total
