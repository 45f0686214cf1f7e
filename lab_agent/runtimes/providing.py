"""Chooses where a test's runtime comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lab_agent.deadline import Deadline
from lab_agent.runtimes.archives import from_file
from lab_agent.runtimes.catalog import parse_version
from lab_agent.runtimes.installed import installed
from lab_agent.runtimes.library import Library, Runtime, Target
from lab_agent.runtimes.store import RuntimeStore


@dataclass(frozen=True)
class Request:
    """What a test asks for. `version` is its runtime_version, and `file` its runtime_library."""

    name: str
    version: str = ""
    file: Library | None = None
    # LiteRT loads any GPU accelerator that it finds, which would count towards a CPU's figures.
    gpu: bool = False


def provide(
    request: Request,
    target: Target,
    *,
    home: Path,
    scratch: Path,
    on_host: bool,
    deadline: Deadline,
    say: Callable[[str], None],
) -> Runtime:
    """The user's own file, else the host's installed wheel, else the makers' release.

    A user's file is unpacked into `scratch`, so that a build for each commit leaves nothing behind.
    """
    if request.file:
        return from_file(request.name, target, request.file, scratch, deadline, request.gpu)

    version = parse_version(request.version)
    if on_host:
        runtime = installed(request.name, request.gpu)
        if runtime and version in ("", runtime.version):
            return runtime
    return RuntimeStore(home).get(request.name, target, deadline, version, request.gpu, say)
