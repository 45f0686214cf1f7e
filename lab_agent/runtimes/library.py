"""A runtime's libraries, and the kind of device that they are built for."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from benchmark.core.device import Facts
from benchmark.core.executables import processor_of

ANDROID_ABIS = {"arm64": "arm64-v8a", "arm": "armeabi-v7a", "x86_64": "x86_64", "x86": "x86"}
# Within AILAB_HOME.
RUNTIMES_FOLDER = "runtimes"


@dataclass(frozen=True)
class Target:
    """`os` is as a device's facts give it. `libc` is like "glibc 2.36" or "musl", where known."""

    os: str
    abi: str
    libc: str = ""

    @classmethod
    def of(cls, facts: Facts, libc: str = "") -> Self:
        """For the ABI that the device prefers."""
        abi = facts.abis[0] if facts.abis else "unknown"
        return cls(facts.os, abi, libc.strip())

    def __str__(self) -> str:
        return f"{self.os} {self.abi}"

    @property
    def processor(self) -> str:
        return processor_of(self.abi) or self.abi

    @property
    def library_suffix(self) -> str:
        return ".dylib" if self.os == "macOS" else ".so"


@dataclass(frozen=True)
class Library:
    """A file on the agent's host, and the name that it must have on a device."""

    name: str
    path: Path
    sha256: str


@dataclass(frozen=True)
class Runtime:
    """One build of a runtime. All its libraries lie in one folder."""

    name: str
    # Empty for a user's file whose name gives none.
    version: str
    main: Library
    # Those that the main library loads from its own folder.
    beside: tuple[Library, ...]
    # The name of the archive or the file that they came from.
    origin: str

    @property
    def libraries(self) -> tuple[Library, ...]:
        return (self.main, *self.beside)
