"""Files that a spec names: those it is given, and those its program leaves behind."""

from collections.abc import Callable
from typing import Annotated, TypeVar, cast
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from benchmark.core.fields import Name, Sha256, Text
from benchmark.core.spec.node import Location, Node

# A location that begins with one of these names a file that the job itself makes.
_JOB_FOLDERS = ("{HOSTDIR}", "{TEMPDIR}", "{TGTDIR}")

T = TypeVar("T")


def inside_folder(name: str) -> str:
    """`name`, if it is a relative path that cannot leave the job's folder."""
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if not parts or name.startswith("/") or ".." in parts or not name.isprintable():
        raise ValueError(
            f'{name!r:.80} must be a name inside the job\'s folder, with no leading "/" and no ".."'
        )
    if max(len(part.encode()) for part in parts) > 255:
        raise ValueError(
            f"{name!r:.40}... is longer than the 255 bytes that a file's name can have"
        )
    return "/".join(parts)


FileName = Annotated[Name, AfterValidator(inside_folder)]


def is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _in_lower_case(given: object) -> object:
    """PowerShell prints a sum in capitals."""
    if isinstance(given, str):
        return given.lower()
    return given


class Converter(Node):
    """The section `converter` of a model or of an output file.

    It reads JSON on a line of the output as if that were an observer line.
    """

    name: Name = Field(
        "json_converter",
        description=(
            "Either `json_converter` or `json_with_identifier_converter`. Another name gets a "
            "warning, and is read in the same way."
        ),
    )
    args: dict[Name, Text] = Field(
        default_factory=dict,
        description=(
            "Its key `identifier` gives the text that the JSON follows on a line. Without it, "
            "JSON is taken from any line."
        ),
    )


class _Entry(Node):
    filename: FileName = Field(
        description=(
            "The file's name on the device. You may leave it out if you give a `location`, whose "
            "last part is then used."
        )
    )
    location: Text = Field("", description="Where the file is, such as a path or a URL.")
    md5: Name = Field(
        "", description="The MD5 sum that the file must have. An output's is not checked."
    )

    @model_validator(mode="before")
    @classmethod
    def _name_from_location(cls, given: object) -> object:
        if isinstance(given, str):
            given = {"location": given}
        if not isinstance(given, dict) or "filename" in given:
            return given
        path = given.get("location")
        if not isinstance(path, str):
            return given
        if is_url(path):
            path = unquote(urlsplit(path).path)
        _, _, filename = path.rstrip("/").rpartition("/")
        return given | {"filename": filename}


class FileEntry(_Entry):
    """A file or a folder that the job needs, as in `program`, `model.files` or `input_files`.

    Its location alone may stand in place of these fields.
    """

    sha256: Annotated[Sha256, BeforeValidator(_in_lower_case)] | None = Field(
        None,
        description=(
            "The SHA-256 sum that the file must have. The client fills it in if you do not."
        ),
    )
    members: dict[FileName, Sha256] | None = Field(
        None, description="The SHA-256 sum of each file in a folder. The client fills it in."
    )
    target: Text = Field(
        "",
        description=(
            "Accepted for FAI-PEP's sake, with no effect. Every file lies in the launch's folder."
        ),
    )
    given_as: Name = Field(
        "",
        description=(
            "The file's own name, where a comparison gave it another. The client fills it in."
        ),
    )

    @property
    def is_generated(self) -> bool:
        return self.location.startswith(_JOB_FOLDERS)

    @property
    def contents(self) -> dict[str, str]:
        """The hash of each file that this entry puts into the job's folder, by its name there."""
        if self.members is not None:
            return {f"{self.filename}/{name}": sha256 for name, sha256 in self.members.items()}
        if self.sha256:
            return {self.filename: self.sha256}
        return {}


class OutputFile(_Entry):
    """An entry of a test's `output_files`: a file that the program writes.

    It is pulled from the device after each launch, and the last one is kept as an artifact.
    """

    converter: Converter | None = Field(
        None, description="If this is given, the file is read for results too."
    )
    upload: bool = Field(True, description="Whether the file is kept as an artifact of the job.")


def map_files(value: T, change: Callable[[Location, FileEntry], FileEntry], at: Location = ()) -> T:
    """A copy of `value` with every file entry in it replaced by `change(path, entry)`."""
    if isinstance(value, FileEntry):
        return cast(T, change(at, value))
    if isinstance(value, BaseModel):
        fields = {}
        for name in value.model_fields_set & type(value).model_fields.keys():
            fields[name] = map_files(getattr(value, name), change, (*at, name))
        return value.model_copy(update=fields)
    if isinstance(value, dict):
        return cast(T, {key: map_files(item, change, (*at, key)) for key, item in value.items()})
    if isinstance(value, list):
        return cast(T, [map_files(item, change, (*at, index)) for index, item in enumerate(value)])
    return value
