"""Compares a launch's outputs with those of a correct run."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.results.measurement import NET, Measurement
from benchmark.core.spec.golden import Golden
from lab_agent.frameworks.runners.refusal import Refusal
from lab_agent.launch.workspace import Workspace

# numpy takes longer to import than a whole empty job to run, so only a test with golden outputs does.
if TYPE_CHECKING:
    from lab_agent.frameworks.runners.tensors import Tensor


def compare_with_golden(workspace: Workspace) -> list[Measurement]:
    """Called after each launch, while its folder is still on the device."""
    test, found = workspace.cell.test, []
    for key, golden in test.golden.items():
        output = test.output_files.get(key)
        name = workspace.output_name(output) if output else workspace.recipe.outputs[key]
        try:
            if not (path := workspace.pull(name)):
                raise UserError(f'the launch did not write "{name}" in its folder.')
            figures = agreement(*read_with_golden(workspace, path, golden), golden.top_k)
        except (Refusal, UserError) as fault:
            raise UserError(f"golden.{key}: {fault}") from None
        subject = key if len(test.golden) > 1 else NET
        found += [
            Measurement(type=subject, metric=metric, values=[value])
            for metric, value in figures.items()
        ]
    return found


def agreement(actual: "Tensor", expected: "Tensor", top_k: int) -> dict[str, float]:
    """By metric. Where only one tensor has a shape, the other takes it. The last axis holds the classes."""
    import numpy as np

    actual, expected = (
        np.atleast_1d(tensor.squeeze()).astype(np.float64) for tensor in (actual, expected)
    )
    if actual.size != expected.size or not actual.size:
        raise UserError(
            f"the output has {actual.size:,} values and the golden file {expected.size:,}. "
            'Check the "dtype" of a raw file, and that text has decimal points and no index column.'
        )
    if actual.ndim > 1 and expected.ndim > 1 and actual.shape != expected.shape:
        raise UserError(
            f"the output has the shape {list(actual.shape)} and the golden file {list(expected.shape)}."
        )
    classes = max(actual, expected, key=np.ndim).shape[-1]
    actual, expected = actual.reshape(-1, classes), expected.reshape(-1, classes)
    # A masked score is -inf in both, which is agreement.
    usable = (np.abs(actual) <= limits.MAGNITUDE / 2) & (np.abs(expected) <= limits.MAGNITUDE / 2)
    if wrong := np.count_nonzero(
        ~usable & (actual != expected) & ~(np.isnan(actual) & np.isnan(expected))
    ):
        raise UserError(
            f"{wrong:,} of {actual.size:,} values are NaN or infinite in only one of the two."
        )
    if not usable.any():
        raise UserError("the output and the golden file hold no finite value.")
    ours, theirs = actual[usable], expected[usable]
    lengths = np.linalg.norm(ours) * np.linalg.norm(theirs)
    cosine = np.clip(ours @ theirs / lengths, -1, 1) if lengths else np.array_equal(ours, theirs)
    figures = {
        "max_abs_error": float(np.abs(ours - theirs).max()),
        "cosine_similarity": float(cosine),
    }
    rankings = [np.argsort(-tensor, kind="stable") for tensor in (actual, expected)]
    # The top k of k classes or fewer always agree.
    for k in sorted(k for k in {1, top_k} if k < classes):
        both = np.sort(np.hstack([ranking[:, :k] for ranking in rankings]))
        figures[f"top{k}_agreement"] = np.count_nonzero(both[:, 1:] == both[:, :-1]) / (
            k * len(both)
        )
    return figures


def read_with_golden(
    workspace: Workspace, output: Path, golden: Golden
) -> tuple["Tensor", "Tensor"]:
    from lab_agent.frameworks.runners.tensors import TEXT_SUFFIXES, read_tensor

    entry = golden.file
    if not (entry.sha256 or entry.is_generated):
        raise UserError(f"{entry.filename} is a folder. Give one file.")
    stored = workspace.context.fetch(entry.sha256) if entry.sha256 else workspace.host_path(entry)
    files = [(output, output.name), (stored, entry.filename)]
    tensors: dict[int, Tensor] = {}
    raw: str | None = golden.dtype
    # A .npy file is read first: its type is the best guess for that of a raw one.
    for side, (path, name) in sorted(
        enumerate(files), key=lambda item: not item[1][1].lower().endswith(".npy")
    ):
        is_text = name.lower().endswith(TEXT_SUFFIXES)
        tensors[side] = tensor = read_tensor(path, "float64" if is_text else raw or "float32", name)
        if tensor.dtype.kind not in "biuf":
            raise UserError(f"{name} holds {tensor.dtype}, not real numbers.")
        if name.lower().endswith(".npy"):
            raw = raw or tensor.dtype.name
        elif is_text and workspace.recipe.framework == "caffe2":
            tensors[side] = _without_dimensions(tensor, path)
    return tensors[0], tensors[1]


def _without_dimensions(tensor: "Tensor", path: Path) -> "Tensor":
    """Caffe2 writes a line of dimensions, and then a line of values."""
    lines = path.read_bytes().strip().splitlines()
    rank = lines[0].count(b",") + 1 if len(lines) == 2 else 0
    if rank and all(size >= 1 and size % 1 == 0 for size in tensor[:rank]):
        shape = [int(size) for size in tensor[:rank]]
        if math.prod(shape) == tensor.size - rank:
            return tensor[rank:].reshape(shape)
    return tensor
