"""What a model takes: its inputs, as its runtime declares them."""

from collections.abc import Sequence
from dataclasses import dataclass

_LISTED = 8


@dataclass(frozen=True)
class Input:
    """`dims` holds a size where the model fixes one, else the dimension's name, else ""."""

    name: str
    dtype: str
    dims: Sequence[int | str]
    # True where the runtime takes other sizes than those the model states.
    resizable: bool = False
    # The rows of the smallest table that the model looks these values up in.
    table: int | None = None
    # The scale and the zero point, where integers stand for real numbers.
    quantization: Sequence[float] = ()
    # As one side of a comparison tells the other: each axis's size, where it is already fixed.
    sizes: Sequence[int | None] = ()

    def __str__(self) -> str:
        sizes = ", ".join(str(dim) or "?" for dim in self.dims)
        return f"{self.name} [{sizes}]"


def listed(inputs: Sequence[Input], most: int = _LISTED) -> str:
    names = ", ".join(map(str, inputs[:most])) or "no input"
    if len(inputs) > most:
        return f"{names} and {len(inputs) - most} more"
    return names


def twins_of(inputs: Sequence[Input], others: Sequence[Input]) -> dict[str, Input]:
    """For each input, the one of another model that stands in its place."""
    by_name = {other.name: other for other in others}
    twins = {given.name: by_name[given.name] for given in inputs if given.name in by_name}
    # An exporter may have renamed the rest.
    own_rest = [given.name for given in inputs if given.name not in twins]
    other_rest = [other for other in others if other.name not in twins]
    return twins | dict(zip(own_rest, other_rest, strict=False))
