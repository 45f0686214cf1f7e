"""Reads many of a device's small kernel files, and Android's dumps, in one round trip."""

import glob
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import groupby

from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device

CPU = "/sys/devices/system/cpu/cpu[0-9]*"
_DUMP = "==dumpsys=="
# What grep prints. A folder's name may hold a colon, as in intel-rapl:0, but the names of the files
# that are read do not.
_PATH_AND_CONTENT = re.compile(r"(/\S*/[^/:\s]+):(.*)")

# The content of a folder's files, by name.
Folder = dict[str, str]


@dataclass(frozen=True)
class Snapshot:
    """Each one-line file that could be read, by path, and what `dumpsys` printed."""

    files: dict[str, str]
    dump: str = ""

    def folders(self, pattern: str) -> dict[str, Folder]:
        """For each folder that matches, its files by name."""
        found: dict[str, Folder] = {}
        for path, text in self.files.items():
            folder, _, name = path.rpartition("/")
            if folder.count("/") == pattern.count("/") and fnmatchcase(folder, pattern):
                found.setdefault(folder, {})[name] = text
        return found

    def dumped(self, name: str) -> str | None:
        """The value of a `name: value` line of the dump."""
        line = re.search(rf"^ *{re.escape(name)}: *(\S+)", self.dump, re.MULTILINE)
        return line[1] if line else None


def has_sysfs(device: Device) -> bool:
    """An iPhone's commands run on a Mac, whose sensors and tools say nothing of the phone."""
    return device.info.facts.os not in ("iOS", "macOS")


def is_android(device: Device) -> bool:
    return device.info.platform == "android"


def paths(folder: str, *names: str) -> list[str]:
    return [f"{folder}/{name}" for name in names]


def core_of(path: str) -> int:
    return int(path.split("/")[5].removeprefix("cpu"))


def integer(text: str | None) -> int | None:
    if text and re.fullmatch(r"-?[0-9]{1,20}", text):
        return int(text)
    return None


def megahertz(clocks: dict[int, int]) -> str:
    """Neighbouring cores with one clock are joined, as in `4×1800 + 4×2400 MHz`."""
    if not clocks:
        return ""
    rates = [round(khz / 1000) for khz in clocks.values()]
    clusters = [f"{len(list(cores))}×{mhz}" for mhz, cores in groupby(rates)]
    if len(clusters) > 8:
        return f"{min(rates)} to {max(rates)} MHz"
    return " + ".join(clusters) + " MHz"


def read(
    device: Device, patterns: Sequence[str], deadline: Deadline, dumps: Sequence[str] = ()
) -> Snapshot:
    """`patterns` are absolute paths with wildcards and no spaces.

    `dumps` name services of Android.
    """
    if not has_sysfs(device):
        return Snapshot({})
    if device.runs_on_host:
        return Snapshot(_read_here(patterns))
    script = f"grep -sH . {' '.join(patterns)}"
    if dumps and is_android(device):
        script += f"; echo {_DUMP}"
        for service in dumps:
            script += f"; dumpsys {service} 2>/dev/null"
    listing, _, dump = device.query(script, deadline).partition(_DUMP)
    files = {}
    for line in listing.splitlines():
        match = _PATH_AND_CONTENT.fullmatch(line)
        if match:
            path, content = match.groups()
            files[path] = content.strip()
    return Snapshot(files, dump)


def _read_here(patterns: Sequence[str]) -> dict[str, str]:
    """Starting a shell would cost far more than the reading."""
    files = {}
    for pattern in patterns:
        for path in glob.glob(pattern):
            with suppress(OSError), open(path, "rb", buffering=0) as file:
                # A sensor that is asleep may answer "try again", for which a raw read gives None.
                content = file.read(2**16) or b""
                files[path] = content.decode(errors="replace").strip()
    return files
