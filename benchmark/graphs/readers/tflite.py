"""The main subgraph of a TFLite model, read in place from a mapped file."""

import struct
from collections.abc import Callable, Iterator
from functools import cache
from mmap import ACCESS_READ, mmap
from pathlib import Path

import tflite

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.graphs.graph import (
    MAX_CONNECTIONS,
    MAX_DIMENSIONS,
    Node,
    Tensor,
    input_node,
    refuse_above,
    shape_text,
)


def read_nodes(path: Path) -> Iterator[Node]:
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        if data[4:8] != b"TFL3":
            raise UserError('it lacks the "TFL3" mark that such a file starts with')
        try:
            yield from _nodes(tflite.Model.GetRootAs(data))
        # FlatBuffers checks nothing, so a wrong offset shows as any of these.
        except (struct.error, IndexError, TypeError, AttributeError):
            raise UserError("it is cut short or damaged") from None


def _nodes(model: tflite.Model) -> Iterator[Node]:
    if not model.SubgraphsLength():
        return
    graph = model.Subgraphs(0)

    @cache
    def tensor(index: int) -> Tensor:
        found = graph.Tensors(_within(index, graph.TensorsLength()))
        refuse_above(MAX_DIMENSIONS, found.ShapeLength(), "dimensions in a tensor")
        shape = shape_text([found.Shape(axis) for axis in range(found.ShapeLength())])
        # Tensors are joined by index, and their names may be missing or repeated.
        name = _text(found.Name())
        if not name or owners.setdefault(name, index) != index:
            name = f"{name}#{index}"
        return Tensor(name, shape)

    def tensors(index_at: Callable[[int], int], count: int) -> tuple[Tensor, ...]:
        refuse_above(MAX_CONNECTIONS, count, "inputs and outputs")
        # -1 is an optional input that is left out.
        return tuple(tensor(index) for index in map(index_at, range(count)) if index != -1)

    owners: dict[str, int] = {}
    yield from map(input_node, tensors(graph.Inputs, graph.InputsLength()))
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(_within(operator.OpcodeIndex(), model.OperatorCodesLength()))
        inputs = tensors(operator.Inputs, operator.InputsLength())
        outputs = tensors(operator.Outputs, operator.OutputsLength())
        # Operators have no names. Tools call them after their outputs.
        yield Node(outputs[0].name if outputs else "", _op_type(code), inputs, outputs)


def _op_type(code: tflite.OperatorCode) -> str:
    # Old files have only the one-byte field, and in new ones it stops at 127.
    number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    return _text(code.CustomCode()) or str(
        tflite.BUILTIN_OPCODE2NAME.get(number, f"BUILTIN_{number}")
    )


def _within(index: int, length: int) -> int:
    if not 0 <= index < length:
        raise IndexError(index)
    return index


def _text(value: bytes | None) -> str:
    """A name, cut to the length that a result's name may have: the converter joins those of all that it fused."""
    refuse_above(limits.TEXT_LENGTH, len(value or b""), "characters in a name")
    return (value or b"")[: limits.NAME_LENGTH].decode(errors="replace")
