"""Gives a spec or a bare model the matrix that was typed on the command line."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Number
from pathlib import Path

from ailab.planning.targets import SpecFile, blaming
from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.results.tokens import LENGTHS
from benchmark.core.spec.expand import INPUT
from benchmark.core.spec.node import as_text, from_text
from benchmark.core.spec.sections import Spec, Test

Matrix = Mapping[str, Sequence[str | int | float | bool | Path]]

# Each is one number, so a list of them in --set is a sweep. For another key, it may be a shape.
_COUNTS = (*LENGTHS, "threads")


def swept(
    file: SpecFile, settings: Mapping[str, str], matrix: Matrix | None
) -> tuple[SpecFile, dict[str, str]]:
    """The spec with the matrix in each of its tests, and the settings that are left."""
    axes = {key: _axis(key, values) for key, values in (matrix or {}).items()}
    left = {}
    for key, text in settings.items():
        if key in axes:
            raise UserError(f'"{key}" is both set and in the matrix. Keep one.')
        if "," in text and key in _COUNTS and not _has_own_commands(file.spec):
            axes[key] = _axis(key, [value.strip() for value in text.split(",")])
        else:
            left[key] = text
    if not axes:
        return file, left
    with blaming(file.path):
        tests = [_with_axes(test, axes) for test in file.spec.tests]
    spec = file.spec.model_copy(update={"tests": tests})
    return replace(file, spec=spec, typed_axes=tuple(axes)), left


def _axis(key: str, values: object) -> list[Scalar]:
    if key.startswith(INPUT):
        raise UserError(f"--matrix {key}: an input's data cannot be swept. Give it with --input.")
    if isinstance(values, str) or not isinstance(values, Sequence) or not values:
        raise UserError(f'The matrix has {values!r:.60} for "{key}". Give a list of values.')
    axis = []
    for value in values:
        if value == "" or not isinstance(value, str | Number | Path):
            raise UserError(f'{value!r:.60} is no value for "{key}". Write it as in {key}=1,2.')
        axis.append(from_text(str(as_text(value))))
    return axis


def _has_own_commands(spec: Spec) -> bool:
    """An author's own command may hand a list on as it is."""
    return any(test.own_commands or test.arguments for test in spec.tests)


def _with_axes(test: Test, axes: Mapping[str, list[Scalar]]) -> Test:
    """An axis replaces the test's own of that name."""
    fields = test.model_dump(exclude_unset=True)
    fields["matrix"] = {**test.matrix, **axes}
    fields["exclude"] = [entry for entry in test.exclude if _can_match(entry, axes)]
    return Test.model_validate(fields)


def _can_match(exclusion: Mapping[str, Scalar], axes: Mapping[str, list[Scalar]]) -> bool:
    for key in exclusion.keys() & axes.keys():
        if as_text(exclusion[key]) not in [as_text(value) for value in axes[key]]:
            return False
    return True
