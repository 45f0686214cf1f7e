"""The fields of each of FAI-PEP's actions."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchmark.core.fields import Count, Label, Message, Name
from benchmark.core.protocol.client_messages import DEFAULT_QUEUE
from benchmark.faipep.info import listed, queue_named

Queue = Annotated[Label, AfterValidator(queue_named)]
Labels = Annotated[list[Label], BeforeValidator(listed), Field(max_length=1000)]
Ids = Annotated[list[Count], BeforeValidator(listed), Field(max_length=5000)]

# The states in which a lab reports a device.
OCCUPIED = "0"
AVAILABLE = "1"
OFFLINE = "2"


class InQueue(Message):
    job_queue: Queue = DEFAULT_QUEUE


class OfSubmission(Message):
    identifier: Label


class OfJobs(Message):
    ids: Ids


class _OnDevices(InQueue):
    devices: Labels
    hashes: Labels = Field(default_factory=list)

    @model_validator(mode="after")
    def _hashes_pair_up(self) -> Self:
        if self.hashes and len(self.hashes) != len(self.devices):
            raise ValueError(
                f"hashes has {len(self.hashes)} items and devices {len(self.devices)}: "
                "give one for each"
            )
        return self


class Add(_OnDevices, OfSubmission):
    devices: Labels = Field(min_length=1)
    user: Annotated[Name, Field(max_length=200)] = ""
    benchmarks: str


class FromLab(Message):
    claimer: Label


class Claim(_OnDevices, FromLab):
    """`devices` has a kind for each device that is free."""


class OfClaimedJobs(OfJobs, FromLab):
    pass


class LabDevice(Message):
    kind: Label
    hash: Label
    name: Name = ""
    abi: Name = ""
    os: Name = ""
    state: Literal["0", "1", "2"]

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        parts = given.split("|")
        if len(parts) not in (3, 6):
            raise ValueError(
                f"should be kind|hash|state or kind|hash|name|abi|os|state (it is {given!r:.60})"
            )
        kind, serial, *facts, state = parts
        fields = {"kind": kind, "hash": serial, "state": state}
        for name, fact in zip(("name", "abi", "os"), facts, strict=False):
            if fact != "null":
                fields[name] = fact
        return fields


class UpdateDevices(InQueue, FromLab):
    devices: Annotated[list[LabDevice], BeforeValidator(listed), Field(max_length=1000)]
    reset: bool = False


class UpdateLog(Message):
    id: Count
    log: str = ""


class Done(UpdateLog):
    status: Literal["DONE", "FAILED", "USER_ERROR", "TIMEOUT", "KILLED"]
    result: str = ""
