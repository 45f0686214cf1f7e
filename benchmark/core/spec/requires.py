"""What a test asks of a device."""

import re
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
    abi: Texts = Field(default_factory=list, description="Any one of these")
    soc: Texts = Field(default_factory=list, description="Any one of these globs")
    tags: Texts = Field(default_factory=list, description="All of these")
    os: Name = Field("", description='Such as "Android", "Android 14" or "iOS >= 17.2"')
    memory: Name = Field("", description='The least memory, such as "6 GB"')

    @field_validator("os")
    @classmethod
    def _os_is_readable(cls, os: str) -> str:
        if not _OS.fullmatch(os.strip()):
            raise ValueError(f'write "{os}" like "Android", "Android 14" or "iOS >= 17.2"')
        return os.strip()

    @field_validator("memory")
    @classmethod
    def _memory_is_a_size(cls, memory: str) -> str:
        try:
            if memory and parse_quantity(memory)[1] != "B":
                raise ValueError(f'write "{memory}" with a unit of size, as in "6 GB"')
        except UserError as error:
            raise ValueError(str(error)) from None
        return memory

    def unmet_by(self, device: DeviceInfo) -> str | None:
        """The first requirement that the device lacks, in words."""
        facts = device.facts
        if self.abi and not set(self.abi) & set(facts.abis):
            return f"needs ABI {' or '.join(self.abi)}, has {', '.join(facts.abis) or 'none known'}"
        if self.soc and not any(
            fnmatchcase(facts.soc.lower(), pattern.lower()) for pattern in self.soc
        ):
            return f"needs SoC {' or '.join(self.soc)}, has {facts.soc or 'none known'}"
        if missing := [tag for tag in self.tags if tag not in facts.tags]:
            return f"needs tag {', '.join(missing)}"
        if self.os and not _runs(self.os, facts.os, facts.os_version):
            return f"needs {self.os}, has {facts.os or 'an unknown OS'} {facts.os_version}".rstrip()
        if self.memory and (facts.memory or 0) < parse_quantity(self.memory)[0]:
            return f"needs {self.memory} of memory, has {format_quantity(facts.memory, 'B')}"
        return None


def _runs(wanted: str, os: str, version: str) -> bool:
    match = _OS.fullmatch(wanted)
    if not match or (match["name"] and match["name"].lower() != os.lower()):
        return False
    if not match["version"]:
        return True
    asked = [int(part) for part in match["version"].split(".")]
    found = [int(part) for part in re.findall(r"\d+", version)]
    # Only as many parts count as were asked for, so "17" is any 17.x.
    has = (found + [0] * len(asked))[: len(asked)]
    relation = "=" if has == asked else ">" if has > asked else "<"
    return bool(found) and relation in (match["sign"] or "=")
