"""Reads from a .tflite file how its inputs reach its tables."""

import mmap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as schema

from .tables import Copy, Lookup, table_rows

_OPERATOR = schema.BuiltinOperator
_SAME_VALUES = (
    _OPERATOR.CAST,
    _OPERATOR.RESHAPE,
    _OPERATOR.SQUEEZE,
    _OPERATOR.EXPAND_DIMS,
    _OPERATOR.TRANSPOSE,
    _OPERATOR.SLICE,
    _OPERATOR.STRIDED_SLICE,
)


def litert_tables(path: Path, inputs: Sequence[int]) -> dict[int, int]:
    """Tensors go by their indices."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return table_rows(inputs, _steps(schema.Model.GetRootAs(data)))


def _steps(model: Any) -> Iterator[Copy | Lookup]:
    graph = model.Subgraphs(0)
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(operator.OpcodeIndex())
        # Older files have only the deprecated field.
        kind = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
        if kind in _SAME_VALUES:
            yield Copy(operator.Inputs(0), operator.Outputs(0))
        elif kind == _OPERATOR.EMBEDDING_LOOKUP:
            yield Lookup(operator.Inputs(0), graph.Tensors(operator.Inputs(1)).Shape(0))
        elif kind == _OPERATOR.GATHER:
            table = graph.Tensors(operator.Inputs(0))
            if rank := table.ShapeLength():
                yield Lookup(operator.Inputs(1), table.Shape(_axis(operator) % rank))


def _axis(operator: Any) -> int:
    if not (table := operator.BuiltinOptions()):
        return 0
    options = schema.GatherOptions()
    options.Init(table.Bytes, table.Pos)
    return int(options.Axis())
