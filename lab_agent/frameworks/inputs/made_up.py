"""Makes up inputs that a trained model accepts, and that cost it what real ones do."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng

from benchmark.core.errors import UserError
from lab_agent.frameworks.inputs.shapes import is_sequence
from lab_agent.frameworks.inputs.signature import Input, Quantization
from lab_agent.frameworks.inputs.tensors import STRINGS, Tensor, refusing

_LENGTH = re.compile(r"[\W_]*(?<![a-z])(?:seq)?len(?:gth)?s?(?![a-z]).*")
# These bound what a model generates, and describe no input.
_LIMIT = re.compile(r"(?<![a-z])(?:max|min)(?![a-z])")
# A voice's speed decides how much it says, so a random one would change the work.
_FACTOR = re.compile(r"scale|speed|temperature")
_MOST_FACTORS = 4
_TOKEN_TYPE = re.compile(r"type|segment")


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
        order = sorted(inputs, key=self._shared_name)
        self._seeds = {given.name: seed for seed, given in enumerate(order)}

    def make(self, given: Input) -> MadeUp:
        shape = self._shapes[given.name]
        random = default_rng(self._seeds[given.name])
        kind = np.dtype(given.dtype).kind
        fault = f"The input {given.name} cannot be made with the shape {list(shape)}"
        with refusing(fault, "Give smaller sizes."):
            if kind in STRINGS:
                return MadeUp(np.full(shape, "text", dtype=object), '"text"')
            if kind in "fc":
                return _floats(given, shape, random)
            return self._integers(given, shape, random)

    def _twin(self, given: Input) -> Input:
        return self._twins.get(given.name, given)

    def _shared_name(self, given: Input) -> str:
        return min(given.name, self._twin(given).name)

    def _integers(self, given: Input, shape: Sequence[int], random: Generator) -> MadeUp:
        dtype = np.dtype(given.dtype)
        name = given.name.lower()
        twin = self._twin(given)
        if given.quantization and twin.quantization != given.quantization:
            # The other side takes real numbers, or other integers for them.
            values = random.random(shape, dtype=np.float32)
            return MadeUp(_quantized(values, given.quantization, given.dtype), "random")
        if dtype.kind == "b" or "mask" in name:
            return _filled(given, shape, 1)
        if dtype.itemsize == 1 and not given.table:
            return MadeUp(random.integers(0, 256, shape, dtype=np.uint8).view(dtype), "random")
        if _is_length(name, shape):
            return _filled(given, shape, self._length(given))
        tables = [rows for rows in (given.table, twin.table) if rows]
        rows = min(tables, default=0)
        if "position" in name and shape:
            return _positions(given, shape, rows)
        if rows:
            rows = min(rows, np.iinfo(dtype).max + 1)
            return MadeUp(random.integers(0, rows, shape).astype(dtype), f"random below {rows}")
        # A model may have only one token type.
        if _TOKEN_TYPE.search(name):
            return _filled(given, shape, 0)
        # With no table in sight, 1 is the safest index.
        return _filled(given, shape, 1)

    def _length(self, given: Input) -> int:
        """The size of the axis that an input such as `input_lengths` describes."""
        others = [other for other in self._inputs if other is not given and len(other.dims) > 1]
        for other in others:
            if given.name in other.dims:
                axis = other.dims.index(given.name)
                return self._shapes[other.name][axis]
        stem = _LENGTH.sub("", given.name.lower())
        named = [other for other in others if other.name.lower().startswith(stem)]
        sizes = set()
        for other in named or others:
            sizes.update(self._time_axes(other))
        if len(sizes) > 1:
            raise UserError(
                f"The input {given.name} is the length of one of several axes. "
                f"Give it, as in: --input {given.name}={max(sizes)}"
            )
        return max(sizes, default=1)

    def _time_axes(self, given: Input) -> list[int]:
        """The sizes of those of an input's axes that may be its length, by the surest sign."""
        sequences = []
        free = []
        long = []
        for axis, size in enumerate(self._shapes[given.name][: len(given.dims)]):
            dim = given.dims[axis]
            if is_sequence(str(dim)):
                sequences.append(size)
            # The first axis is the batch.
            if axis > 0 and isinstance(dim, str):
                free.append(size)
            if axis > 0 and size > 1:
                long.append(size)
        return sequences or free or long


def _floats(given: Input, shape: Sequence[int], random: Generator) -> MadeUp:
    if _FACTOR.search(given.name.lower()) and np.prod(shape) <= _MOST_FACTORS:
        return _filled(given, shape, 1)
    values = random.random(shape, dtype=np.float32)
    return MadeUp(values.astype(given.dtype, copy=False), "random")


def _is_length(name: str, shape: Sequence[int]) -> bool:
    is_one_per_row = set(shape[1:]) <= {1}
    return is_one_per_row and bool(_LENGTH.search(name)) and not _LIMIT.search(name)


def _positions(given: Input, shape: Sequence[int], rows: int) -> MadeUp:
    positions = np.arange(shape[-1])
    if rows:
        positions %= rows
    tensor = np.broadcast_to(positions, shape).astype(given.dtype, order="C")
    return MadeUp(tensor, "counting from 0")


def _quantized(values: Tensor, quantization: Quantization, dtype: str) -> Tensor:
    bounds = np.iinfo(dtype)
    steps = np.round(values / quantization.scale + quantization.zero_point)
    return np.asarray(np.clip(steps, bounds.min, bounds.max), dtype=dtype)


def _filled(given: Input, shape: Sequence[int], value: int) -> MadeUp:
    return MadeUp(np.full(shape, value, dtype=given.dtype), f"all {value}")
