"""Finds the build of the native runner, and the runtime's library, for a device."""

import json
import re
import shlex
from dataclasses import dataclass, field

from benchmark.core.errors import UserError
from lab_agent.devices.base import Command, LocalFile
from lab_agent.frameworks import native
from lab_agent.frameworks.builtin.adapter import Program
from lab_agent.frameworks.builtin.settings import FOLDER, LibraryChoice
from lab_agent.frameworks.runner import Site
from lab_agent.runtimes.catalog import RUNTIMES
from lab_agent.runtimes.library import Library, Runtime, Target
from lab_agent.runtimes.providing import Request, provide

_LIBRARY_FOLDER = f"{FOLDER}/lib"
_DOWNLOAD_SECONDS = 1800
_LIBC_QUERY = "getconf GNU_LIBC_VERSION; ls /system/bin/linker* /lib*/ld-*"
# Finds a package without importing it, and prints its version and its files.
_PACKAGE_QUERY = """
import importlib.util, json, pathlib, sys
package, folder = sys.argv[1], sys.argv[2]
found = importlib.util.find_spec(package)
answer = {"version": "", "files": None}
if found and found.origin:
    site = pathlib.Path(found.origin).parent.parent
    for metadata in sorted(site.glob(package + "*.dist-info")):
        answer["version"] = metadata.stem.partition("-")[2]
    answer["files"] = sorted(str(path) for path in (site / folder).glob("lib*"))
print(json.dumps(answer))
"""
_INSTALLED_AS = {"onnxruntime": "onnxruntime", "litert": "'ailab[litert]'"}


@dataclass(frozen=True)
class _Library:
    # On the device.
    path: str
    version: str
    # Those to push, unless it is there already.
    files: list[LocalFile] = field(default_factory=list)
    # Where they go, if the loader does not search there already.
    folder: str = ""


def native_program(site: Site, runtime: str, choice: LibraryChoice, gpu: bool) -> Program:
    target = _target(site)
    executable = LocalFile(f"{FOLDER}/ailab-runner", native.runner_for(target.os, target.abi))
    library = _installed(site, runtime, choice) or _provided(site, runtime, choice, target, gpu)
    return Program(
        command=[executable.name, runtime, library.path],
        files=[executable, *library.files],
        kind="native",
        version=library.version,
        library_folder=library.folder,
    )


def _target(site: Site) -> Target:
    device = site.context.device
    facts = device.info.facts
    if facts.os not in ("Android", "Linux"):
        return Target.of(facts)
    said = device.query(_LIBC_QUERY, site.context.deadline())
    glibc = re.search(r"^glibc \S+", said, re.MULTILINE)
    libc = glibc[0] if glibc else ""
    if not glibc and "/ld-musl" in said:
        libc = "musl"
    system = facts.os
    # Linux has an adbd too, and some boards that run it answer to getprop as a phone does.
    if "/system/bin/linker" not in said and "/ld-linux" in said:
        system = "Linux"
    abis = [abi for abi in facts.abis if native.target_for(system, abi)] or facts.abis
    return Target(system, abis[0] if abis else "an unknown ABI", libc)


def _installed(site: Site, runtime: str, choice: LibraryChoice) -> _Library | None:
    """The library in the package of the interpreter that was named, or else of a board's own."""
    device = site.context.device
    if choice.python:
        return _in_package(site, runtime, choice.python)
    if choice.version or choice.file or device.runs_on_host or not device.python:
        return None
    try:
        return _in_package(site, runtime, device.python)
    except UserError:
        return None


def _in_package(site: Site, runtime: str, python: str) -> _Library:
    product = RUNTIMES[runtime]
    package, _, _ = product.wheel_folder.partition("/")
    words = [python, "-c", _PACKAGE_QUERY, package, product.wheel_folder]
    script = Command(shlex.join(words), dict(site.cell.env)).script("/")
    said = site.context.device.query_as_job(script, site.context.deadline())
    try:
        answer = json.loads(said.strip().rpartition("\n")[2])
    except ValueError:
        raise UserError(f'python "{python}" is no Python 3 that the device can start.') from None
    if answer["files"] is None:
        cure = f"Run pip install {_INSTALLED_AS[runtime]}, or use --set python=PATH."
        raise UserError(f"{python} has no {package}. {cure}")
    for path in answer["files"]:
        if product.is_main(path.rpartition("/")[2]):
            return _Library(path, answer["version"])
    raise UserError(
        f"The {package} {answer['version']} of {python} has no {product.library} for the runner. "
        "Upgrade it, or leave out python so that the lab brings the library."
    )


def _provided(
    site: Site, runtime: str, choice: LibraryChoice, target: Target, gpu: bool
) -> _Library:
    context = site.context
    file = None
    if choice.file and choice.file.sha256:
        file = Library(choice.file.filename, site.source(choice.file), choice.file.sha256)
    found = provide(
        Request(runtime, choice.version, file, gpu),
        target,
        home=context.home,
        scratch=context.scratch,
        on_host=context.device.runs_on_host,
        deadline=context.deadline(_DOWNLOAD_SECONDS),
        say=context.say,
    )
    context.say(f"The runtime's library is from {found.origin}.")
    # A build of the user's own may not tell its version.
    version = found.version or found.origin
    if site.cell.model.libraries:
        return _beside_the_models_libraries(site, found, version)
    if context.device.runs_on_host:
        return _Library(str(found.main.path), version)
    files = []
    for library in found.libraries:
        files.append(LocalFile(f"{_LIBRARY_FOLDER}/{library.name}", library.path, library.sha256))
    return _Library(f"{_LIBRARY_FOLDER}/{found.main.name}", version, files, _LIBRARY_FOLDER)


def _beside_the_models_libraries(site: Site, found: Runtime, version: str) -> _Library:
    """Both runtimes look for an accelerator's libraries only in the folder of their own."""
    listed = {site.name_of(entry) for entry in site.cell.model.libraries}
    if found.main.name in listed and not site.cell.runtime_library:
        raise UserError(
            f"model.libraries has {found.main.name}, but the built-in runner would run the one "
            f"from {found.origin}. Give yours as runtime_library instead."
        )
    files = []
    for library in found.libraries:
        if library.name in listed and library != found.main:
            continue
        # The host links to a file that has a hash, and an installed one may be on another disk.
        sha256 = None if site.context.device.runs_on_host else library.sha256
        files.append(LocalFile(library.name, library.path, sha256))
    return _Library(f"./{found.main.name}", version, files)
