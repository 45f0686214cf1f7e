"""What is known about a device."""

import re
from typing import Literal

from pydantic import Field

from benchmark.core.fields import Count, Label, Message, Name, Number, Text

# What an agent can say of a device. Only a ready one is given jobs.
DeviceState = Literal["ready", "offline", "unauthorized", "checking", "quarantined"]


class Facts(Message):
    model: Name = ""
    soc: Name = ""
    abis: list[Label] = Field(default_factory=list, description="The preferred one first")
    os: Name = Field("", description="Android, iOS, Linux or macOS")
    os_version: Name = ""
    build: Name = ""
    memory: Count | None = Field(None, description="Bytes")
    tags: list[Label] = Field(default_factory=list)


class Readings(Message):
    """What changes by the minute."""

    temperature: Number | None = Field(None, description="°C")
    battery: Number | None = Field(None, description="Percent")


class DeviceInfo(Message):
    kind: Label
    hash: Label
    platform: Label
    facts: Facts = Field(default_factory=Facts)
    state: DeviceState = "ready"
    advice: Text = Field("", description="Why it is not ready, and what to do")
    readings: Readings = Field(default_factory=Readings)
    host_commands: bool = Field(
        False, description="Whether its agent runs a spec's host-side commands"
    )


def kind_name(*parts: str) -> str:
    """The parts joined as FAI-PEP names a kind.

    Separators become dashes, and other punctuation is dropped.
    """
    joined = "-".join(part.strip() for part in parts if part.strip())
    dashed = re.sub(r"[\s/:]", "-", joined)
    name = re.sub(r"[^\w.-]", "", dashed)
    return name[:200] or "unknown"
