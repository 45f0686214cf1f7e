"""Finds the tables, such as embeddings, in which a model looks its integer inputs up."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Copy:
    """An operator whose result holds values of its source, in whatever shape or type."""

    source: Hashable
    result: Hashable


@dataclass(frozen=True)
class Lookup:
    """An operator that takes the values of its source as indices into a table."""

    source: Hashable
    rows: int


def table_rows(inputs: Iterable[T], steps: Iterable[Copy | Lookup]) -> dict[T, int]:
    """For each input that is looked up, the rows of its smallest table.

    `steps` are in run order.
    """
    origins: dict[Hashable, T] = {tensor: tensor for tensor in inputs}
    rows: dict[T, int] = {}
    for step in steps:
        if step.source not in origins:
            continue
        origin = origins[step.source]
        if isinstance(step, Copy):
            origins[step.result] = origin
        else:
            rows[origin] = min(step.rows, rows.get(origin, step.rows))
    return rows
