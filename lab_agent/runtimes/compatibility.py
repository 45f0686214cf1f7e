"""Refuses, before it is pushed, a library that a device could not load."""

import re
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.core.executables import FORMATS, SYSTEMS, identify, read_head
from lab_agent.runtimes.library import Target


def check_library(name: str, path: Path, target: Target) -> None:
    """`name` is what the user knows the file by."""
    executable = identify(read_head(path))
    if not executable:
        raise UserError(f"{name} is not a shared library, an AAR or a wheel.")
    if executable.format != FORMATS.get(target.os):
        raise _mismatch(name, SYSTEMS[executable.format], target)
    if target.processor not in executable.processors:
        raise _mismatch(name, " and ".join(executable.processors), target)
    if executable.format != "ELF":
        return

    needed = _needed_libraries(name, path)
    if "libc.so.6" in needed and target.os == "Android":
        raise _mismatch(name, "Linux", target)
    if "libc.so.6" in needed and target.libc == "musl":
        raise UserError(f"{name} needs glibc, but the device has musl. Give a build for that.")
    # Some builds for musl name their C library as Android does.
    if "libc.so" in needed and target.os == "Linux" and target.libc != "musl":
        raise _mismatch(name, "Android", target)


def check_glibc(wheel_name: str, target: Target) -> None:
    """A wheel's name gives the oldest glibc that it runs on."""
    present = re.fullmatch(r"glibc 2\.([0-9]{1,3}).*", target.libc)
    tags = re.findall(r"manylinux_2_([0-9]{1,3})_", wheel_name)
    if not present or not tags:
        return
    needed = min(int(tag) for tag in tags)
    if needed > int(present[1]):
        raise UserError(
            f"{wheel_name} needs glibc 2.{needed}, but the device has {target.libc}. "
            "Update its system, or give a build of your own with --set runtime_library=FILE."
        )


def _mismatch(name: str, built_for: str, target: Target) -> UserError:
    return UserError(
        f"{name} is built for {built_for}, but the device runs {target}. Give a build for that."
    )


def _needed_libraries(name: str, path: Path) -> set[str]:
    # Importing it takes 30 ms, which only a job that unpacks a library needs to spend.
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    damaged = UserError(f"{name} is cut off or damaged. Build or download it again.")
    needed: set[str] = set()
    with path.open("rb") as file:
        try:
            elf = ELFFile(file)
            if elf["e_type"] != "ET_DYN":
                raise UserError(f"{name} is not a shared library.")
            for segment in elf.iter_segments():
                # The loader maps what is missing without a word, and the first use of it crashes.
                if segment["p_offset"] + segment["p_filesz"] > path.stat().st_size:
                    raise damaged
                if isinstance(segment, DynamicSegment):
                    for tag in segment.iter_tags("DT_NEEDED"):
                        needed.add(tag.needed)  # type: ignore[attr-defined]
        except (ELFError, ValueError, OverflowError):
            raise damaged from None
    return needed
