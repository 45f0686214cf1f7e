"""Turns a spec into its cells: one for each test, input shape and point of the matrix."""

import itertools
import math
from collections.abc import Iterator, Mapping

from pydantic import ValidationError

from benchmark.core import limits
from benchmark.core.errors import UserError, did_you_mean, explain
from benchmark.core.fields import Scalar
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.duration import sustained_seconds
from benchmark.core.spec.node import as_text, from_text
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.sections import Model, Spec, Test
from benchmark.core.spec.typos import placeholders_in

# Fields of a test that a setting or a matrix key of the same name replaces.
SETTABLE = (
    "iter",
    "warmup",
    "launches",
    "timeout",
    "duration",
    "pin",
    "fixed_clocks",
    "energy",
    "counters",
    "perfetto",
    "take_turns",
)
# The one field of a model that a setting replaces.
GROUP = "group"
# Begins the key of a setting that gives an input its data, as --input does.
INPUT = "input."
# Exclusions may thin a product out, but one this large is a mistake however many there are.
_LARGEST_PRODUCT = 10 * limits.CELLS_PER_JOB


def expand(spec: Spec, settings: Mapping[str, str]) -> list[Cell]:
    cells: dict[str, Cell] = {}
    for number, (position, test) in enumerate(_shaped_tests(spec)):
        for params in _points(test, position, settings):
            if len(cells) == limits.CELLS_PER_JOB:
                raise UserError(
                    f"tests expand to more than {limits.CELLS_PER_JOB:,} cells. Split the spec."
                )
            cell = _cell(spec, test, position, number, params, settings)
            if cell.label in cells:
                raise UserError(
                    f'tests[{position}].identifier "{cell.label}" is taken by '
                    f"tests[{cells[cell.label].position}], so their results would mix. "
                    'Give each its own, or use "{ID}".'
                )
            cells[cell.label] = cell
    return list(cells.values())


def _cell(
    spec: Spec,
    test: Test,
    position: int,
    number: int,
    params: dict[str, Scalar],
    settings: Mapping[str, str],
) -> Cell:
    fields = test.model_dump(exclude_unset=True, exclude={"matrix", "exclude"})
    for key, value in {**params, **settings}.items():
        if key in SETTABLE:
            fields[key] = value
    model = spec.model
    settings = dict(settings)
    try:
        # A spec that has a matrix key or a placeholder of this name means a thing of its own.
        if GROUP in settings and GROUP not in {*params, *placeholders_in(spec)}:
            grouped = model.model_dump(exclude_unset=True) | {GROUP: settings.pop(GROUP)}
            model = Model.model_validate(grouped)
        test = Test.model_validate(fields)
        cell = Cell(
            model=model,
            test=test,
            position=position,
            params=params,
            settings=settings,
            program=spec.program,
            programs=spec.programs,
        )
    except ValidationError as error:
        raise UserError(
            f"tests[{position}], with its matrix and --set values: {explain(error)}"
        ) from None

    try:
        duration = sustained_seconds(spec, cell)
    except UserError as error:
        raise UserError(f"tests[{position}]: {error}") from None
    if duration:
        cell = cell.model_copy(update={"duration": duration})

    placeholders = Placeholders(cell, {"ID": str(number)})
    identifier = placeholders.text(test.identifier or _default_identifier(spec))
    named_test = test.model_copy(update={"identifier": identifier})
    named_model = model.model_copy(update={"name": placeholders.text(spec.model.name)})
    return cell.model_copy(update={"test": named_test, "model": named_model})


def _default_identifier(spec: Spec) -> str:
    """A lone test goes by its model's name, and several by their numbers."""
    if len(spec.tests) > 1:
        return "{ID}"
    if any(len(given.shapes) > 1 for given in spec.tests[0].inputs.values()):
        return "{ID}"
    return "{name}"


def _shaped_tests(spec: Spec) -> Iterator[tuple[int, Test]]:
    """Each test with its position. The old `inputs` form lists N shapes, and means N tests."""
    for position, test in enumerate(spec.tests):
        counts = {len(given.shapes) for given in test.inputs.values()}
        if len(counts) > 1:
            raise UserError(
                f"tests[{position}].inputs must list the same number of shapes for every input."
            )
        if not counts:
            yield position, test
            continue
        for index in range(counts.pop()):
            yield position, _with_shape(test, index)


def _with_shape(test: Test, index: int) -> Test:
    inputs = {}
    for name, given in test.inputs.items():
        inputs[name] = given.model_copy(update={"shapes": [given.shapes[index]]})
    return test.model_copy(update={"inputs": inputs})


def _points(test: Test, position: int, settings: Mapping[str, str]) -> Iterator[dict[str, Scalar]]:
    """The points of the test's matrix that it does not exclude."""
    axes = {key: _axis(values, settings.get(key)) for key, values in test.matrix.items()}
    size = math.prod(len(values) for values in axes.values())
    if size > _LARGEST_PRODUCT:
        raise UserError(
            f"tests[{position}].matrix has {size:,} cells, "
            f"past the limit of {limits.CELLS_PER_JOB:,}."
        )
    exclusions = _exclusions(test, position)
    kept = 0
    for values in itertools.product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        texts = {key: as_text(value) for key, value in point.items()}
        if not any(exclusion.items() <= texts.items() for exclusion in exclusions):
            kept += 1
            yield point
    if not kept:
        raise UserError(f"tests[{position}].exclude leaves no cell of the matrix.")


def _exclusions(test: Test, position: int) -> list[dict[str, object]]:
    """The entries of `exclude`, with their values as text. Refuses what is not in the matrix."""
    exclusions = []
    for number, entry in enumerate(test.exclude):
        at = f"tests[{position}].exclude[{number}]"
        exclusion = {key: as_text(value) for key, value in entry.items()}
        for key, text in exclusion.items():
            if key not in test.matrix:
                hint = did_you_mean(key, test.matrix)
                raise UserError(f'{at}: "{key}" is not a key of the matrix.{hint}')
            if not any(as_text(value) == text for value in test.matrix[key]):
                raise UserError(f'{at}: {text} is not among the matrix\'s values of "{key}".')
        exclusions.append(exclusion)
    return exclusions


def _axis(values: list[Scalar], pinned: str | None) -> list[Scalar]:
    """A setting pins the matrix key of its name to one value. A value listed twice runs once."""
    by_text = {as_text(value): value for value in values}
    if pinned is None:
        return list(by_text.values())
    if pinned in by_text:
        return [by_text[pinned]]
    if all(isinstance(value, str) for value in values):
        return [pinned]
    return [from_text(pinned)]
