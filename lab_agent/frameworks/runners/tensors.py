"""Reads and writes tensors as .npy, text or raw bytes."""

import csv
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .refusal import Refusal, refusing

Tensor = NDArray[Any]
TEXT_SUFFIXES = (".txt", ".csv", ".tsv")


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
    rows = [row for row in _rows(text, np.dtype(dtype).kind) if row]
    values = np.array([value for row in rows for value in row], dtype)
    is_table = len(rows) > 1 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    return values.reshape(len(rows), -1) if is_table else values


def _rows(text: str, kind: str) -> Iterator[list[float | str]]:
    """A file has one separator, so that a decimal comma or a thousands mark cannot split a value in two."""
    # numpy.savetxt writes its header as a comment, and a printed array has brackets.
    text = re.sub(r"\] *, *\[", "\n", text)
    lines = [line.strip() for line in re.sub(r"(?m)^#(?: .*)?$|[][]", "", text).splitlines()]
    separator = next((mark for mark in ";\t," if any(mark in line for line in lines)), " ")
    for number, line in enumerate(lines, start=1):
        row = " ".join(line.split()) if separator == " " else line.rstrip(f"{separator} ")
        values = []
        for cell in next(csv.reader([row], delimiter=separator, skipinitialspace=True)):
            try:
                values.append(_value(cell, kind))
            except ValueError:
                wanted = "a whole number, as in 1200" if kind in "iu" else "a number, as in -1200.5"
                found = f'"{cell:.40}"' if cell else "an empty cell"
                raise ValueError(f"line {number} has {found} in place of {wanted}") from None
        yield values


def _value(cell: str, kind: str) -> float | str:
    if kind in "OSU":
        return cell
    if kind == "b" and cell.lower() in ("true", "false"):
        return cell.lower() == "true"
    return _whole(cell) if kind in "iu" else float(cell)


def _whole(cell: str) -> int:
    """numpy.savetxt writes 101 as 1.01e+02. Digits alone do not pass through a float, which would round long ones."""
    if not float(cell).is_integer():
        raise ValueError(cell)
    return int(cell) if cell.lstrip("-").isdecimal() else int(float(cell))


def shaped(tensor: Tensor, name: str, dtype: str, shape: Sequence[int]) -> Tensor:
    """A given tensor as the input `name` takes it."""
    if tensor.size != math.prod(shape):
        raise Refusal(
            f"The data for {name} holds {tensor.size:,} values, but its shape {list(shape)} takes "
            f"{math.prod(shape):,}. Give the shape with --set {name}=..., or use a .npy file."
        )
    if not np.can_cast(tensor.dtype, dtype, "same_kind"):
        raise Refusal(f"The data for {name} holds {tensor.dtype}, but the model takes {dtype}.")
    converted = tensor.astype(dtype, order="C", copy=False)
    if converted.dtype.kind in "iu" and not np.array_equal(converted, tensor):
        raise Refusal(
            f"The data for {name} holds values that do not fit the model's {converted.dtype}."
        )
    return converted.reshape(shape)


def write_tensor(path: Path, tensor: Tensor) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        if path.suffix.lower() == ".npy":
            np.save(file, tensor, allow_pickle=False)
        elif path.suffix.lower() in TEXT_SUFFIXES:
            np.savetxt(file, tensor.reshape(-1), fmt="%.17g")
        else:
            tensor.tofile(file)
