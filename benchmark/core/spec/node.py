"""The base of every section of a spec."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    TypeAdapter,
    ValidationError,
)

from benchmark.core import patterns
from benchmark.core.errors import UserError, shown
from benchmark.core.fields import Message, Scalar, Text
from benchmark.core.units import parse_quantity

Location = tuple[str | int, ...]


class Node(Message):
    """A section of a spec.

    Keys that are not fields are kept, since authors define their own as placeholders.
    """

    __pydantic_extra__: dict[str, JsonValue] = Field(init=False)
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, validate_by_name=True)


def walk(value: object, at: Location = ()) -> Iterator[tuple[Location, Node]]:
    """Every section at or below `value`, with the path to it."""
    if isinstance(value, Node):
        yield at, value
    if isinstance(value, BaseModel):
        for name in type(value).model_fields:
            yield from walk(getattr(value, name), (*at, name))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from walk(item, (*at, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk(item, (*at, index))


def as_text(value: object) -> object:
    """A scalar as a program would be given it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return str(value)
    return value


def from_text(text: str) -> Scalar:
    """The number or boolean that is written exactly so, else the text.

    Without this, 32 from a matrix and "32" from --set would be two series.
    """
    with suppress(ValidationError):
        value: Scalar = TypeAdapter(Scalar).validate_json(text)
        if as_text(value) == text:
            return value
    return text


def _listed(value: object) -> object:
    if isinstance(value, str | int | float):
        return [value]
    return value


def _in_seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    with suppress(UserError):
        amount, unit = parse_quantity(value)
        if not unit:
            return amount
        if unit == "us":
            return amount / 1e6
    raise ValueError(
        f'should be a number of seconds, or a time such as "1.5 min" (it is {shown(value)})'
    )


Texts = Annotated[list[Text], BeforeValidator(_listed)]
Seconds = Annotated[float, Field(ge=0, le=7 * 86400), BeforeValidator(_in_seconds)]
Timeout = Annotated[float, Field(gt=0, le=7 * 86400), BeforeValidator(_in_seconds)]
Environment = dict[
    Annotated[str, Field(pattern=patterns.VARIABLE)], Annotated[Text, BeforeValidator(as_text)]
]
