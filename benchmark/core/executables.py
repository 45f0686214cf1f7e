"""Reads from a program's or a library's header which system and processor it is built for."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# The executable format of each operating system, and the systems of each format.
FORMATS = {"Android": "ELF", "Linux": "ELF", "macOS": "Mach-O", "iOS": "Mach-O"}
SYSTEMS = {"ELF": "Linux or Android", "Mach-O": "macOS or iOS", "PE": "Windows"}

# By e_machine, and whether the file is of 64 bits.
_ELF_PROCESSORS = {
    (3, False): "x86",
    (40, False): "arm",
    (62, True): "x86_64",
    (183, True): "arm64",
    (243, True): "riscv64",
}
_MACH_O_PROCESSORS = {7: "x86", 12: "arm", 0x01000007: "x86_64", 0x0100000C: "arm64"}
_MACH_O_MAGICS = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe")
# The bytes that a universal binary gives to each of its processors, by its magic number.
_UNIVERSAL_ENTRY_BYTES = {b"\xca\xfe\xba\xbe": 20, b"\xca\xfe\xba\xbf": 32}
_FIRST_JAVA_VERSION = 45
# The names that Android, Debian, Apple and uname give to each processor's ABIs.
_ABIS = {
    "x86": ("x86", "i386", "i486", "i586", "i686"),
    "x86_64": ("x86_64", "amd64"),
    "arm": (
        "arm",
        "armeabi",
        "armeabi-v7a",
        "armel",
        "armhf",
        "armv6l",
        "armv7",
        "armv7l",
        "armv8l",
    ),
    "arm64": ("arm64", "arm64-v8a", "arm64e", "aarch64"),
    "riscv64": ("riscv64",),
}
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Executable:
    format: str
    processors: list[str]


def processor_of(abi: str) -> str | None:
    for processor, names in _ABIS.items():
        if abi in names:
            return processor
    return None


def read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def identify(head: bytes) -> Executable | None:
    """None for a file of no executable format, such as a script."""
    head = head.ljust(_HEAD_BYTES, b"\0")
    magic = head[:4]
    if magic == b"\x7fELF":
        return _elf(head)
    if magic in _MACH_O_MAGICS:
        return _mach_o(struct.unpack_from("<I", head, 4))
    if magic in _UNIVERSAL_ENTRY_BYTES:
        return _universal(head, _UNIVERSAL_ENTRY_BYTES[magic])

    pe_header = int.from_bytes(head[60:64], "little")
    if head.startswith(b"MZ") and head.startswith(b"PE\0\0", pe_header):
        return Executable("PE", [])
    return None


def _elf(head: bytes) -> Executable:
    is_64_bit = head[4] == 2
    is_big_endian = head[5] == 2
    machine = int.from_bytes(head[18:20], "big" if is_big_endian else "little")
    processor = _ELF_PROCESSORS.get((machine, is_64_bit), f"ELF machine {machine}")
    return Executable("ELF", [processor])


def _universal(head: bytes, entry_bytes: int) -> Executable | None:
    count = int.from_bytes(head[4:8])
    # A Java class begins alike, but has its version in place of the count.
    if not 0 < count < _FIRST_JAVA_VERSION:
        return None
    offsets = range(8, 8 + count * entry_bytes, entry_bytes)
    return _mach_o(int.from_bytes(head[offset : offset + 4]) for offset in offsets)


def _mach_o(cpu_types: Iterable[int]) -> Executable:
    processors = [_MACH_O_PROCESSORS.get(number, f"CPU type {number}") for number in cpu_types]
    return Executable("Mach-O", processors)
