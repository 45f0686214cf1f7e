"""Holds the outputs of a comparison's two sides against each other."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from benchmark.core import limits
from benchmark.core.verdicts.comparison import Outputs
from benchmark.core.verdicts.shapes import paired_names
from lab_agent.execution.trial import Trial
from lab_agent.frameworks.builtin import TENSORS
from lab_agent.frameworks.runners.refusal import Refusal
from lab_agent.frameworks.runners.tensors import Tensor, read_tensor
from lab_agent.launch.golden import read_with_golden

Tensors = Mapping[str, Tensor]

# Errors are the length of the difference over that of the longer tensor. Rounding, even to half
# precision, stays below the first. Rounding an input to eight bits stays below the second.
_SAME_ANSWER, _SAME_INPUT = 0.01, 0.05


@dataclass(frozen=True)
class Answers:
    inputs: dict[str, Tensor] = field(default_factory=dict)
    outputs: dict[str, Tensor] = field(default_factory=dict)


@dataclass(frozen=True)
class Agreement:
    """`note` says which output differs, or why none was compared."""

    outputs: Outputs | None = None
    differ: bool = False
    note: str = ""


class _Distance(NamedTuple):
    cosine: float
    largest: float
    relative: float
    fault: str = ""


def read_answers(trial: Trial) -> Answers:
    """From what the trial's launches have left on the host."""
    answers, workspace = Answers(), trial.workspace
    if (path := workspace.pulled(TENSORS)).is_file():
        with np.load(path) as saved:
            for key in saved.files:
                kind, _, name = key.partition(" ")
                (answers.inputs if kind == "input" else answers.outputs)[name] = saved[key]
        return answers
    test = trial.cell.test
    for key in test.output_files:
        path = workspace.pulled(trial.output_names[key])
        # A file that is no tensor of numbers is only an artifact.
        with suppress(Refusal):
            if key in test.golden:
                answers.outputs[key] = read_with_golden(workspace, path, test.golden[key])[0]
            elif (
                path.suffix.lower() == ".npy"
                and (tensor := read_tensor(path, "")).dtype.kind in "biuf"
            ):
                answers.outputs[key] = tensor
    return answers


def compare_answers(control: Answers, treatment: Answers) -> Agreement:
    if not (control.outputs and treatment.outputs):
        return Agreement()
    inputs = _distances(control.inputs, treatment.inputs)
    are_as_many = len(control.inputs) == len(treatment.inputs)
    if not are_as_many or any(distance.relative > _SAME_INPUT for distance in inputs.values()):
        return Agreement(
            note="The outputs were not compared, since the sides take different inputs."
        )
    distances = _distances(control.outputs, treatment.outputs)
    if not distances:
        return Agreement(note="The outputs were not compared, since they hold no finite value.")

    name = min(
        distances, key=lambda name: (round(distances[name].cosine, 9), -distances[name].relative)
    )
    worst = distances[name]
    outputs = Outputs(cosine_similarity=worst.cosine, max_abs_error=worst.largest)
    if worst.relative <= _SAME_ANSWER:
        # An output that is only scaled keeps its cosine.
        name = max(distances, key=lambda name: distances[name].relative)
    if distances[name].relative <= _SAME_ANSWER:
        return Agreement(outputs)
    fault = distances[name].fault or f"is off by {distances[name].relative:.0%}"
    return Agreement(outputs, differ=True, note=f"The output {name:.200} {fault}.")


def _distances(control: Tensors, treatment: Tensors) -> dict[str, _Distance]:
    """For each of the control's tensors, by its name."""
    twins = dict(paired_names(control, treatment))
    distances = {}
    for name, tensor in control.items():
        if name not in twins:
            size = _largest(np.nan_to_num(tensor.astype(np.float64), posinf=0, neginf=0))
            distances[name] = _Distance(
                0, min(size, limits.MAGNITUDE), 1, "is missing from the treatment"
            )
        elif np.isfinite(tensor).any() or np.isfinite(treatment[twins[name]]).any():
            distances[name] = _distance(tensor, treatment[twins[name]])
    return distances


def _distance(control: Tensor, treatment: Tensor) -> _Distance:
    before, after = (
        np.atleast_1d(tensor.squeeze()).astype(np.float64) for tensor in (control, treatment)
    )
    usable = [np.abs(tensor) <= limits.MAGNITUDE / 2 for tensor in (before, after)]
    size = max(_largest(before[usable[0]]), _largest(after[usable[1]]))
    if before.shape != after.shape:
        return _Distance(
            0, size, 1, f"has the shape {list(treatment.shape)}, not {list(control.shape)}"
        )
    both = usable[0] & usable[1]
    # A masked score is -inf on both sides, which is agreement.
    if not np.array_equal(before[~both], after[~both], equal_nan=True):
        return _Distance(0, size, 1, "has NaN or infinite values on only one side")
    before, after = before[both], after[both]
    if np.array_equal(before, after):
        return _Distance(1, 0, 0)
    lengths = _length(before), _length(after)
    cosine = _product(before, after) / lengths[0] / lengths[1] if all(lengths) else 0
    relative = _length(after - before) / (max(lengths) or 1)
    return _Distance(min(max(cosine, -1), 1), _largest(after - before), relative)


def _largest(values: Tensor) -> float:
    return float(np.abs(values).max(initial=0))


def _length(values: Tensor) -> float:
    return float(np.sqrt(_product(values, values)))


def _product(first: Tensor, second: Tensor) -> float:
    # Unlike `@`, einsum wakes no BLAS threads, which would spin beside the next launch on this
    # host.
    return float(np.einsum("i,i", first, second))
