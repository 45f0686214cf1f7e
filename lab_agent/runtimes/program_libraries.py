"""Finds the shared libraries that come with a program, as against those of the system."""

import re
from pathlib import Path

from benchmark.core.executables import identify, read_head

# These belong with the device's own loader, wherever a run path may point.
_C_LIBRARY = re.compile(r"(ld-.*|lib(c|m|dl|rt|pthread|util|resolv|mvec))\.so(\.\d+)?")
# No header names what is opened at run time: ggml's backends beside the program, and the kernels
# of Intel's MKL beside its front library.
_BACKENDS = "libggml-*.so"
_MKL_PARTS = re.compile(r"libmkl_(core|intel_lp64|\w+_thread|def|mc3|avx\d+)\.so\.\d+")


def libraries_of(program: Path) -> dict[str, Path]:
    """Those that it loads from beside it or by its run path, by the names that it asks for."""
    program = program.resolve()
    executable = identify(read_head(program))
    if not executable:
        return {}
    if executable.format != "ELF":
        return _files(program.parent, "lib*.dylib")

    found = _files(program.parent, _BACKENDS)
    folders = [program.parent]
    waiting = [program, *found.values()]
    while waiting:
        needed, run_path = _dynamic_section(waiting.pop(0))
        folders += [folder for folder in run_path if folder not in folders]
        for name in needed:
            path = _first_with(name, folders)
            if path and name not in found and not _C_LIBRARY.fullmatch(name):
                added = {name: path} | _opened_by(path)
                waiting += added.values()
                found |= added
    return found


def _files(folder: Path, pattern: str) -> dict[str, Path]:
    return {path.name: path for path in sorted(folder.glob(pattern)) if path.is_file()}


def _first_with(name: str, folders: list[Path]) -> Path | None:
    # A name with a slash is a path, which the loader does not search for.
    if "/" in name:
        return None
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    return None


def _opened_by(library: Path) -> dict[str, Path]:
    if not library.name.startswith("libmkl_rt."):
        return {}
    beside = _files(library.parent, "libmkl_*")
    return {name: path for name, path in beside.items() if _MKL_PARTS.fullmatch(name)}


def _dynamic_section(path: Path) -> tuple[list[str], list[Path]]:
    """The libraries that a file needs, and its run path. The loader reports a damaged one."""
    # Importing it takes 30 ms, which only a program with libraries needs to spend.
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    tags = []
    with path.open("rb") as file:
        try:
            for segment in ELFFile(file).iter_segments("PT_DYNAMIC"):
                assert isinstance(segment, DynamicSegment)
                tags += [vars(tag) for tag in segment.iter_tags()]
        except (ELFError, ValueError, OverflowError):
            return [], []

    needed = [tag["needed"] for tag in tags if "needed" in tag]
    folders = []
    for tag in tags:
        for entry in (tag.get("runpath") or tag.get("rpath") or "").split(":"):
            entry = entry.replace("${ORIGIN}", "$ORIGIN").replace("$ORIGIN", str(path.parent))
            if entry.startswith("/"):
                folders.append(Path(entry).resolve())
    return needed, folders
