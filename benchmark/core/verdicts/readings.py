"""What the launches of a comparison's two sides measured, keyed so that the sides line up."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from benchmark.core.results.measurement import Measurement, pool
from benchmark.core.results.result import Side
from benchmark.core.spec.cell import Cell
from benchmark.core.verdicts.comparison import Pair
from benchmark.core.verdicts.iterations import (
    mean_change,
    mean_value,
    summary_value,
    typical_change,
)


class Key(NamedTuple):
    """It leaves out what the cell itself names, so two models or settings have the same keys."""

    # A program's output may hold several benchmarks, as llama-bench's does. These tell them apart.
    benchmark: str
    params: str
    scope: str
    type: str
    op_type: str
    metric: str

    def shares_benchmark(self, other: "Key") -> bool:
        return self.benchmark == other.benchmark and self.params == other.params


@dataclass(frozen=True)
class Reading:
    """What one launch found of one thing. `value` is the median of its iterations."""

    subject: Measurement
    value: float

    @property
    def mean(self) -> float:
        if self.subject.values:
            return mean_value(self.subject.values)
        mean = summary_value(self.subject.statistics())
        return self.value if mean is None else mean


Readings = Mapping[Key, Reading]


@dataclass(frozen=True)
class LaunchedPair:
    control: Readings
    treatment: Readings
    first: Side
    # If the launches took turns, how many of each one's iterations count.
    iterations: int = 0

    def side_by_side(self, key: Key) -> tuple[list[float], list[float]] | None:
        """Both sides' samples, if there is one for each iteration of their turns."""
        control = self.control[key].subject.values
        treatment = self.treatment[key].subject.values
        if self.iterations and len(control) == len(treatment) == self.iterations:
            return control, treatment
        return None

    def typical(self, key: Key) -> Pair:
        samples = self.side_by_side(key)
        return Pair(
            control=self.control[key].value,
            treatment=self.treatment[key].value,
            first=self.first,
            change=typical_change(*samples) if samples else None,
        )

    def means(self, key: Key) -> Pair:
        samples = self.side_by_side(key)
        return Pair(
            control=self.control[key].mean,
            treatment=self.treatment[key].mean,
            first=self.first,
            change=mean_change(*samples) if samples else None,
        )


def read_launch(cell: Cell, measurements: Iterable[Measurement]) -> Readings:
    readings = {}
    for measurement in pool(measurements):
        value = _typical(measurement)
        if value is not None:
            readings[_key(cell, measurement)] = Reading(measurement, value)
    return readings


def _typical(measurement: Measurement) -> float | None:
    if measurement.values:
        return median(measurement.values)
    return measurement.statistics().typical


def _key(cell: Cell, measurement: Measurement) -> Key:
    params = measurement.params
    own_params = [(name, params[name]) for name in sorted(params) if name not in cell.params]
    return Key(
        benchmark=measurement.identifier.removeprefix(cell.test.identifier),
        params=repr(own_params),
        scope=measurement.scope,
        type=measurement.type,
        op_type=measurement.op_type,
        metric=measurement.metric,
    )
