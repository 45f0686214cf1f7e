"""What a model takes and gives, as it declares them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

_LISTED = 8


@dataclass(frozen=True)
class Quantization:
    """How a tensor's integers stand for real numbers."""

    scale: float
    zero_point: int


@dataclass(frozen=True)
class Input:
    """`dims` holds a size where the model fixes one, else the dimension's name, else ""."""

    name: str
    # As numpy names it: "object" for strings, and "" if it is no tensor that numpy can hold.
    dtype: str
    dims: Sequence[int | str]
    # True where the runtime takes other sizes than those the model states.
    resizable: bool = False
    # The rows of the smallest table that the model looks these values up in.
    table: int | None = None
    quantization: Quantization | None = None
    # As one side of a comparison tells the other: each axis's size, where it is already fixed.
    sizes: Sequence[int | None] = ()

    def __str__(self) -> str:
        sizes = ", ".join(str(dim) or "?" for dim in self.dims)
        return f"{self.name} [{sizes}]"


@dataclass(frozen=True)
class Output:
    name: str
    # False for strings, sequences and maps, and for a type that numpy lacks.
    is_numeric: bool
    dims: Sequence[int | str] = ()


@dataclass(frozen=True)
class Signature:
    inputs: list[Input]
    outputs: list[Output]
    # The rows of the table of positions that a decoder's attention looks up by itself.
    rotary_positions: int | None = None
    # By the name of a decoder's cache: the size of its last axis, as the attention has it.
    head_sizes: Mapping[str, int] = field(default_factory=dict)


def listed(inputs: Sequence[Input], most: int = _LISTED) -> str:
    names = ", ".join(str(given) for given in inputs[:most]) or "no input"
    if len(inputs) > most:
        return f"{names} and {len(inputs) - most} more"
    return names


def twins_of(inputs: Sequence[Input], others: Sequence[Input]) -> dict[str, Input]:
    """For each input, the one of another model that stands in its place."""
    by_name = {other.name: other for other in others}
    twins = {}
    # An exporter may have renamed these, so they pair up in their order.
    renamed = []
    for given in inputs:
        if given.name in by_name:
            twins[given.name] = by_name[given.name]
        else:
            renamed.append(given.name)
    unpaired = [other for other in others if other.name not in twins]
    return twins | dict(zip(renamed, unpaired, strict=False))
