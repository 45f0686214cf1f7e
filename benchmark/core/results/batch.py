"""The body of store-result: measurements taken together, and stored whole or not at all."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, Field

from benchmark.core import limits
from benchmark.core.fields import Count, Identifier, Label, Message, Name, Scalar, Sha256, Text
from benchmark.core.results.annotation import Annotation
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import MaybeSide, Result
from benchmark.core.results.timeline import Timeline

# The fields of a batch that each of its results repeats.
_SHARED_WITH_RESULTS = {
    "commit",
    "branch",
    "device",
    "device_hash",
    "time",
    "framework",
    "group",
    "side",
    "conditions",
    "labels",
    "note",
}


def _in_utc(time: datetime) -> datetime:
    if not 1970 <= time.year < 3000:
        raise ValueError("should lie between the years 1970 and 3000")
    if not time.tzinfo:
        return time.replace(tzinfo=UTC)
    return time.astimezone(UTC)


Time = Annotated[datetime, AfterValidator(_in_utc)]


class Revision(Message):
    """The version of the code that was measured."""

    commit: Name = Field("", max_length=200)
    branch: Name = ""
    commit_time: Time | None = None


class Batch(Annotation, Revision):
    """With `attempt`, the user, identifier, revision, device, labels and note are the job's."""

    key: Label | None = Field(
        None, description="A batch with a known key is not stored again. Default: its hash"
    )
    attempt: Count | None = None
    user_identifier: Identifier | None = None
    device: Name = ""
    device_hash: Name = ""
    time: Time | None = Field(None, description="When it was measured, if not just now")
    framework: Name = ""
    group: Name = ""
    model_hash: Name = ""
    side: MaybeSide = ""
    command: Text = ""
    conditions: dict[Label, Scalar] = Field(default_factory=dict, max_length=1000)
    graph: Sha256 | None = Field(
        None, description="An uploaded file that holds the network as it was run"
    )
    graph_format: Name = ""
    timeline: Timeline | None = Field(None, description="Of the last launch")
    results: list[Measurement] = Field(
        min_length=1, max_length=limits.ROWS_PER_BATCH, fail_fast=True
    )

    def content(self) -> str:
        """What tells it from others. Its timeline, annotation, directions and facts do not."""
        of_results = {"__all__": {"better", "facts"}}
        return self.model_dump_json(
            exclude={"timeline": True, "labels": True, "note": True, "results": of_results}
        )

    def as_results(self, **origin: object) -> list[Result]:
        shared = self.model_dump(include=_SHARED_WITH_RESULTS) | origin
        return [Result.of(measurement, **shared) for measurement in self.results]
