"""Turns a spec into its cells: one for each test, input shape and point of the matrix."""

import itertools
import math
from collections.abc import Iterator, Mapping

from pydantic import ValidationError

from benchmark.core import limits
from benchmark.core.errors import UserError, did_you_mean, explain
from benchmark.core.fields import Scalar
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.node import as_text, from_text
from benchmark.core.spec.placeholders import Placeholders
from benchmark.core.spec.sections import Spec, Test

# Fields of a test that a setting or a matrix key of the same name replaces.
SETTABLE = (
    "iter",
    "warmup",
    "launches",
    "timeout",
    "pin",
    "fixed_clocks",
    "energy",
    "counters",
    "take_turns",
)
# Begins the key of a setting that gives an input its data, as --input does.
INPUT = "input."
# Exclusions may thin a product out, but one this large is a mistake however many there are.
_LARGEST_PRODUCT = 10 * limits.CELLS_PER_JOB


def expand(spec: Spec, settings: Mapping[str, str]) -> list[Cell]:
    cells: dict[str, Cell] = {}
    shaped = (
        (position, one)
        for position, test in enumerate(spec.tests)
        for one in _by_shape(test, position)
    )
    for number, (position, test) in enumerate(shaped):
        for params in _points(test, position, settings):
            if len(cells) == limits.CELLS_PER_JOB:
                raise UserError(
                    f"tests expand to more than {limits.CELLS_PER_JOB:,} cells. Split the spec."
                )
            cell = _cell(spec, test, position, number, params, settings)
            if cell.label in cells:
                raise UserError(
                    f'tests[{position}].identifier "{cell.label}" is taken by tests[{cells[cell.label].position}], '
                    'so their results would mix. Give each its own, or use "{ID}".'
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
    replaced = {key: value for key, value in {**params, **settings}.items() if key in SETTABLE}
    try:
        test = Test.model_validate(
            test.model_dump(exclude_unset=True, exclude={"matrix", "exclude"}) | replaced
        )
        cell = Cell(
            model=spec.model,
            test=test,
            position=position,
            params=params,
            settings=dict(settings),
            program=spec.program,
            programs=spec.programs,
        )
    except ValidationError as error:
        raise UserError(
            f"tests[{position}], with its matrix and --set values: {explain(error)}"
        ) from None
    names = Placeholders(cell, {"ID": str(number)})
    alone = len(spec.tests) == 1 and all(
        len(blob.shapes) == 1 for blob in spec.tests[0].inputs.values()
    )
    identifier = names.text(test.identifier or ("{name}" if alone else "{ID}"))
    return cell.model_copy(
        update={
            "test": test.model_copy(update={"identifier": identifier}),
            "model": spec.model.model_copy(update={"name": names.text(spec.model.name)}),
        }
    )


def _by_shape(test: Test, position: int) -> list[Test]:
    """The old `inputs` form lists N shapes for each input, and means N tests."""
    counts = {len(blob.shapes) for blob in test.inputs.values()}
    if len(counts) > 1:
        raise UserError(
            f"tests[{position}].inputs must list the same number of shapes for every input."
        )
    if not counts:
        return [test]
    return [
        test.model_copy(
            update={
                "inputs": {
                    name: b.model_copy(update={"shapes": [b.shapes[n]]})
                    for name, b in test.inputs.items()
                }
            }
        )
        for n in range(counts.pop())
    ]


def _points(test: Test, position: int, settings: Mapping[str, str]) -> Iterator[dict[str, Scalar]]:
    axes = {key: _axis(values, settings.get(key)) for key, values in test.matrix.items()}
    if (size := math.prod(len(values) for values in axes.values())) > _LARGEST_PRODUCT:
        raise UserError(
            f"tests[{position}].matrix has {size:,} cells, past the limit of {limits.CELLS_PER_JOB:,}."
        )
    rules = [{key: as_text(value) for key, value in rule.items()} for rule in test.exclude]
    for number, rule in enumerate(rules):
        for key, value in rule.items():
            at = f"tests[{position}].exclude[{number}]"
            if key not in axes:
                raise UserError(
                    f'{at}: "{key}" is not a key of the matrix.{did_you_mean(key, axes)}'
                )
            if value not in map(as_text, test.matrix[key]):
                raise UserError(f'{at}: {value} is not among the matrix\'s values of "{key}".')
    kept = 0
    for values in itertools.product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        if not any(
            all(as_text(point[key]) == value for key, value in rule.items()) for rule in rules
        ):
            kept += 1
            yield point
    if not kept:
        raise UserError(f"tests[{position}].exclude leaves no cell of the matrix.")


def _axis(values: list[Scalar], pinned: str | None) -> list[Scalar]:
    """A setting pins the matrix key of its name to one value. A value listed twice runs once."""
    by_text = {as_text(value): value for value in values}
    if pinned is None:
        return list(by_text.values())
    all_text = all(isinstance(value, str) for value in values)
    return [by_text.get(pinned, pinned if all_text else from_text(pinned))]
