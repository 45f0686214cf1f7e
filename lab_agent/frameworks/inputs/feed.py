"""Puts a launch's inputs together from what the user gave and what has to be made up."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.jobs.params import DIMENSION
from benchmark.core.units import format_quantity
from lab_agent.frameworks.inputs.made_up import Maker
from lab_agent.frameworks.inputs.shapes import Sizing
from lab_agent.frameworks.inputs.signature import Input, listed, twins_of
from lab_agent.frameworks.inputs.tensors import (
    STRINGS,
    TEXT_SUFFIXES,
    Tensor,
    parse_tensor,
    read_tensor,
    refusing,
    shaped,
)

# Enough for a decoder's cache, and little enough for a condition.
MOST_LISTED = 300


@dataclass(frozen=True)
class DataFile:
    # As the user called it, which tells its kind.
    name: str
    path: Path


@dataclass(frozen=True)
class Given:
    """What the user has said of the inputs. The keys are names of dimensions or of inputs."""

    # Sizes that nothing else can be meant for, so that an unknown key is a mistake.
    sizes: Mapping[str, str]
    # Values that may be sizes, or may have another use.
    possible_sizes: Mapping[str, str]
    files: Mapping[str, DataFile]
    values: Mapping[str, str]


@dataclass(frozen=True)
class Feed:
    # In the order of the model's inputs.
    tensors: dict[str, Tensor]
    conditions: dict[str, Scalar]


def fixed_sizes(inputs: Sequence[Input], given: Given) -> list[Input]:
    """What the other side of a comparison needs to know in order to do the same work."""
    sizing = Sizing(inputs)
    _take_given(inputs, given, sizing)
    return sizing.so_far()


def make_feed(
    inputs: Sequence[Input], given: Given, twin: Sequence[Input], memory: int | None
) -> Feed:
    """`twin` is the other side's `fixed_sizes`, and `memory` the device's, in bytes."""
    sizing = Sizing(inputs, twin)
    sizing.refuse_unknown(given.sizes)
    data = _take_given(inputs, given, sizing)
    shapes = sizing.settle()
    fed = [Input(declared.name, declared.dtype, shapes[declared.name]) for declared in inputs]
    _refuse_too_large(fed, memory)

    maker = Maker(inputs, shapes, twins_of(inputs, twin))
    tensors = {}
    made_up = []
    for declared in inputs:
        name = declared.name
        if name not in data:
            tensors[name], description = maker.make(declared)
            made_up.append(f"{name} ({description})")
        elif data[name].ndim == 0:
            tensors[name] = np.full(shapes[name], data[name], dtype=declared.dtype)
        else:
            tensors[name] = shaped(data[name], name, declared.dtype, shapes[name])

    conditions: dict[str, Scalar] = {"inputs": listed(fed, MOST_LISTED)}
    if listed(inputs, MOST_LISTED) != conditions["inputs"]:
        conditions["model_inputs"] = listed(inputs, MOST_LISTED)
    conditions["made_up_inputs"] = ", ".join(made_up[:MOST_LISTED]) or "none"
    for dim, size in sizing.dimensions().items():
        conditions[DIMENSION + dim] = size
    return Feed(tensors, conditions)


def find_tensor(key: str, names: Sequence[str], what: str) -> str:
    """A tensor goes by its name, or by its position from 0."""
    if key in names:
        return key
    if key.isdecimal() and int(key) < len(names):
        return names[int(key)]
    cure = f"Give a position from 0, or one of: {', '.join(names[:20])}."
    raise UserError(f'The model has no {what} "{key}". {cure}')


def _refuse_too_large(fed: Sequence[Input], memory: int | None) -> None:
    """Before they are made, since that takes the agent's memory and disk."""
    needed = 0
    for tensor in fed:
        count = math.prod(int(size) for size in tensor.dims)
        needed += count * np.dtype(tensor.dtype).itemsize
    if memory and needed > memory:
        raise UserError(
            f"The inputs {listed(fed)} cannot be made: they take more than the device's "
            f"{format_quantity(memory, 'B')} of memory. Give smaller sizes."
        )


def _take_given(inputs: Sequence[Input], given: Given, sizing: Sizing) -> dict[str, Tensor]:
    """Tell `sizing` what the user's sizes and data fix, and give that data by input.

    A single value has no axes, and fills its input.
    """
    dtypes = {declared.name: declared.dtype for declared in inputs}
    sizing.take_settings({**given.possible_sizes, **given.sizes})
    data = {}
    # For data with no shape of its own: the text of its file, if it came from one.
    unshaped = {}
    for key, file in given.files.items():
        name = find_tensor(key, list(dtypes), "input")
        data[name], text = _read_file(file, dtypes[name])
        if file.name.lower().endswith(".npy"):
            sizing.take_shape(name, data[name].shape)
        else:
            unshaped[name] = text
    for key, text in given.values.items():
        name = find_tensor(key, list(dtypes), "input")
        data[name] = _read_value(key, text, dtypes[name])
        if data[name].ndim:
            unshaped[name] = ""
    for name, text in unshaped.items():
        if not data[name].size:
            raise UserError(f"The data for {name} holds no values.")
        if sizing.take_count(name, data[name].shape):
            _refuse_doubtful(name, data[name], text)
    return data


def _read_file(file: DataFile, dtype: str) -> tuple[Tensor, str]:
    """Its values, and its text if it is text. A table keeps its rows."""
    if not file.name.lower().endswith(TEXT_SUFFIXES):
        return read_tensor(file.path, dtype, file.name), ""
    with refusing(f"{file.name} cannot be read as a tensor"):
        text = file.path.read_text(encoding="utf-8-sig")
        return parse_tensor(text, dtype), text


def _refuse_doubtful(name: str, table: Tensor, text: str) -> None:
    """With a known shape the count of values would show these mistakes. Here it gives the shape."""
    if table.ndim != 2 or not text or table.dtype.kind not in "iuf":
        return
    numbers = np.arange(table.shape[1])
    if np.array_equal(table[0], numbers) and not np.array_equal(table[1], numbers):
        doubt = "begins with the columns' numbers, as pandas writes them. "
        doubt += "Save it with header=False."
    elif table.dtype.kind == "f" and table.shape[1] == 2 and "," in text and "." not in text:
        doubt = "may have decimal commas. Write decimal points."
    else:
        return
    raise UserError(
        f"The data for {name} {doubt} If it is meant so, give the shape with --set {name}=..."
    )


def _read_value(key: str, text: str, dtype: str) -> Tensor:
    if np.dtype(dtype).kind in STRINGS:
        return np.array(text, dtype=object)
    with refusing(f"--input {key}={text:.60} names no file, and cannot be read as values"):
        values = parse_tensor(text, dtype)
    if values.size == 1:
        return values.reshape(())
    return values
