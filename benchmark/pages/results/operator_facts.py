"""An operator's facts in words, for its own page, its row in a table and its node in a graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from benchmark.core.results.facts import OperatorFacts, TensorType, name_unless_in, operator_title
from benchmark.core.results.result import Result
from benchmark.core.results.work import Work, format_count, format_rate, units_left, work_of
from benchmark.core.units import format_quantity

_MOST_NODES = 12


@dataclass(frozen=True)
class WorkWords:
    """What is unknown is blank."""

    work: Work
    total_time: float = 0

    @property
    def share(self) -> str:
        return f"{self.work.time / (self.total_time or 1):.1%}"

    @property
    def multiply_adds(self) -> str:
        return format_count(self.work.multiply_adds)

    @property
    def parameter_bytes(self) -> str:
        return _format_bytes(self.work.parameter_bytes)

    @property
    def gflops(self) -> str:
        return format_rate(self.work.gflops)

    @property
    def gigabytes_per_second(self) -> str:
        return format_rate(self.work.gigabytes_per_second)


@dataclass(frozen=True)
class OperatorWords:
    result: Result
    total_time: float = 0
    # The accelerator or delegate that ran the operator before, where this one is back on the CPU.
    left_unit: str = ""

    @cached_property
    def facts(self) -> OperatorFacts:
        return self.result.facts or OperatorFacts()

    @cached_property
    def figures(self) -> WorkWords:
        return WorkWords(work_of([self.result]), self.total_time)

    @property
    def title(self) -> str:
        return operator_title(self.result.type, self.result.facts)

    @property
    def reads(self) -> str:
        return _listed(self.facts.inputs)

    @property
    def writes(self) -> str:
        return _listed(self.facts.outputs)

    @property
    def details(self) -> list[tuple[str, str]]:
        """Terms and their texts, of all that is known."""
        if not self.result.facts:
            return []
        figures = self.figures
        texts = {
            "Module": self.facts.module,
            "Unit": self._unit(),
            "Multiply-adds": figures.multiply_adds if figures.work.multiply_adds else "",
            "GFLOP/s": figures.gflops,
            "GB/s": figures.gigabytes_per_second,
            "Parameters": figures.parameter_bytes if figures.work.parameter_bytes else "",
            "Reads": self.reads,
            "Writes": self.writes,
            "Stands for": self._nodes(),
        }
        return [(term, text) for term, text in texts.items() if text]

    @property
    def run_as(self) -> str:
        return name_unless_in(self.title, self.result.type)

    def _unit(self) -> str:
        if self.left_unit:
            return f"{self.facts.compute_unit}, after {self.left_unit}"
        return self.facts.compute_unit

    def _nodes(self) -> str:
        nodes = self.facts.nodes
        if [node.name for node in nodes] == [self.result.type]:
            return ""
        names = [f"{node.name} ({node.op_type})" for node in nodes[:_MOST_NODES]]
        if len(nodes) > _MOST_NODES:
            names.append(f"and {len(nodes) - _MOST_NODES} more")
        return ", ".join(names)


def in_words(operators: Sequence[Result]) -> list[OperatorWords]:
    """`operators` are all of one test, in run order."""
    total_time = work_of(operators).time
    words = []
    for operator, left_unit in zip(operators, units_left(operators), strict=True):
        words.append(OperatorWords(operator, total_time, left_unit))
    return words


def _listed(tensors: Sequence[TensorType]) -> str:
    if all(tensor == TensorType() for tensor in tensors):
        return ""
    return ", ".join(str(tensor) for tensor in tensors)


def _format_bytes(count: int | None) -> str:
    if count is None:
        return ""
    return format_quantity(count, "B")
