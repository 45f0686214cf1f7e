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
    """A .npy file, text (.txt, .csv, .tsv) or raw little-endian values."""

    file: FileEntry
    dtype: Dtype | None = Field(
        None, description="Of raw files. By default that of the other file, or float32"
    )
    top_k: int = Field(5, ge=1, le=1000)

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
        default_factory=dict, description="By key in output_files, or by output"
    )
