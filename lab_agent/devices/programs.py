"""Refuses, before it is pushed, a program that cannot run on a device."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.executables import (
    FORMATS,
    SYSTEMS,
    Executable,
    identify,
    processor_of,
    read_head,
)


def check_program(name: str, path: Path, device: DeviceInfo) -> None:
    head = read_head(path)
    _check_script(name, head)
    binary = identify(head)
    if not binary:
        return
    system = device.facts.os
    if system in FORMATS and binary.format != FORMATS[system]:
        raise UserError(
            f"{name} is built for {SYSTEMS[binary.format]}, but {device.kind} runs {system}. "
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
    binary = identify(read_head(path))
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


def _check_processor(name: str, binary: Executable, device: DeviceInfo) -> None:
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


def _processors(abis: Iterable[str]) -> set[str]:
    processors = {processor_of(abi) for abi in abis}
    return {processor for processor in processors if processor}
