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
# The size of each entry in a universal Mach-O file's table, by its magic number.
_UNIVERSAL_ENTRY_BYTES = {b"\xca\xfe\xba\xbe": 20, b"\xca\xfe\xba\xbf": 32}
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class _Binary:
    format: str
    processors: list[str]


def check_program(name: str, path: Path, device: DeviceInfo) -> None:
    head = _head(path)
    _check_script(name, head)
    binary = _identify(head)
    if not binary:
        return
    system = device.facts.os
    if system in _FORMATS and binary.format != _FORMATS[system]:
        raise UserError(
            f"{name} is built for {_SYSTEMS[binary.format]}, but {device.kind} runs {system}. "
            "Give a build for that."
        )
    _check_processor(name, binary, device)
    # The loader's path follows the program headers.
    if system == "Linux" and b"\0/system/bin/linker" in head:
        raise UserError(
            f"{name} is built for Android, but {device.kind} runs Linux. "
            "Link it statically, or for Linux."
        )


def needs_emulator(name: str, path: Path, native_abis: Iterable[str]) -> bool:
    """Whether a file is a program, not a library, for a processor that the device does not have."""
    if ".so" in Path(name).suffixes:
        return False
    binary = _identify(_head(path))
    if not binary or binary.format != "ELF":
        return False
    return _processors(native_abis).isdisjoint(binary.processors)


def _check_script(name: str, head: bytes) -> None:
    is_script = name.endswith(".sh") or head.removeprefix(BOM_UTF8).startswith(b"#!")
    saved_on_windows = head.startswith(BOM_UTF8) or b"\r\n" in head[:256]
    if is_script and saved_on_windows:
        raise UserError(
            f"{name} is a script with Windows line endings or a byte-order mark. "
            "Save it with plain LF."
        )


def _check_processor(name: str, binary: _Binary, device: DeviceInfo) -> None:
    runnable = _processors(device.facts.abis)
    # Android lists every ABI that it runs; Linux on x86_64 runs 32-bit programs without saying so.
    if device.facts.os == "Linux" and "x86_64" in runnable:
        runnable.add("x86")
    if runnable and runnable.isdisjoint(binary.processors):
        built_for = " and ".join(binary.processors)
        abis = ", ".join(device.facts.abis)
        raise UserError(
            f"{name} is built for {built_for}, but {device.kind} runs {abis}. "
            "Give a build for that ABI, or choose another device."
        )


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _processors(abis: Iterable[str]) -> set[str]:
    given = set(abis)
    return {processor for processor, names in _ABIS.items() if names & given}


def _identify(head: bytes) -> _Binary | None:
    head = head.ljust(_HEAD_BYTES, b"\0")
    magic = head[:4]
    if magic == b"\x7fELF":
        return _elf(head)
    if magic in (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe"):
        return _mach_o(struct.unpack_from("<I", head, 4))
    if magic in _UNIVERSAL_ENTRY_BYTES:
        return _universal(head, _UNIVERSAL_ENTRY_BYTES[magic])
    if magic.startswith(b"MZ"):
        signature_at = int.from_bytes(head[60:64], "little")
        if head.startswith(b"PE\0\0", signature_at):
            return _Binary("PE", [])
    return None


def _elf(head: bytes) -> _Binary:
    is_64_bit = head[4] == 2
    layout = ">H" if head[5] == 2 else "<H"
    (machine,) = struct.unpack_from(layout, head, 18)
    processor = _ELF_PROCESSORS.get((machine, is_64_bit), f"ELF machine {machine}")
    return _Binary("ELF", [processor])


def _universal(head: bytes, entry_bytes: int) -> _Binary | None:
    count = int.from_bytes(head[4:8])
    # A Java class begins alike, but has its version, 45 or more, in place of the count.
    if not 0 < count < 45:
        return None
    cpu_types = []
    for index in range(count):
        (cpu_type,) = struct.unpack_from(">I", head, 8 + entry_bytes * index)
        cpu_types.append(cpu_type)
    return _mach_o(cpu_types)


def _mach_o(cpu_types: Iterable[int]) -> _Binary:
    processors = [_MACH_O_PROCESSORS.get(number, f"CPU type {number}") for number in cpu_types]
    return _Binary("Mach-O", processors)
