"""Makes up inputs that a trained model accepts, and that cost it what real ones do."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import default_rng

from .refusal import Refusal, refusing
from .shapes import is_sequence
from .signature import Input
from .tensors import Tensor

_LENGTH = re.compile(r"[\W_]*(?<![a-z])(?:seq)?len(?:gth)?s?(?![a-z]).*")
# These bound what a model generates, and describe no input.
_LIMIT = re.compile(r"(?<![a-z])(?:max|min)(?![a-z])")
# A voice's speed decides how much it says, so a random one would change the work.
_FACTOR = re.compile(r"scale|speed|temperature")
_MOST_FACTORS = 4


class MadeUp(NamedTuple):
    tensor: Tensor
    # Its values, in a word or two.
    description: str


class Maker:
    """The values are the same in every launch, and on both sides of a comparison."""

    def __init__(
        self,
        inputs: Sequence[Input],
        shapes: Mapping[str, Sequence[int]],
        twins: Mapping[str, Input],
    ) -> None:
        self._inputs = inputs
        self._shapes = shapes
        self._twins = twins
        # Each input has values of its own. Both sides of a comparison come to the same order.
        order = sorted(inputs, key=lambda given: min(given.name, twins.get(given.name, given).name))
        self._seeds = {given.name: seed for seed, given in enumerate(order)}

    def make(self, given: Input) -> MadeUp:
        shape = self._shapes[given.name]
        fault = f"The input {given.name} cannot be made with the shape {list(shape)}"
        with refusing(fault, "Give smaller sizes."):
            return self._make(given, shape)

    def _make(self, given: Input, shape: Sequence[int]) -> MadeUp:
        dtype, name = np.dtype(given.dtype), given.name.lower()
        twin = self._twins.get(given.name, given)
        random = default_rng(self._seeds[given.name])
        if dtype.kind in "OSU":
            return MadeUp(np.full(shape, "text", dtype=object), '"text"')
        if dtype.kind in "fc":
            if _FACTOR.search(name) and np.prod(shape) <= _MOST_FACTORS:
                return _filled(given, shape, 1)
            return MadeUp(
                random.random(shape, dtype=np.float32).astype(dtype, copy=False), "random"
            )
        if given.quantization and list(twin.quantization) != list(given.quantization):
            # The other side takes real numbers, or other integers for them.
            return MadeUp(_quantized(random.random(shape, dtype=np.float32), given), "random")
        if dtype.kind == "b" or "mask" in name:
            return _filled(given, shape, 1)
        if dtype.itemsize == 1 and not given.table:
            return MadeUp(random.integers(0, 256, shape, dtype=np.uint8).view(dtype), "random")
        if _LENGTH.search(name) and not _LIMIT.search(name) and set(shape[1:]) <= {1}:
            return _filled(given, shape, self._length(given))
        rows = min(filter(None, [given.table, twin.table]), default=0)
        if "position" in name and shape:
            positions = np.arange(shape[-1]) % (rows or shape[-1] or 1)
            return MadeUp(
                np.broadcast_to(positions, shape).astype(dtype, order="C"), "counting from 0"
            )
        if rows:
            rows = min(rows, np.iinfo(dtype).max + 1)
            return MadeUp(random.integers(0, rows, shape).astype(dtype), f"random below {rows}")
        # With no table in sight, 1 is the safest index. A model may have only one token type.
        return _filled(given, shape, 0 if re.search("type|segment", name) else 1)

    def _length(self, given: Input) -> int:
        """The size of the axis that an input such as `input_lengths` describes."""
        others = [other for other in self._inputs if other is not given and len(other.dims) > 1]
        for other in others:
            if given.name in other.dims:
                return self._shapes[other.name][other.dims.index(given.name)]
        stem = _LENGTH.sub("", given.name.lower())
        named = [other for other in others if stem and other.name.lower().startswith(stem)]
        sizes = {size for other in named or others for size in self._time_axes(other)}
        if len(sizes) > 1:
            option = f"--input {given.name}={max(sizes)}"
            raise Refusal(
                f"The input {given.name} is the length of one of several axes. Give "
                f"it, as in: {option}"
            )
        return sizes.pop() if sizes else 1

    def _time_axes(self, given: Input) -> list[int]:
        """The sizes of those of an input's axes that may be its length."""
        axes = list(zip(given.dims, self._shapes[given.name], strict=False))
        sequences = [size for dim, size in axes if is_sequence(str(dim))]
        free = [size for dim, size in axes[1:] if isinstance(dim, str)]
        return sequences or free or [size for _, size in axes[1:] if size > 1]


def real_values(tensor: Tensor, quantization: Sequence[float]) -> Tensor:
    if not quantization:
        return tensor
    scale, zero_point = quantization
    return (tensor.astype(np.float32) - zero_point) * scale


def _quantized(values: Tensor, given: Input) -> Tensor:
    scale, zero_point = given.quantization
    bounds = np.iinfo(given.dtype)
    steps = np.round(values / scale + zero_point)
    return np.asarray(np.clip(steps, bounds.min, bounds.max), dtype=given.dtype)


def _filled(given: Input, shape: Sequence[int], value: int) -> MadeUp:
    return MadeUp(np.full(shape, value, dtype=given.dtype), f"all {value}")
