"""The operators of a Caffe2 `predict_net`, binary or text."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from benchmark.core.errors import UserError
from benchmark.graphs.graph import MAX_CONNECTIONS, Node, Tensor, input_node, refuse_above
from benchmark.graphs.readers.schema import declare, parse_text

# The weights are in `init_net`, so this is room for any net that can be drawn.
MAX_BYTES = 4_000_000

_Net = declare(
    {
        "Net": ("string name", "repeated Operator op"),
        "Operator": (
            "repeated string input",
            "repeated string output",
            "string name",
            "string type",
        ),
    },
    {},
)


def read_nodes(path: Path) -> Iterator[Node]:
    for index, operator in enumerate(_parse(path).op):
        connections = len(operator.input) + len(operator.output)
        refuse_above(MAX_CONNECTIONS, connections, "inputs and outputs")
        inputs = tuple(Tensor(name) for name in operator.input)
        outputs = tuple(Tensor(name) for name in operator.output)
        # The file lists weights and inputs alike as external. Only what the first operator takes
        # first is sure to be an input.
        if index == 0 and inputs:
            yield input_node(inputs[0])
        yield Node(operator.name, operator.type, inputs, outputs)


def _parse(path: Path) -> Any:
    """Stored files are named by their hash, so only the content tells binary from text."""
    refuse_above(MAX_BYTES, path.stat().st_size, "bytes")
    net: Any = _Net()
    with suppress(DecodeError):
        net.ParseFromString(path.read_bytes())
        if net.op:
            return net
    net.Clear()
    try:
        parse_text(path, net)
    except UserError as error:
        raise UserError(f"it is not a whole binary net, and {error}") from None
    return net
