"""Compiles the runner for every target, with the compiler in the `ziglang` package.

Hatch calls this when it builds a wheel or an editable install. As a script it builds in place.
"""

import hashlib
import os
import re
import runpy
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

if TYPE_CHECKING:
    from lab_agent.frameworks.native.targets import Target

FOLDER = Path(__file__).parent
SOURCE = FOLDER / "src"
STAMP = FOLDER / "bin/sources.sha256"
# An import would need the project's dependencies, which a build does not have.
TARGETS: tuple["Target", ...] = runpy.run_path(str(FOLDER / "targets.py"))["TARGETS"]

LANGUAGE = ["-std=gnu11", "-D_GNU_SOURCE", "-D_FILE_OFFSET_BITS=64"]
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
ANDROID_API_LEVEL = 24
ANDROID_PAGE_BYTES = 16384
# The last makes the compiler call memcpy and memset by those names.
ARMV7 = ["-march=armv7-a", "-mfpu=vfpv3-d16", "-mfloat-abi=softfp", "-meabi", "gnu"]


class RunnerBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_all()


def build_all() -> None:
    digest = _sources_digest()
    if _is_built(digest):
        return
    shutil.rmtree(STAMP.parent, ignore_errors=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = [pool.submit(build, target) for target in TARGETS]
    for finished in builds:
        finished.result()
    STAMP.write_text(digest)


def build(target: "Target") -> None:
    target.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        if target.os == "Android":
            _build_for_android(target, Path(scratch))
        else:
            _build_with_zigs_libc(target, Path(scratch))


def _build_with_zigs_libc(target: "Target", scratch: Path) -> None:
    command = ["cc", "-target", target.triple, *LANGUAGE, *WARNINGS, "-O1", "-s"]
    # Zig would compile its helpers for each target, which takes 7 s. So the runner does without
    # what needs them on 32-bit ARM: integer division, and 64-bit integers made into floats.
    command.append("-rtlib=none")
    if target.os == "Linux":
        command += ["-fPIE", "-pie", "-ldl"]
    _zig(scratch, *command, *sorted(SOURCE.glob("*.c")), "-o", target.path)


def _build_for_android(target: "Target", scratch: Path) -> None:
    """Zig has no C library for Android, so this links against empty ones with the same names."""
    triple = f"--target={target.triple}{ANDROID_API_LEVEL}"
    compiler = ["clang", triple, "-c", "-fPIC", "-ffreestanding", "-nostdinc"]
    compiler += ["-isystem", str(_zig_folder() / "lib/include")]
    if target.abi == "armeabi-v7a":
        compiler += ARMV7
    sources = [*sorted(SOURCE.glob("*.c")), SOURCE / "android/start.c"]
    _zig(scratch, *compiler, *LANGUAGE, *WARNINGS, "-O1", *sources)
    objects = [f"{source.stem}.o" for source in sources]

    libraries = _android_functions()
    for library, functions in libraries.items():
        stubs = [f"void {function}(void) {{}}\n" for function in functions]
        (scratch / "stubs.c").write_text("".join(stubs))
        _zig(scratch, *compiler, "stubs.c")
        _zig(scratch, "ld.lld", "-shared", "-soname", library, "stubs.o", "-o", library)

    loader = "/system/bin/linker" if target.abi == "armeabi-v7a" else "/system/bin/linker64"
    linker = ["ld.lld", "-pie", "-s", "--dynamic-linker", loader]
    linker += ["-z", "now", "-z", f"max-page-size={ANDROID_PAGE_BYTES}"]
    linker += ["-z", f"common-page-size={ANDROID_PAGE_BYTES}"]
    _zig(scratch, *linker, *objects, *libraries, "-o", target.path)


def _android_functions() -> dict[str, list[str]]:
    """By the library that has them."""
    libraries: dict[str, list[str]] = {}
    functions: list[str] = []
    for line in (SOURCE / "android/libc.h").read_text().splitlines():
        heading = re.fullmatch(r"// (\w+\.so)", line)
        declaration = re.search(r"(\w+)\(.*\);$", line)
        if heading:
            functions = []
            libraries[heading[1]] = functions
        elif declaration:
            functions.append(declaration[1])
    return libraries


def _zig_folder() -> Path:
    # A build that is up to date needs no compiler.
    import ziglang

    return Path(ziglang.__file__).parent


def _zig(scratch: Path, *arguments: str | Path) -> None:
    # Zig would otherwise leave its cache in the home folder of whoever installs the package.
    caches = {"ZIG_GLOBAL_CACHE_DIR": str(scratch), "ZIG_LOCAL_CACHE_DIR": str(scratch)}
    command = [_zig_folder() / "zig", *arguments]
    subprocess.run(command, cwd=scratch, env=os.environ | caches, check=True)


def _sources_digest() -> str:
    digest = hashlib.sha256()
    for path in [Path(__file__), FOLDER / "targets.py", *sorted(SOURCE.rglob("*.[ch]"))]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _is_built(digest: str) -> bool:
    if not STAMP.exists() or STAMP.read_text() != digest:
        return False
    return all(target.path.exists() for target in TARGETS)


if __name__ == "__main__":
    build_all()
