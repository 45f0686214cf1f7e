"""A network as operators joined by named tensors, whatever file it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from benchmark.core.errors import UserError

MAX_NODES = 10_000
MAX_CONNECTIONS = 100_000
# Of all names and shapes, counted at each use.
MAX_CHARACTERS = 10_000_000
MAX_DIMENSIONS = 64
_DIMENSIONS_SHOWN = 12

# The type of the nodes that stand for a model's inputs.
INPUT = "Input"


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: str = ""


@dataclass(frozen=True)
class Node:
    name: str
    op_type: str
    inputs: tuple[Tensor, ...] = ()
    outputs: tuple[Tensor, ...] = ()

    def called(self, default: str) -> str:
        """Its name. Tools call a node that has none after its first output."""
        if self.name:
            return self.name
        if self.outputs:
            return self.outputs[0].name
        return default


@dataclass(frozen=True)
class Graph:
    """Nodes in an order in which they can run."""

    nodes: tuple[Node, ...]

    def sources(self) -> list[list[int]]:
        """For each node, the nodes that feed it.

        In-place operators reuse a tensor's name, so its latest writer counts.
        """
        writers: dict[str, int] = {}
        sources = []
        for index, node in enumerate(self.nodes):
            feeding = [writers[tensor.name] for tensor in node.inputs if tensor.name in writers]
            sources.append(list(dict.fromkeys(feeding)))
            for tensor in node.outputs:
                writers[tensor.name] = index
        return sources

    def writers(self) -> dict[str, int]:
        """By tensor, the operator that works it out. An input or a weight has none."""
        writers = {}
        for index, node in enumerate(self.nodes):
            if node.op_type != INPUT:
                writers.update({tensor.name: index for tensor in node.outputs})
        return writers

    def readers(self) -> dict[str, list[int]]:
        """By tensor, the nodes that read it."""
        readers: dict[str, list[int]] = {}
        for index, node in enumerate(self.nodes):
            for tensor in node.inputs:
                readers.setdefault(tensor.name, []).append(index)
        return readers

    def varying_tensors(self) -> set[str]:
        """Those that depend on an input, unlike weights and what is worked out from them."""
        varying: set[str] = set()
        for node in self.nodes:
            if node.op_type == INPUT or any(tensor.name in varying for tensor in node.inputs):
                varying.update(tensor.name for tensor in node.outputs)
        return varying


def input_node(tensor: Tensor) -> Node:
    return Node(tensor.name, INPUT, outputs=(tensor,))


def shape_text(dimensions: Sequence[int | str]) -> str:
    """`[1, 3, "height"]` as `1×3×height`."""
    sizes = [f"{dimension!s:.40}" for dimension in dimensions[:_DIMENSIONS_SHOWN]]
    if len(dimensions) > _DIMENSIONS_SHOWN:
        sizes.append("…")
    return "×".join(sizes)


def refuse_above(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise UserError(f"it has more than {limit:,} {things}, which is the limit")


def collect(nodes: Iterable[Node]) -> Graph:
    """The graph of these nodes. Stops taking them as soon as a limit is passed."""
    taken = []
    connections = 0
    characters = 0
    for node in nodes:
        taken.append(node)
        connections += len(node.inputs) + len(node.outputs)
        characters += _count_characters(node)
        refuse_above(MAX_NODES, len(taken), "nodes")
        refuse_above(MAX_CONNECTIONS, connections, "inputs and outputs")
        refuse_above(MAX_CHARACTERS, characters, "characters of names")
    if not taken:
        raise UserError("it holds no operators")
    return Graph(tuple(taken))


def _count_characters(node: Node) -> int:
    texts = [node.name, node.op_type]
    for tensor in node.inputs + node.outputs:
        texts += [tensor.name, tensor.shape]
    count = 0
    for text in texts:
        # Protobuf hands over bytes where a string is not UTF-8.
        if not isinstance(text, str):
            raise UserError("a name in it is not UTF-8 text")
        count += len(text)
    return count
