"""What a test asks of a device."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from pydantic import Field, field_validator

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.fields import Name
from benchmark.core.spec.node import Node, Texts
from benchmark.core.units import format_quantity, parse_quantity

_OS = re.compile(
    r"(?P<name>[A-Za-z]+)?\s*(?:(?P<sign>>=|<=|==|=|>|<)?\s*(?P<version>\d{1,9}(?:\.\d{1,9})*))?"
)


class Requires(Node):
    """The section `requires` of a test. A device must meet every field that is given."""

    abi: Texts = Field(
        default_factory=list,
        description="The device must have one of these ABIs, such as `arm64-v8a`.",
    )
    soc: Texts = Field(
        default_factory=list,
        description="The name of the device's chip must match one of these globs.",
    )
    tags: Texts = Field(default_factory=list, description="The device must have all of these tags.")
    os: Name = Field(
        "", description="The device's system, such as `Android`, `Android 14` or `iOS >= 17.2`."
    )
    memory: Name = Field(
        "", description="The least memory that the device must have, such as `6 GB`."
    )

    @field_validator("os")
    @classmethod
    def _os_is_readable(cls, os: str) -> str:
        if not _OS.fullmatch(os.strip()):
            raise ValueError(f'write "{os}" like "Android", "Android 14" or "iOS >= 17.2"')
        return os.strip()

    @field_validator("memory")
    @classmethod
    def _memory_is_a_size(cls, memory: str) -> str:
        if not memory:
            return memory
        try:
            _, unit = parse_quantity(memory)
        except UserError as error:
            raise ValueError(str(error)) from None
        if unit != "B":
            raise ValueError(f'write "{memory}" with a unit of size, as in "6 GB"')
        return memory

    def unmet_by(self, device: DeviceInfo) -> str | None:
        """The first requirement that the device lacks, in words."""
        facts = device.facts
        if self.abi and set(self.abi).isdisjoint(facts.abis):
            return lacks_abi(self.abi, device)
        soc = facts.soc.lower()
        if self.soc and not any(fnmatchcase(soc, glob.lower()) for glob in self.soc):
            return f"needs SoC {' or '.join(self.soc)}, has {facts.soc or 'none known'}"
        missing_tags = [tag for tag in self.tags if tag not in facts.tags]
        if missing_tags:
            return f"needs tag {', '.join(missing_tags)}"
        if self.os and not _runs(self.os, facts.os, facts.os_version):
            return f"needs {self.os}, has {facts.os or 'an unknown OS'} {facts.os_version}".rstrip()
        if self.memory:
            least_bytes, _ = parse_quantity(self.memory)
            if (facts.memory or 0) < least_bytes:
                return f"needs {self.memory} of memory, has {format_quantity(facts.memory, 'B')}"
        return None


def lacks_abi(abis: Iterable[str], device: DeviceInfo) -> str:
    """The words for a device that has none of these ABIs."""
    has = ", ".join(device.facts.abis) or "none known"
    return f"needs ABI {' or '.join(abis)}, has {has}"


def _runs(wanted: str, os: str, version: str) -> bool:
    match = _OS.fullmatch(wanted)
    if not match:
        return False
    if match["name"] and match["name"].lower() != os.lower():
        return False
    if not match["version"]:
        return True

    asked = [int(part) for part in match["version"].split(".")]
    found = [int(part) for part in re.findall(r"\d+", version)]
    if not found:
        return False
    # Only as many parts count as were asked for, so "17" is any 17.x.
    padded = found + [0] * len(asked)
    has = padded[: len(asked)]
    sign = match["sign"] or "="
    if has > asked:
        return ">" in sign
    if has < asked:
        return "<" in sign
    return "=" in sign
