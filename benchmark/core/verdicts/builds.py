"""Names what was measured: its files, their hashes and sizes, its commit and its settings."""

from collections.abc import Mapping
from typing import Literal, Self, get_args

from pydantic import Field

from benchmark.core.fields import Count, Message, Name, Scalar, Text
from benchmark.core.units import format_quantity

Role = Literal["program", "model", "runtime"]
ROLES: tuple[Role, ...] = get_args(Role)
_SHORT_HASH = 8


class BuildFile(Message):
    """Several files, as of a model, have the first one's name and the hash and size of them all."""

    role: Role
    name: Text
    sha256: Text
    size: Count | None = Field(None, description="In bytes")

    def __str__(self) -> str:
        facts = [self.sha256[:_SHORT_HASH]]
        if self.size is not None:
            facts.append(format_quantity(self.size, "B"))
        return f"{self.name} ({', '.join(facts)})"

    def as_conditions(self) -> dict[str, Scalar]:
        conditions: dict[str, Scalar] = {f"{self.role}_file": self.name}
        conditions[f"{self.role}_sha256"] = self.sha256
        if self.size is not None:
            conditions[f"{self.role}_bytes"] = self.size
        return conditions


class Build(Message):
    files: list[BuildFile] = Field(default_factory=list, max_length=len(ROLES))
    commit: Name = ""
    settings: Text = Field("", description="Those that the other side does not share")

    def __str__(self) -> str:
        text = " with ".join(str(file) for file in self.files)
        if self.commit:
            text += f" at {self.commit[:12]}"
        if self.settings:
            text += f", {self.settings}"
        return text.strip(", ") or "–"

    def file(self, role: Role) -> BuildFile | None:
        for file in self.files:
            if file.role == role:
                return file
        return None

    @classmethod
    def from_conditions(
        cls, conditions: Mapping[str, Scalar], commit: str = "", settings: str = ""
    ) -> Self:
        files = []
        for role in ROLES:
            name = conditions.get(f"{role}_file")
            sha256 = conditions.get(f"{role}_sha256")
            size = conditions.get(f"{role}_bytes")
            if not (name and sha256):
                continue
            # Anyone who stores a result can write its conditions.
            if not isinstance(size, int) or not 0 <= size < 2**63:
                size = None
            files.append(BuildFile(role=role, name=str(name), sha256=str(sha256), size=size))
        return cls(files=files, commit=commit, settings=settings)


def own_settings(own: Mapping[str, object], other: Mapping[str, object]) -> str:
    differing = sorted(key for key in own if own[key] != other.get(key))
    return " ".join(f"{key}={own[key]}" for key in differing)[:1000]
