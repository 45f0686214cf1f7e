"""Reads and edits the few fields of an ONNX file that the lab needs, without loading its weights.

The onnx package would read a whole 2 GB model into memory, and a board may not have it. Numbers are onnx.proto's.
"""

import mmap
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .protobuf import Buffer, field, fields, text

_GRAPH = 7
_NODE, _INITIALIZER = 1, 5
_NODE_NAME, _NODE_OP_TYPE = 3, 4
_TENSOR_SIGNATURE = (1, 2, 8)  # dims, data_type, name
# The fields that lead from each kind of message to a tensor's external_data entries.
_WAYS = {
    "model": {_GRAPH: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {_NODE: "node", _INITIALIZER: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph"},
    "tensor": {13: "entry"},
}


@contextmanager
def mapped(path: Path) -> Iterator[Buffer]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if hasattr(mmap, "MADV_RANDOM"):
            data.madvise(mmap.MADV_RANDOM)
        yield data


def graph_of(model: Buffer) -> slice:
    return next(
        content for number, _, content in fields(model, slice(0, len(model))) if number == _GRAPH
    )


def external_files(path: Path) -> list[str]:
    """The data files that a model names, relative to its folder. Raises ValueError if it is not a protobuf."""
    with mapped(path) as data:
        return sorted(set(_locations(data, slice(0, len(data)), "model")))


def bare_graph(model: bytes, operators: Sequence[tuple[str, str]]) -> bytes:
    """The model without its initializers' data, and with a name for each node.

    `operators` has the name and type of each node in the order they ran, which is that of the file. The profiler makes
    up a name for a node that has none.
    """
    nodes = [content for number, _, content in fields(model, graph_of(model)) if number == _NODE]
    named = {text(model, span, _NODE_NAME) for span in nodes}
    made_up: dict[str, deque[str]] = defaultdict(deque)
    for name, op_type in operators:
        if name not in named:
            made_up[op_type].append(name)

    def node(span: slice) -> bytes:
        names = made_up[text(model, span, _NODE_OP_TYPE)]
        if text(model, span, _NODE_NAME) or not names:
            return model[span]
        # Of two values for a field, the later counts.
        return model[span] + field(_NODE_NAME, names.popleft().encode())

    def initializer(span: slice) -> bytes:
        return b"".join(
            model[whole] for number, whole, _ in fields(model, span) if number in _TENSOR_SIGNATURE
        )

    def edited(span: slice, edits: dict[int, Callable[[slice], bytes]]) -> bytes:
        return b"".join(
            field(number, edits[number](content)) if number in edits else model[whole]
            for number, whole, content in fields(model, span)
        )

    return edited(
        slice(0, len(model)),
        {_GRAPH: lambda span: edited(span, {_NODE: node, _INITIALIZER: initializer})},
    )


def _locations(data: Buffer, span: slice, kind: str) -> Iterator[str]:
    if kind == "entry":
        if text(data, span, 1) == "location":
            yield text(data, span, 2)
        return
    for number, _, content in fields(data, span):
        if number in _WAYS[kind]:
            yield from _locations(data, content, _WAYS[kind][number])
