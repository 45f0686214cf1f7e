"""Finds keys that are probably misspelt or misplaced fields."""

from collections.abc import Collection
from difflib import get_close_matches

from pydantic import BaseModel

from benchmark.core.errors import UserError, field_path
from benchmark.core.spec.node import Node, walk
from benchmark.core.spec.placeholders import PLACEHOLDER
from benchmark.core.spec.sections import Spec

# A test's fields that would do nothing in the model or at the top level, and a run would not show it.
_OF_A_TEST = (
    *(
        "launches",
        "parser",
        "matrix",
        "exclude",
        "requires",
        "budget",
        "expected_failures",
        "primary_metric",
    ),
    *("metrics", "golden", "pin", "fixed_clocks", "energy", "counters"),
)
# The model may hold these, as placeholders or as its own fields.
_NOT_AT_THE_TOP = ("iter", "warmup", "timeout", "env")


def placeholders_in(spec: BaseModel) -> set[str]:
    """Every part of every placeholder's dotted name, and each whole name."""
    names = PLACEHOLDER.findall(spec.model_dump_json(exclude_unset=True))
    return {part for name in names for part in (name, *name.split("."))}


def refuse_typos(spec: Node, read_elsewhere: Collection[str] = ()) -> None:
    """Authors may add keys, so one is an error only if nothing uses it and it is a near miss of a field."""
    used = placeholders_in(spec)
    for at, node in walk(spec):
        fields = [field.alias or name for name, field in type(node).model_fields.items()]
        for key in node.model_extra or ():
            if key in used or key in read_elsewhere:
                continue
            if close := get_close_matches(
                key.strip().lower(), fields, n=1, cutoff=0.75 if len(key) < 6 else 0.8
            ):
                raise UserError(
                    f'{field_path((*at, key))} is not a field. Did you mean "{close[0]}"?'
                )
    if isinstance(spec, Spec):
        _refuse_misplaced(spec, used.union(read_elsewhere))


def _refuse_misplaced(spec: Spec, used: set[str]) -> None:
    """A key that a test has too may be the YAML anchor that the test refers to."""
    in_tests = {name for test in spec.tests for name in test.model_fields_set}
    misplaced = [
        f"model.{key}"
        for key in spec.model.model_extra or ()
        if key in _OF_A_TEST and key not in used
    ]
    misplaced += [key for key in spec.model_extra or () if key in _OF_A_TEST + _NOT_AT_THE_TOP]
    for path in misplaced:
        if path.removeprefix("model.") not in in_tests:
            raise UserError(
                f'{path} has no effect there. Move it into each of the "tests" that it is meant for.'
            )
