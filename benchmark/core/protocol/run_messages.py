"""What the client and the server say to each other about labelling, hiding and deleting a run."""

from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from benchmark.core import limits
from benchmark.core.fields import Count, Identifier, Label, Message, Name
from benchmark.core.results.annotation import Annotation, LabelKey


class RunName(Message):
    """A run is a submission, an import, or one job."""

    user_identifier: Identifier | None = None
    job: Count | None = None

    @model_validator(mode="after")
    def _names_one_run(self) -> Self:
        if (self.user_identifier is None) == (self.job is None):
            raise ValueError("Give either user_identifier or job")
        return self


class Relabelling(RunName):
    labels: dict[LabelKey, Label | None] = Field(
        default_factory=dict,
        max_length=2 * limits.LABELS,
        description="Null removes a label. Those that are not named stay",
    )
    note: Name | None = Field(None, description="Empty text removes the note. Null leaves it")


class Hiding(RunName):
    hidden: bool = True


class Contents(Message):
    """All that goes when a run is deleted."""

    jobs: int
    results: int
    logs: int
    artifacts: int
    alerts: int

    def __str__(self) -> str:
        parts = []
        for plural, count in self:
            if count == 1:
                parts.append(f"1 {plural.removesuffix('s')}")
            elif count:
                parts.append(f"{count:,} {plural}")
        *first, last = parts or ["nothing"]
        if not first:
            return last
        return f"{', '.join(first)} and {last}"


class ChangeView(Message):
    action: str = Field(description="labelled, hidden, unhidden or deleted")
    job: int | None = Field(description="Null for a change to the whole submission")
    detail: str
    user: str
    time: datetime


class RunView(Annotation):
    """`labels` and `note` are those of its latest part."""

    title: str
    user: str
    hidden: bool = Field(description="Whether any part of it is hidden")
    contents: Contents
    changes: list[ChangeView] = Field(description="The latest, newest first")
