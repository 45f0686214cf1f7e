"""Validated scalar types, and the base of every message that crosses a boundary."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, GetPydanticSchema

from benchmark.core import limits, patterns


def _number_as_text(given: object) -> object:
    # Not isinstance, which a boolean would pass.
    if type(given) is int:
        return str(given)
    return given


# Without this, a wrong value is refused once for each type that it might have had.
_ONE_FAULT = {
    "custom_error_type": "scalar_type",
    "custom_error_message": "should be one value: text, a finite number, true or false",
}

Name = Annotated[str, Field(max_length=limits.NAME_LENGTH, pattern=patterns.NO_NUL)]
Label = Annotated[str, Field(min_length=1, max_length=200, pattern=patterns.ONE_LINE)]
Identifier = Annotated[Label, BeforeValidator(_number_as_text)]
Text = Annotated[str, Field(max_length=limits.TEXT_LENGTH, pattern=patterns.NO_NUL)]
Sha256 = Annotated[str, Field(pattern=patterns.SHA256)]
Number = Annotated[float, Field(allow_inf_nan=False, ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Scalar = Annotated[
    bool | int | Number | Text, GetPydanticSchema(lambda union, schema: schema(union) | _ONE_FAULT)
]


class Message(BaseModel):
    """Frozen and validated once.

    Unknown keys are ignored, so an older reader takes a newer writer's message.
    """

    # Building a validator on first use keeps the command's start-up short.
    model_config = ConfigDict(frozen=True, defer_build=True)
