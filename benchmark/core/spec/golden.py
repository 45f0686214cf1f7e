"""The fields of a test that name the outputs a correct run gives."""

from typing import Literal

from pydantic import Field, model_validator

from benchmark.core.fields import Label
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.node import Node

Dtype = Literal[
    "float16",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "bool",
]


class Golden(Node):
    """An entry of a test's `golden`: the file that a correct run gives for one output.

    The file's location alone may stand in place of these fields.
    """

    file: FileEntry = Field(
        description=(
            "A `.npy` file, text (`.txt`, `.csv` or `.tsv`), or else raw little-endian values."
        )
    )
    dtype: Dtype | None = Field(
        None,
        description=(
            "The type of a raw file's values, such as `float16`. The default is that of the "
            "`.npy` file that it is compared with, or else `float32`."
        ),
    )
    top_k: int = Field(
        5,
        ge=1,
        le=1000,
        description="How many of the top classes are compared, as the 5 in `top5_agreement`.",
    )

    @model_validator(mode="before")
    @classmethod
    def _a_file_is_enough(cls, given: object) -> object:
        if isinstance(given, str):
            return {"file": given}
        if not isinstance(given, dict):
            return given
        # A file's own fields may stand beside the others.
        file = {}
        others = {}
        for key, value in given.items():
            if key in FileEntry.model_fields:
                file[key] = value
            else:
                others[key] = value
        if not file:
            return others
        return {"file": file} | others


class GoldenFields(Node):
    """Part of a test."""

    golden: dict[Label, Golden] = Field(
        default_factory=dict,
        description=(
            "The files that a correct run gives. Each stands under a key of `output_files`, or "
            "under the name of an output."
        ),
    )
