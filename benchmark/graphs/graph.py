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


@dataclass(frozen=True)
class Graph:
    """Nodes in an order in which they can run."""

    nodes: tuple[Node, ...]

    def sources(self) -> list[list[int]]:
        """For each node, the nodes that feed it. In-place operators reuse a name, so its latest writer counts."""
        writers: dict[str, int] = {}
        sources = []
        for index, node in enumerate(self.nodes):
            sources.append(
                list(dict.fromkeys(writers[t.name] for t in node.inputs if t.name in writers))
            )
            writers.update((tensor.name, index) for tensor in node.outputs)
        return sources


def input_node(tensor: Tensor) -> Node:
    return Node(tensor.name, INPUT, outputs=(tensor,))


def shape_text(dimensions: Sequence[int | str]) -> str:
    """`[1, 3, "height"]` as `1×3×height`."""
    shown = "×".join(f"{dimension!s:.40}" for dimension in dimensions[:_DIMENSIONS_SHOWN])
    return shown + ("×…" if len(dimensions) > _DIMENSIONS_SHOWN else "")


def refuse_above(limit: int, count: int, things: str) -> None:
    if count > limit:
        raise UserError(f"it has more than {limit:,} {things}, which is the limit")


def collect(nodes: Iterable[Node]) -> Graph:
    """The graph of these nodes. Stops taking them as soon as a limit is passed."""
    taken = []
    connections = characters = 0
    for node in nodes:
        taken.append(node)
        tensors = node.inputs + node.outputs
        texts = [node.name, node.op_type, *(tensor.name for tensor in tensors)]
        # Protobuf hands over bytes where a string is not UTF-8.
        if not all(isinstance(text, str) for text in texts):
            raise UserError("a name in it is not UTF-8 text")
        connections += len(tensors)
        characters += sum(map(len, texts)) + sum(len(tensor.shape) for tensor in tensors)
        refuse_above(MAX_NODES, len(taken), "nodes")
        refuse_above(MAX_CONNECTIONS, connections, "inputs and outputs")
        refuse_above(MAX_CHARACTERS, characters, "characters of names")
    if not taken:
        raise UserError("it holds no operators")
    return Graph(tuple(taken))
