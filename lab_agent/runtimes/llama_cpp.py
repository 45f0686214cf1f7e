"""Gets `llama-bench` and its libraries from a release of llama.cpp."""

import gzip
import hashlib
import os
import re
import shutil
import tarfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.runtimes.archives import UNPACKED_BYTES, Damaged
from lab_agent.runtimes.catalog import Unpublished
from lab_agent.runtimes.library import Library, Runtime, Target
from lab_agent.runtimes.program_libraries import libraries_of
from lab_agent.runtimes.store import RuntimeStore, Say
from lab_agent.runtimes.web_archive import WebArchive

NAME = "llama.cpp"
PROGRAM = "llama-bench"
DEFAULT_VERSION = "b9222"
_RELEASES = "https://github.com/ggml-org/llama.cpp/releases/download"
# As the makers' release workflow names its archives for the CPU, and for Metal.
_BUILDS = {
    ("Android", "arm64"): "android-arm64",
    ("Linux", "x86_64"): "ubuntu-x64",
    ("Linux", "arm64"): "ubuntu-arm64",
    ("macOS", "x86_64"): "macos-x64",
    ("macOS", "arm64"): "macos-arm64",
}
_WANTED = re.compile(rf"{PROGRAM}|lib[\w.+-]{{1,100}}\.(so[.0-9]{{0,20}}|dylib)", re.ASCII)
_MOST_MEMBERS = 1000


@dataclass(frozen=True)
class _Tarball(WebArchive):
    version: str
    build: str

    @property
    def filename(self) -> str:
        return f"llama-{self.version}-bin-{self.build}.tar.gz"

    @property
    def url(self) -> str:
        root = os.environ.get("AILAB_LLAMA_RELEASES", "").strip() or _RELEASES
        return f"{root.rstrip('/')}/{self.version}/{self.filename}"

    def unpublished(self) -> Unpublished:
        return Unpublished(
            f"{NAME} {self.version} is not published for this device ({self} is not found). "
            "Check that address, or choose another runtime_version."
        )


def parse_version(text: str) -> str:
    """The release that runtime_version names, or nothing if it is not given."""
    if not text:
        return ""
    number = text.removeprefix("b")
    if not re.fullmatch(r"[0-9]{1,9}", number):
        raise UserError(
            f"runtime_version should be a release of {NAME}, such as {DEFAULT_VERSION} "
            f'(it is "{text:.60}").'
        )
    return f"b{number}"


def release(
    store: RuntimeStore, target: Target, version: str, deadline: Deadline, say: Say
) -> Runtime:
    """Its `main` is the program."""
    build = _BUILDS.get((target.os, target.processor))
    if not build:
        raise Unpublished(
            f"The makers of {NAME} publish no {PROGRAM} for {target}. "
            "Build it, and give it with --program."
        )
    version = version or DEFAULT_VERSION
    archives = [_Tarball(version, build)]
    unpack = partial(_unpack, deadline=deadline)
    return store.unpacked(NAME, version, build, archives, unpack, deadline, say)


def _unpack(
    archives: Sequence[tuple[str, Path]], folder: Path, deadline: Deadline
) -> list[Library]:
    ((name, path),) = archives
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            links = _extract(name, archive, folder, deadline)
            # gzip checks its sum at its own end, which lies a little past that of the files.
            stream.read(2**20)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError):
        raise Damaged(f"{name} is cut off or damaged. Download it again.") from None
    _make_links(links, folder)

    program = folder / PROGRAM
    if not program.is_file():
        raise UserError(f"{name} holds no {PROGRAM}. Choose another runtime_version.")
    libraries = []
    for file in (program, *libraries_of(program).values()):
        # A run path may lead to this machine's own files, which are no part of the release.
        if file.parent.samefile(folder):
            with file.open("rb") as content:
                sha256 = hashlib.file_digest(content, "sha256").hexdigest()
            libraries.append(Library(file.name, file, sha256))
    return libraries


def _extract(
    name: str, archive: tarfile.TarFile, folder: Path, deadline: Deadline
) -> dict[str, str]:
    """Writes the files under their bare names. Gives the target of each link."""
    links = {}
    size = 0
    for count, member in enumerate(archive):
        deadline.remaining()
        size += member.size
        if size > UNPACKED_BYTES or count == _MOST_MEMBERS:
            limit = f"{_MOST_MEMBERS:,} files or {UNPACKED_BYTES >> 30} GiB"
            raise UserError(f"{name} holds more than {limit}, which no release does.")
        filename = PurePosixPath(member.name).name
        if not _WANTED.fullmatch(filename):
            continue
        if member.issym() or member.islnk():
            links[filename] = PurePosixPath(member.linkname).name
        elif content := archive.extractfile(member):
            path = folder / filename
            path.unlink(missing_ok=True)
            with path.open("wb") as copy:
                shutil.copyfileobj(content, copy)
            path.chmod(0o555)
    return links


def _make_links(links: dict[str, str], folder: Path) -> None:
    """As hard links, since only files are pushed. libllama.so leads to its file in two steps."""
    for name in links:
        target = name
        for _ in links:
            target = links.get(target, target)
        if (folder / target).is_file() and not (folder / name).exists():
            (folder / name).hardlink_to(folder / target)
