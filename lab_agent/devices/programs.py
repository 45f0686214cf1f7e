"""Refuses, before it is pushed, a program that cannot run on a device."""

import struct
from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError

# By e_machine, and whether the file is of 64 bits.
_ELF_PROCESSORS = {
    (3, False): "x86",
    (40, False): "arm",
    (62, True): "x86_64",
    (183, True): "arm64",
    (243, True): "riscv64",
}
_MACH_O_PROCESSORS = {7: "x86", 12: "arm", 0x01000007: "x86_64", 0x0100000C: "arm64"}
# The names that Android, Debian, Apple and uname give to each processor's ABIs.
_ABIS = {
    "x86": {"x86", "i386", "i486", "i586", "i686"},
    "x86_64": {"x86_64", "amd64"},
    "arm": {
        "arm",
        "armeabi",
        "armeabi-v7a",
        "armel",
        "armhf",
        "armv6l",
        "armv7",
        "armv7l",
        "armv8l",
    },
    "arm64": {"arm64", "arm64-v8a", "arm64e", "aarch64"},
    "riscv64": {"riscv64"},
}
_FORMATS = {"Android": "ELF", "Linux": "ELF", "macOS": "Mach-O", "iOS": "Mach-O"}
_SYSTEMS = {"ELF": "Linux or Android", "Mach-O": "macOS or iOS", "PE": "Windows"}
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class _Binary:
    format: str
    processors: list[str]


def check_program(name: str, path: Path, device: DeviceInfo) -> None:
    head, facts = _head(path), device.facts
    is_script = name.endswith(".sh") or head.removeprefix(BOM_UTF8).startswith(b"#!")
    if is_script and (head.startswith(BOM_UTF8) or b"\r\n" in head[:256]):
        raise UserError(
            f"{name} is a script with Windows line endings or a byte-order mark. Save it with plain LF."
        )
    if not (binary := _identify(head)):
        return
    if binary.format != _FORMATS.get(facts.os, binary.format):
        raise UserError(
            f"{name} is built for {_SYSTEMS[binary.format]}, but {device.kind} runs {facts.os}. Give a build for that."
        )
    runs = _processors(facts.abis)
    # Android lists every ABI that it runs; Linux on x86_64 runs 32-bit programs without saying so.
    if facts.os == "Linux" and "x86_64" in runs:
        runs.add("x86")
    if runs and not runs.intersection(binary.processors):
        raise UserError(
            f"{name} is built for {' and '.join(binary.processors)}, but {device.kind} runs {', '.join(facts.abis)}. "
            "Give a build for that ABI, or choose another device."
        )
    # The loader's path follows the program headers.
    if facts.os == "Linux" and b"\0/system/bin/linker" in head:
        raise UserError(
            f"{name} is built for Android, but {device.kind} runs Linux. Link it statically, or for Linux."
        )


def needs_emulator(name: str, path: Path, native_abis: Iterable[str]) -> bool:
    """Whether a file is a program, not a library, for a processor that the device does not have."""
    binary = None if ".so" in Path(name).suffixes else _identify(_head(path))
    return bool(
        binary
        and binary.format == "ELF"
        and not _processors(native_abis).intersection(binary.processors)
    )


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _processors(abis: Iterable[str]) -> set[str]:
    return {processor for abi in abis for processor, names in _ABIS.items() if abi in names}


def _identify(head: bytes) -> _Binary | None:
    head = head.ljust(_HEAD_BYTES, b"\0")
    magic = head[:4]
    if magic == b"\x7fELF":
        machine = int.from_bytes(head[18:20], "big" if head[5] == 2 else "little")
        return _Binary(
            "ELF", [_ELF_PROCESSORS.get((machine, head[4] == 2), f"ELF machine {machine}")]
        )
    if magic in (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe"):
        return _mach_o(struct.unpack_from("<I", head, 4))
    # A universal binary. A Java class begins alike, but has its version, 45 or more, in place of the count.
    if (
        magic in (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf")
        and 0 < (count := int.from_bytes(head[4:8])) < 45
    ):
        step = 20 if magic[3] == 0xBE else 32
        return _mach_o(
            struct.unpack_from(">I", head, 8 + step * index)[0] for index in range(count)
        )
    if magic[:2] == b"MZ" and head[int.from_bytes(head[60:64], "little") :].startswith(b"PE\0\0"):
        return _Binary("PE", [])
    return None


def _mach_o(cpu_types: Iterable[int]) -> _Binary:
    return _Binary(
        "Mach-O", [_MACH_O_PROCESSORS.get(number, f"CPU type {number}") for number in cpu_types]
    )
