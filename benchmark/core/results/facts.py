"""What an operator stands for in the user's model, and how much work it does."""

import math
import re

from pydantic import Field

from benchmark.core.fields import Count, Message, Name

# These stand in for a module's path, so that every operator is counted somewhere.
TOP_LEVEL = "(top level)"
ADDED = "(added by the runtime)"
NOT_LED_BACK = "(not led back)"
NO_MODULE = (TOP_LEVEL, ADDED, NOT_LED_BACK)

MOST_NODES = 100
MOST_TENSORS = 20
_MOST_TYPES_NAMED = 2
_BITS = re.compile(r"\d{1,3}")


class ModelNode(Message):
    name: Name = Field(description="That of its first output, if it has none")
    op_type: Name


class TensorType(Message):
    dtype: Name = ""
    shape: list[Count] | None = Field(None, max_length=64)

    @property
    def size(self) -> int | None:
        """In bytes."""
        bits = _BITS.search(self.dtype.replace("bool", "8"))
        if not bits or self.shape is None:
            return None
        return (math.prod(self.shape) * int(bits[0]) + 7) // 8

    def __str__(self) -> str:
        if self.shape is None:
            return self.dtype or "unknown"
        sizes = "×".join(str(size) for size in self.shape)
        return f"{self.dtype} {sizes or 'scalar'}".strip()


class OperatorFacts(Message):
    """Counts are of one pass. What is not known is null."""

    nodes: list[ModelNode] = Field(
        default_factory=list,
        max_length=MOST_NODES,
        description="Those of the user's model that it stands for, the principal one first",
    )
    module: Name = Field(NOT_LED_BACK, min_length=1)
    compute_unit: Name = ""
    inputs: list[TensorType] = Field(default_factory=list, max_length=MOST_TENSORS)
    outputs: list[TensorType] = Field(default_factory=list, max_length=MOST_TENSORS)
    parameter_bytes: Count | None = None
    moved_bytes: Count | None = Field(None, description="Its inputs and outputs, each once")
    multiply_adds: Count | None = Field(None, description="Of convolutions and matrix products")


def operator_title(name: str, facts: OperatorFacts | None) -> str:
    """The user's words for it, such as `/layer1/conv1/Conv + Relu`, or else the runtime's name."""
    if facts and facts.module == ADDED:
        return f"{name} {ADDED}"
    if not (facts and facts.nodes):
        return name
    principal, *others = facts.nodes
    if len(others) > _MOST_TYPES_NAMED:
        return f"{principal.name} + {len(others)} nodes"
    return " + ".join([principal.name, *(node.op_type for node in others)])


def name_unless_in(title: str, name: str) -> str:
    """The runtime's name for an operator, where its title does not show it already."""
    if title == name or title.startswith(f"{name} "):
        return ""
    return name
