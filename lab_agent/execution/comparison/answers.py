"""Holds the outputs of a comparison's two sides against each other."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.verdicts.comparison import Outputs
from benchmark.core.verdicts.shapes import paired_names
from lab_agent.frameworks.inputs.tensors import REAL_NUMBERS, Tensor, read_tensor
from lab_agent.launch.golden import as_floats, is_usable, read_with_golden
from lab_agent.launch.setup import Setup

Tensors = Mapping[str, Tensor]

# Both bound `_Distance.relative`. Rounding, even to half precision, stays below the first.
_SAME_ANSWER = 0.01
# Rounding an input to eight bits stays below this.
_SAME_INPUT = 0.05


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
    # The largest difference between two values.
    largest: float
    # The length of the difference, over that of the longer tensor.
    relative: float
    fault: str = ""

    @classmethod
    def unrelated(cls, size: float, fault: str) -> "_Distance":
        return cls(cosine=0, largest=size, relative=1, fault=fault)


def read_answers(setup: Setup) -> Answers:
    """From what the side's launches have left on the host."""
    if setup.runner:
        inputs, outputs = setup.runner.rehearsed_tensors()
        return Answers(inputs, outputs)
    answers = Answers()
    goldens = setup.cell.test.golden
    for key, path in setup.batch.output_files.items():
        # A file that is no tensor of numbers is only an artifact.
        with suppress(UserError):
            setup.context.checked(path)
            if key in goldens:
                answers.outputs[key], _ = read_with_golden(setup.workspace, path, goldens[key])
            elif path.suffix.lower() == ".npy":
                tensor = read_tensor(path, "")
                if tensor.dtype.kind in REAL_NUMBERS:
                    answers.outputs[key] = tensor
    return answers


def compare_answers(control: Answers, treatment: Answers) -> Agreement:
    if not (control.outputs and treatment.outputs):
        return Agreement()
    if not _are_same_inputs(control.inputs, treatment.inputs):
        return Agreement(
            note="The outputs were not compared, since the sides take different inputs."
        )
    distances = _distances(control.outputs, treatment.outputs)
    if not distances:
        return Agreement(note="The outputs were not compared, since they hold no finite value.")

    def similarity(name: str) -> tuple[float, float]:
        return round(distances[name].cosine, 9), -distances[name].relative

    name = min(distances, key=similarity)
    worst = distances[name]
    outputs = Outputs(cosine_similarity=worst.cosine, max_abs_error=worst.largest)
    if worst.relative <= _SAME_ANSWER:
        # Another output may be only scaled, which leaves its cosine as it was.
        name = max(distances, key=lambda name: distances[name].relative)
        worst = distances[name]
    if worst.relative <= _SAME_ANSWER:
        return Agreement(outputs)
    fault = worst.fault or f"is off by {worst.relative:.0%}"
    return Agreement(outputs, differ=True, note=f"The output {name:.200} {fault}.")


def _are_same_inputs(control: Tensors, treatment: Tensors) -> bool:
    if len(control) != len(treatment):
        return False
    distances = _distances(control, treatment).values()
    return not any(distance.relative > _SAME_INPUT for distance in distances)


def _distances(control: Tensors, treatment: Tensors) -> dict[str, _Distance]:
    """For each of the control's tensors, by its name."""
    twins = dict(paired_names(control, treatment))
    distances = {}
    for name, tensor in control.items():
        if name not in twins:
            finite = np.nan_to_num(as_floats(tensor), posinf=0, neginf=0)
            size = min(_largest(finite), limits.MAGNITUDE)
            distances[name] = _Distance.unrelated(size, "is missing from the treatment")
            continue
        twin = treatment[twins[name]]
        if np.isfinite(tensor).any() or np.isfinite(twin).any():
            distances[name] = _distance(tensor, twin)
    return distances


def _distance(control: Tensor, treatment: Tensor) -> _Distance:
    before = as_floats(control)
    after = as_floats(treatment)
    size = max(_largest(before[is_usable(before)]), _largest(after[is_usable(after)]))
    if before.shape != after.shape:
        fault = f"has the shape {list(treatment.shape)}, not {list(control.shape)}"
        return _Distance.unrelated(size, fault)

    # A masked score is -inf on both sides, which is agreement.
    usable = is_usable(before) & is_usable(after)
    if not np.array_equal(before[~usable], after[~usable], equal_nan=True):
        return _Distance.unrelated(size, "has NaN or infinite values on only one side")
    before = before[usable]
    after = after[usable]
    if np.array_equal(before, after):
        return _Distance(cosine=1, largest=0, relative=0)

    length_before = _length(before)
    length_after = _length(after)
    cosine = 0.0
    if length_before and length_after:
        cosine = _product(before, after) / length_before / length_after
    longer = max(length_before, length_after) or 1
    return _Distance(
        cosine=min(max(cosine, -1), 1),
        largest=_largest(after - before),
        relative=_length(after - before) / longer,
    )


def _largest(values: Tensor) -> float:
    return float(np.abs(values).max(initial=0))


def _length(values: Tensor) -> float:
    return float(np.sqrt(_product(values, values)))


def _product(first: Tensor, second: Tensor) -> float:
    # Unlike `@`, einsum wakes no BLAS threads, which would spin beside the host's next launch.
    return float(np.einsum("i,i", first, second))
