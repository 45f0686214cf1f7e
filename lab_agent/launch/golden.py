"""Compares a launch's outputs with those of a correct run."""

import math
from pathlib import Path

import numpy as np

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.results.measurement import NET, Measurement
from benchmark.core.spec.golden import Golden
from lab_agent.frameworks.inputs.tensors import REAL_NUMBERS, TEXT_SUFFIXES, Tensor, read_tensor
from lab_agent.launch.workspace import Workspace


def compare_with_golden(workspace: Workspace) -> list[Measurement]:
    """Called after each launch, while its folder is still on the device."""
    goldens = workspace.cell.test.golden
    measurements = []
    for key, golden in goldens.items():
        try:
            actual, expected = read_with_golden(workspace, _pull_output(workspace, key), golden)
            figures = agreement(actual, expected, golden.top_k)
        except UserError as fault:
            raise UserError(f"golden.{key}: {fault}") from None
        subject = key if len(goldens) > 1 else NET
        for metric, value in figures.items():
            measurements.append(Measurement(type=subject, metric=metric, values=[value]))
    return measurements


def agreement(actual: Tensor, expected: Tensor, top_k: int) -> dict[str, float]:
    """The figures by their metrics' names. The last axis holds the classes."""
    actual, expected = _as_rows_of_classes(actual, expected)
    usable = _usable_values(actual, expected)
    figures = {
        "max_abs_error": float(np.abs(actual[usable] - expected[usable]).max()),
        "cosine_similarity": _cosine(actual[usable], expected[usable]),
    }
    actual_ranking = np.argsort(-actual, kind="stable")
    expected_ranking = np.argsort(-expected, kind="stable")
    classes = actual.shape[-1]
    for k in sorted({1, top_k}):
        # The top k of k classes or fewer always agree.
        if k < classes:
            figures[f"top{k}_agreement"] = _overlap(actual_ranking[:, :k], expected_ranking[:, :k])
    return figures


def read_with_golden(workspace: Workspace, output: Path, golden: Golden) -> tuple[Tensor, Tensor]:
    """The output's tensor, and the golden file's."""
    entry = golden.file
    stored = workspace.source(entry)
    framework = workspace.recipe.framework
    # The type of a .npy file is the best guess for that of a raw file beside it.
    if _is_npy(entry.filename):
        expected = _read(stored, entry.filename, golden.dtype, framework)
        actual = _read(output, output.name, golden.dtype or expected.dtype.name, framework)
        return actual, expected
    actual = _read(output, output.name, golden.dtype, framework)
    raw_type: str | None = golden.dtype
    if _is_npy(output.name):
        raw_type = raw_type or actual.dtype.name
    return actual, _read(stored, entry.filename, raw_type, framework)


def as_floats(tensor: Tensor) -> Tensor:
    """Without the axes of size 1, which exporters add and drop freely."""
    return np.atleast_1d(tensor.squeeze()).astype(np.float64)


def is_usable(tensor: Tensor) -> Tensor:
    """Where it is finite, and small enough that a difference can be stored."""
    return np.abs(tensor) <= limits.MAGNITUDE / 2


def _pull_output(workspace: Workspace, key: str) -> Path:
    output = workspace.cell.test.output_files.get(key)
    name = workspace.output_name(output) if output else workspace.recipe.outputs[key]
    path = workspace.pull(name)
    if not path:
        raise UserError(f'the launch did not write "{name}" in its folder.')
    return path


def _as_rows_of_classes(actual: Tensor, expected: Tensor) -> tuple[Tensor, Tensor]:
    """Where only one tensor has a shape, the other takes it."""
    actual = as_floats(actual)
    expected = as_floats(expected)
    if actual.size != expected.size or not actual.size:
        raise UserError(
            f"the output has {actual.size:,} values and the golden file {expected.size:,}. "
            'Check the "dtype" of a raw file, and that text has decimal points and no index column.'
        )
    if actual.ndim > 1 and expected.ndim > 1 and actual.shape != expected.shape:
        raise UserError(
            f"the output has the shape {list(actual.shape)} "
            f"and the golden file {list(expected.shape)}."
        )
    classes = max(actual, expected, key=np.ndim).shape[-1]
    return actual.reshape(-1, classes), expected.reshape(-1, classes)


def _usable_values(actual: Tensor, expected: Tensor) -> Tensor:
    usable: Tensor = is_usable(actual) & is_usable(expected)
    # A masked score is -inf in both, which is agreement.
    alike = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    wrong = np.count_nonzero(~usable & ~alike)
    if wrong:
        raise UserError(
            f"{wrong:,} of {actual.size:,} values are NaN or infinite in only one of the two."
        )
    if not usable.any():
        raise UserError("the output and the golden file hold no finite value.")
    return usable


def _cosine(first: Tensor, second: Tensor) -> float:
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    if not lengths:
        return float(np.array_equal(first, second))
    return float(np.clip(first @ second / lengths, -1, 1))


def _overlap(first: Tensor, second: Tensor) -> float:
    """The share of the classes in each row of `first` that the same row of `second` has too."""
    both = np.sort(np.hstack([first, second]))
    twice = np.count_nonzero(both[:, 1:] == both[:, :-1])
    return float(twice / first.size)


def _is_npy(name: str) -> bool:
    return name.lower().endswith(".npy")


def _read(path: Path, name: str, raw_type: str | None, framework: str) -> Tensor:
    is_text = name.lower().endswith(TEXT_SUFFIXES)
    dtype = raw_type or "float32"
    if is_text:
        dtype = "float64"
    tensor = read_tensor(path, dtype, name)
    if tensor.dtype.kind not in REAL_NUMBERS:
        raise UserError(f"{name} holds {tensor.dtype}, not real numbers.")
    if is_text and framework == "caffe2":
        return _without_dimensions(tensor, path)
    return tensor


def _without_dimensions(tensor: Tensor, path: Path) -> Tensor:
    """Caffe2 writes a line of dimensions, and then a line of values."""
    lines = path.read_bytes().strip().splitlines()
    if len(lines) != 2:
        return tensor
    rank = lines[0].count(b",") + 1
    if not all(size >= 1 and size % 1 == 0 for size in tensor[:rank]):
        return tensor
    shape = [int(size) for size in tensor[:rank]]
    if math.prod(shape) != tensor.size - rank:
        return tensor
    return tensor[rank:].reshape(shape)
