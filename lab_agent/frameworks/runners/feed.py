"""Puts a launch's inputs together from what the user gave and what has to be made up."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from .made_up import Maker
from .options import TWIN_FILE, Options
from .refusal import Refusal, refusing
from .shapes import Sizing
from .signature import Input, listed, twins_of
from .tensors import TEXT_SUFFIXES, Tensor, parse_tensor, read_tensor, shaped

# Enough for a decoder's cache, and little enough for a condition.
MOST_LISTED = 300


@dataclass(frozen=True)
class Feed:
    tensors: dict[str, Tensor]
    conditions: dict[str, str | int]


def describe(inputs: Sequence[Input], options: Options) -> str:
    """What the other side of a comparison needs to know in order to do the same work."""
    sizing, _ = _given(inputs, options, twin=[])
    return json.dumps([asdict(given) for given in sizing.so_far()])


def make_feed(inputs: Sequence[Input], options: Options) -> Feed:
    twin = _read_twin()
    Sizing(inputs, twin).refuse_unknown(dict(options.set))
    sizing, data = _given(inputs, options, twin)
    shapes = sizing.settle()
    maker = Maker(inputs, shapes, twins_of(inputs, twin))
    tensors, made_up = {}, []
    for given in inputs:
        name = given.name
        if name not in data:
            tensors[name], description = maker.make(given)
            made_up.append(f"{name} ({description})")
        elif data[name].ndim == 0:
            tensors[name] = np.full(shapes[name], data[name], dtype=given.dtype)
        else:
            tensors[name] = shaped(data[name], name, given.dtype, shapes[name])

    fed = [Input(given.name, given.dtype, shapes[given.name]) for given in inputs]
    conditions: dict[str, str | int] = {"inputs": listed(fed, MOST_LISTED)}
    if (declared := listed(inputs, MOST_LISTED)) != conditions["inputs"]:
        conditions["model_inputs"] = declared
    conditions["made_up_inputs"] = ", ".join(made_up[:MOST_LISTED]) or "none"
    for dim, size in sizing.dimensions().items():
        conditions[f"dimension.{dim}"] = size
    return Feed(tensors, conditions)


def find_tensor(key: str, names: Sequence[str], what: str) -> str:
    """A tensor goes by its name, or by its position from 0."""
    if key in names:
        return key
    if key.isdecimal() and int(key) < len(names):
        return names[int(key)]
    cure = f"Give a position from 0, or one of: {', '.join(names[:20])}."
    raise Refusal(f'The model has no {what} "{key}". {cure}')


def _given(
    inputs: Sequence[Input], options: Options, twin: Sequence[Input]
) -> tuple[Sizing, dict[str, Tensor]]:
    """The sizes and the data that the user gave.

    A single value has no axes, and fills its input.
    """
    dtypes = {given.name: given.dtype for given in inputs}
    sizing = Sizing(inputs, twin)
    sizing.take_settings(dict(options.offer) | dict(options.set))
    data, texts, unshaped = {}, {}, []
    for key, path in options.input:
        name, file = find_tensor(key, list(dtypes), "input"), Path(path)
        if file.suffix.lower() in TEXT_SUFFIXES:
            with refusing(f"{file.name} cannot be read as a tensor"):
                texts[name] = file.read_text(encoding="utf-8-sig")
                data[name] = parse_tensor(texts[name], dtypes[name])
        else:
            data[name] = read_tensor(file, dtypes[name])
        if file.suffix.lower() == ".npy":
            sizing.take_shape(name, data[name].shape)
        else:
            unshaped.append(name)
    for key, text in options.value:
        name = find_tensor(key, list(dtypes), "input")
        data[name] = _read_value(key, text, dtypes[name])
        if data[name].ndim:
            unshaped.append(name)
    for name in unshaped:
        if not data[name].size:
            raise Refusal(f"The data for {name} holds no values.")
        if sizing.take_count(name, data[name].shape) and (
            doubt := _doubt(data[name], texts.get(name, ""))
        ):
            raise Refusal(
                f"The data for {name} {doubt} If it is meant so, give the shape with "
                f"--set {name}=..."
            )
    return sizing, data


def _doubt(table: Tensor, text: str) -> str:
    """With a known shape the count of values would show these mistakes. Here it gives the shape."""
    if table.ndim != 2 or not text or table.dtype.kind not in "iuf":
        return ""
    numbers = np.arange(table.shape[1])
    if np.array_equal(table[0], numbers) and not np.array_equal(table[1], numbers):
        return "begins with the columns' numbers, as pandas writes them. Save it with header=False."
    if table.dtype.kind == "f" and table.shape[1] == 2 and "," in text and "." not in text:
        return "may have decimal commas. Write decimal points."
    return ""


def _read_value(key: str, text: str, dtype: str) -> Tensor:
    if np.dtype(dtype).kind in "OSU":
        return np.array(text, dtype=object)
    with refusing(f"--input {key}={text:.60} names no file, and cannot be read as values"):
        values = parse_tensor(text, dtype)
    return values.reshape(()) if values.size == 1 else values


def _read_twin() -> list[Input]:
    if not TWIN_FILE.exists():
        return []
    return [Input(**fields) for fields in json.loads(TWIN_FILE.read_bytes())]
