"""Finds keys that are probably misspelt or misplaced fields."""

from collections.abc import Collection
from difflib import get_close_matches

from pydantic import BaseModel

from benchmark.core.errors import UserError, field_path
from benchmark.core.spec.node import Node, walk
from benchmark.core.spec.placeholders import PLACEHOLDER
from benchmark.core.spec.sections import Spec

# A test's fields that would silently do nothing in the model or at the top level.
_OF_A_TEST = (
    "launches",
    "parser",
    "matrix",
    "exclude",
    "requires",
    "budget",
    "expected_failures",
    "primary_metric",
    "metrics",
    "golden",
    "pin",
    "fixed_clocks",
    "energy",
    "counters",
    "perfetto",
)
# The model may hold these, as placeholders or as its own fields.
_NOT_AT_THE_TOP = ("iter", "warmup", "timeout", "duration", "env")


def placeholders_in(spec: BaseModel) -> set[str]:
    """Every part of every placeholder's dotted name, and each whole name."""
    names = set()
    for name in PLACEHOLDER.findall(spec.model_dump_json(exclude_unset=True)):
        names.add(name)
        names.update(name.split("."))
    return names


def refuse_typos(spec: Node, read_elsewhere: Collection[str] = ()) -> None:
    """Authors may add keys, so one is an error only if it is unused and close to a field's name."""
    used = placeholders_in(spec).union(read_elsewhere)
    for at, node in walk(spec):
        for key in node.model_extra or ():
            if key in used:
                continue
            meant = _closest_field(node, key)
            if meant:
                raise UserError(f'{field_path((*at, key))} is not a field. Did you mean "{meant}"?')
    if isinstance(spec, Spec):
        _refuse_misplaced(spec, used)


def _closest_field(node: Node, key: str) -> str | None:
    fields = [field.alias or name for name, field in type(node).model_fields.items()]
    # One slip is a larger share of a short word.
    cutoff = 0.75 if len(key) < 6 else 0.8
    close = get_close_matches(key.strip().lower(), fields, n=1, cutoff=cutoff)
    return close[0] if close else None


def _refuse_misplaced(spec: Spec, used: set[str]) -> None:
    # A key that a test has too may be the YAML anchor that the test refers to.
    in_tests: set[str] = set()
    for test in spec.tests:
        in_tests |= test.model_fields_set

    for key in spec.model.model_extra or ():
        if key in _OF_A_TEST and key not in used and key not in in_tests:
            raise _misplaced(f"model.{key}")
    for key in spec.model_extra or ():
        if key in _OF_A_TEST + _NOT_AT_THE_TOP and key not in in_tests:
            raise _misplaced(key)


def _misplaced(path: str) -> UserError:
    return UserError(
        f'{path} has no effect there. Move it into each of the "tests" that it is meant for.'
    )
