"""Reads and writes tensors as .npy, text or raw bytes."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmark.core.errors import UserError
from lab_agent.frameworks.inputs.signature import Quantization

Tensor = NDArray[Any]
TEXT_SUFFIXES = (".txt", ".csv", ".tsv")
# numpy's kinds of type.
STRINGS = "OSU"
INTEGERS = "iu"
REAL_NUMBERS = "biuf"

# numpy.savetxt writes its header as a comment, and a printed array has brackets.
_COMMENT_OR_BRACKET = re.compile(r"(?m)^#(?: .*)?$|[][]")
_BETWEEN_ROWS = re.compile(r"\] *, *\[")


@contextmanager
def refusing(what: str, cure: str = "") -> Iterator[None]:
    """Blame the user's data for whatever numpy raises, which has no base class but Exception."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise UserError(f"{what}: {cause}. {cure}".rstrip()) from None


def read_tensor(path: Path, dtype: str, name: str = "") -> Tensor:
    """A .npy file keeps its own type and shape. Text and raw bytes are flat, and of `dtype`.

    `name` tells the file's kind, where its path does not.
    """
    name = name or path.name
    with refusing(f"{name} cannot be read as a tensor"):
        if name.lower().endswith(".npy"):
            with path.open("rb") as file:
                return np.lib.format.read_array(file)
        if name.lower().endswith(TEXT_SUFFIXES):
            return parse_tensor(path.read_text(encoding="utf-8-sig"), dtype).reshape(-1)
        return np.frombuffer(bytearray(path.read_bytes()), dtype=dtype)


def parse_tensor(text: str, dtype: str) -> Tensor:
    """Rows of one length make a table. Anything else is flat."""
    values = []
    lengths = []
    for row in _rows(text, np.dtype(dtype).kind):
        values += row
        lengths.append(len(row))
    tensor = np.array(values, dtype)
    is_table = len(lengths) > 1 and len(set(lengths)) == 1 and lengths[0] > 1
    if is_table:
        return tensor.reshape(len(lengths), -1)
    return tensor


def _rows(text: str, kind: str) -> Iterator[list[float | str]]:
    text = _COMMENT_OR_BRACKET.sub("", _BETWEEN_ROWS.sub("\n", text))
    lines = [line.strip() for line in text.splitlines()]
    separator = _separator("\n".join(lines))
    for number, line in enumerate(lines, start=1):
        if separator == " ":
            line = " ".join(line.split())
        line = line.rstrip(f"{separator} ")
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        values = []
        for cell in cells:
            try:
                values.append(_value(cell, kind))
            except ValueError:
                raise ValueError(_bad_cell(number, cell, kind)) from None
        if values:
            yield values


def _separator(text: str) -> str:
    """A file has only one, so that a decimal comma or a thousands mark cannot split a value."""
    for mark in ";\t,":
        if mark in text:
            return mark
    return " "


def _bad_cell(line: int, cell: str, kind: str) -> str:
    wanted = "a whole number, as in 1200" if kind in INTEGERS else "a number, as in -1200.5"
    found = f'"{cell:.40}"' if cell else "an empty cell"
    return f"line {line} has {found} in place of {wanted}"


def _value(cell: str, kind: str) -> float | str:
    if kind in STRINGS:
        return cell
    if kind == "b" and cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    if kind in INTEGERS:
        return _whole(cell)
    return float(cell)


def _whole(cell: str) -> int:
    # Digits alone do not pass through a float, which would round long ones.
    if cell.lstrip("-").isdecimal():
        return int(cell)
    # numpy.savetxt writes 101 as 1.01e+02.
    if not float(cell).is_integer():
        raise ValueError(cell)
    return int(float(cell))


def shaped(tensor: Tensor, name: str, dtype: str, shape: Sequence[int]) -> Tensor:
    """A given tensor as the input `name` takes it."""
    if tensor.size != math.prod(shape):
        raise UserError(
            f"The data for {name} holds {tensor.size:,} values, but its shape {list(shape)} takes "
            f"{math.prod(shape):,}. Give the shape with --set {name}=..., or use a .npy file."
        )
    if not np.can_cast(tensor.dtype, dtype, "same_kind"):
        raise UserError(f"The data for {name} holds {tensor.dtype}, but the model takes {dtype}.")
    converted = tensor.astype(dtype, order="C", copy=False)
    if converted.dtype.kind in INTEGERS and not np.array_equal(converted, tensor):
        raise UserError(
            f"The data for {name} holds values that do not fit the model's {converted.dtype}."
        )
    return converted.reshape(shape)


def real_values(tensor: Tensor, quantization: Quantization | None) -> Tensor:
    if not quantization:
        return tensor
    return (tensor.astype(np.float32) - quantization.zero_point) * quantization.scale


def write_tensor(path: Path, tensor: Tensor) -> None:
    with path.open("xb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, tensor, allow_pickle=False)
        elif path.suffix.lower() in TEXT_SUFFIXES:
            np.savetxt(file, tensor.reshape(-1), fmt="%.17g")
        else:
            tensor.tofile(file)
