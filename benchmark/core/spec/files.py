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
    name: Name = "json_converter"
    args: dict[Name, Text] = Field(default_factory=dict)


class _Entry(Node):
    filename: FileName
    location: Text = ""
    md5: Name = ""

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
    """A file or folder that the job needs.

    The client resolves `location` to `sha256`, or to a folder's `members`.
    """

    sha256: Annotated[Sha256, BeforeValidator(_in_lower_case)] | None = None
    members: dict[FileName, Sha256] | None = None
    target: Text = ""
    given_as: Name = Field(
        "", description="The file's own name, where a comparison gave it another"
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
    """A file that the program writes.

    It is pulled after each launch, and the last one is kept as an artifact.
    """

    converter: Converter | None = None
    upload: bool = True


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
