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


@dataclass(frozen=True)
class Snapshot:
    """The content of each one-line file that could be read, by path, and what `dumpsys` printed."""

    files: dict[str, str]
    dump: str = ""

    def folders(self, pattern: str) -> dict[str, dict[str, str]]:
        """For each folder that matches, its files by name."""
        found: dict[str, dict[str, str]] = {}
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
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,20}", text) else None


def megahertz(clocks: dict[int, int]) -> str:
    """Neighbouring cores with one clock are joined, as in `4×1800 + 4×2400 MHz`."""
    runs = [
        (len(list(cores)), mhz)
        for mhz, cores in groupby(round(khz / 1000) for khz in clocks.values())
    ]
    if len(runs) > 8:
        return f"{min(mhz for _, mhz in runs)} to {max(mhz for _, mhz in runs)} MHz"
    return " + ".join(f"{count}×{mhz}" for count, mhz in runs) + " MHz" if runs else ""


def read(
    device: Device, patterns: Sequence[str], deadline: Deadline, dumps: Sequence[str] = ()
) -> Snapshot:
    """`patterns` are absolute paths with wildcards and no spaces. `dumps` name services of Android."""
    if not has_sysfs(device):
        return Snapshot({})
    if device.runs_on_host:
        return Snapshot(_read_here(patterns))
    script = f"grep -sH . {' '.join(patterns)}"
    if dumps and is_android(device):
        script += f"; echo {_DUMP}" + "".join(
            f"; dumpsys {service} 2>/dev/null" for service in dumps
        )
    listing, _, dump = device.query(script, deadline).partition(_DUMP)
    # A folder's name may hold a colon, as in intel-rapl:0, but the names of the files that are read do not.
    lines = (re.fullmatch(r"(/\S*/[^/:\s]+):(.*)", line) for line in listing.splitlines())
    return Snapshot({line[1]: line[2].strip() for line in lines if line}, dump)


def _read_here(patterns: Sequence[str]) -> dict[str, str]:
    """Starting a shell would cost far more than the reading."""
    files = {}
    for path in (path for pattern in patterns for path in glob.glob(pattern)):
        with suppress(OSError), open(path, "rb", buffering=0) as file:
            # A sensor that is asleep may answer "try again", for which a raw read gives None.
            files[path] = (file.read(2**16) or b"").decode(errors="replace").strip()
    return files
