"""The main subgraph of a TFLite model, read in place from a mapped file."""

import struct
from collections.abc import Callable, Iterator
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
    tensors = _Tensors(graph)
    for tensor in tensors.read(graph.Inputs, graph.InputsLength()):
        yield input_node(tensor)
    for position in range(graph.OperatorsLength()):
        operator = graph.Operators(position)
        code = model.OperatorCodes(_within(operator.OpcodeIndex(), model.OperatorCodesLength()))
        inputs = tensors.read(operator.Inputs, operator.InputsLength())
        outputs = tensors.read(operator.Outputs, operator.OutputsLength())
        # Operators have no names. Tools call them after their outputs.
        name = outputs[0].name if outputs else ""
        yield Node(name, _op_type(code), inputs, outputs)


class _Tensors:
    """A subgraph's tensors, each read once and given a name of its own."""

    def __init__(self, graph: tflite.SubGraph) -> None:
        self._graph = graph
        self._by_index: dict[int, Tensor] = {}
        self._names: set[str] = set()

    def read(self, index_at: Callable[[int], int], count: int) -> tuple[Tensor, ...]:
        """A list of tensors, from its FlatBuffers accessor and its length."""
        refuse_above(MAX_CONNECTIONS, count, "inputs and outputs")
        tensors = []
        for position in range(count):
            index = index_at(position)
            # -1 is an optional input that is left out.
            if index == -1:
                continue
            if index not in self._by_index:
                self._by_index[index] = self._tensor(index)
            tensors.append(self._by_index[index])
        return tuple(tensors)

    def _tensor(self, index: int) -> Tensor:
        tensor = self._graph.Tensors(_within(index, self._graph.TensorsLength()))
        refuse_above(MAX_DIMENSIONS, tensor.ShapeLength(), "dimensions in a tensor")
        shape = shape_text([tensor.Shape(axis) for axis in range(tensor.ShapeLength())])
        name = _text(tensor.Name())
        # The file joins tensors by index, so their names may be missing or repeated.
        if not name or name in self._names:
            return Tensor(f"{name}#{index}", shape)
        self._names.add(name)
        return Tensor(name, shape)


def _op_type(code: tflite.OperatorCode) -> str:
    # Old files have only the one-byte field, and in new ones it stops at 127.
    number = max(code.BuiltinCode(), code.DeprecatedBuiltinCode())
    builtin = str(tflite.BUILTIN_OPCODE2NAME.get(number, f"BUILTIN_{number}"))
    return _text(code.CustomCode()) or builtin


def _within(index: int, length: int) -> int:
    if not 0 <= index < length:
        raise IndexError(index)
    return index


def _text(value: bytes | None) -> str:
    """A name, cut as a result's name is. The converter joins those of all that it fused."""
    value = value or b""
    refuse_above(limits.TEXT_LENGTH, len(value), "characters in a name")
    return value[: limits.NAME_LENGTH].decode(errors="replace")
