"""Keeps the makers' releases under AILAB_HOME, so that each is downloaded and unpacked once."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Protocol

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from benchmark.core.durable import move_durably
from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.locks import acquired
from lab_agent.runtimes import trimming
from lab_agent.runtimes.archives import Damaged, unpack
from lab_agent.runtimes.catalog import RELEASE, RUNTIMES, Product, Unpublished, parse_version
from lab_agent.runtimes.compatibility import check_glibc
from lab_agent.runtimes.installed import installed
from lab_agent.runtimes.library import ANDROID_ABIS, RUNTIMES_FOLDER, Library, Runtime, Target
from lab_agent.runtimes.maven import Aar
from lab_agent.runtimes.wheels import PLATFORMS, Wheel

Say = Callable[[str], None]
# Writes the files of these archives, given by name and path, into a folder. The main one is first.
Unpack = Callable[[Sequence[tuple[str, Path]], Path], list[Library]]


class Archive(Protocol):
    """A published file. As text, it says where it is to be had."""

    def find_in(self, folder: Path) -> Path | None: ...

    def download(self, folder: Path, deadline: Deadline) -> Path: ...


class _StoredFile(BaseModel):
    name: str
    sha256: str
    size: int
    modified_ns: int


class _Manifest(BaseModel):
    """Written last, so that it vouches for the files beside it. The main library comes first."""

    origin: str
    files: list[_StoredFile]


class RuntimeStore:
    """Any number of threads and processes may use one store at once.

    With `for_good`, the archives that it is asked for are never trimmed.
    """

    def __init__(self, home: Path, for_good: bool = False) -> None:
        self._for_good = for_good
        # The archives lie in this folder, where an operator may also put them.
        self.folder = home / RUNTIMES_FOLDER

    def get(
        self,
        name: str,
        target: Target,
        deadline: Deadline,
        version: str = "",
        gpu: bool = False,
        say: Say = lambda line: None,
    ) -> Runtime:
        product = RUNTIMES[name]
        _require_published(product, target)
        versions = [parse_version(version)] if version else default_versions(name)
        gpu = gpu and bool(product.gpu_aar)

        # A release that is here is never passed over for one that would have to be downloaded.
        for candidate in versions:
            main_archive = _archives(product, candidate, target, gpu=False)[0]
            if main_archive.find_in(self.folder):
                versions = [candidate]
                break
        refusals = []
        for candidate in versions:
            try:
                runtime = self._release(name, candidate, target, deadline, gpu, say)
            except Unpublished as refusal:
                refusals.append(refusal)
                continue
            check_glibc(runtime.origin, target)
            return runtime
        raise refusals[0]

    def archives(self) -> list[Path]:
        paths: list[Path] = []
        for pattern in ("*.aar", "*.whl", "*.tar.gz"):
            paths += self.folder.glob(pattern)
        return sorted(paths)

    def _release(
        self, name: str, version: str, target: Target, deadline: Deadline, gpu: bool, say: Say
    ) -> Runtime:
        product = RUNTIMES[name]
        build = f"{target.os.lower()}-{target.processor}"
        if gpu:
            build += "-gpu"
        archives = _archives(product, version, target, gpu)
        unpack_all = partial(unpack, product, target, deadline=deadline, gpu=gpu)
        return self.unpacked(name, version, build, archives, unpack_all, deadline, say)

    def unpacked(
        self,
        name: str,
        version: str,
        build: str,
        archives: Sequence[Archive],
        unpack_all: Unpack,
        deadline: Deadline,
        say: Say,
    ) -> Runtime:
        """One build of a release. It is downloaded and unpacked unless it is here already."""
        folder = self.folder / "unpacked" / f"{name}-{version}-{build}"
        kept = [path for archive in archives if (path := archive.find_in(self.folder))]
        if self._for_good:
            for path in kept:
                trimming.set_disposable(path, False)
        if runtime := _read(name, version, folder):
            trimming.note_use(folder, kept)
            return runtime

        with self._locked_draft(f"{name}-{version}", deadline) as draft:
            # Another worker may have done it while this one waited.
            if runtime := _read(name, version, folder):
                return runtime
            files = []
            for archive in archives:
                path = archive.find_in(self.folder) or self._download(archive, draft, deadline, say)
                files.append((path.name, path))
            try:
                libraries = unpack_all(files, draft)
            except Damaged as error:
                raise UserError(f"{error} Remove it from {self.folder} first.") from None
            origin, _ = files[0]
            manifest = _keep(libraries, origin, folder)
        trimming.trim(self.folder)
        return _runtime(name, version, folder, manifest)

    @contextmanager
    def _locked_draft(self, release: str, deadline: Deadline) -> Iterator[Path]:
        """An empty folder, and the sole right to change a release's files."""
        drafts = self.folder / "drafts"
        drafts.mkdir(parents=True, exist_ok=True)
        draft = drafts / release
        with acquired(FileLock(drafts / f"{release}.lock"), deadline):
            # A worker that crashed has left its own.
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                yield draft
            finally:
                shutil.rmtree(draft, ignore_errors=True)

    def _download(self, archive: Archive, draft: Path, deadline: Deadline, say: Say) -> Path:
        say(f"Downloading {archive}")
        try:
            downloaded = archive.download(draft, deadline)
        except Unpublished:
            raise
        except UserError as error:
            raise UserError(
                f"{error} Fetch {archive} and put it in {self.folder} on the agent's host."
            ) from None
        path = self.folder / downloaded.name
        move_durably(downloaded, path)
        trimming.set_disposable(path, not self._for_good)
        return path


def default_versions(name: str) -> list[str]:
    """The host's release, so that all devices run the same. Then the first of its series.

    A patch release is not always published for every system.
    """
    version = RUNTIMES[name].default_version
    on_host = installed(name)
    if on_host and RELEASE.fullmatch(on_host.version):
        version = on_host.version
    first_of_series = version.rpartition(".")[0] + ".0"
    return list(dict.fromkeys([version, first_of_series]))


def _require_published(product: Product, target: Target) -> None:
    has_aar = target.os == "Android" and target.processor in ANDROID_ABIS
    has_wheel = (target.os, target.processor) in PLATFORMS and target.libc != "musl"
    if has_aar or has_wheel:
        return
    system = f"{target} with musl" if target.libc == "musl" else str(target)
    raise Unpublished(
        f"The makers of {product.title} publish no library for {system}. "
        f"Build {product.library}{target.library_suffix}, and give it with "
        "--set runtime_library=FILE."
    )


def _archives(product: Product, version: str, target: Target, gpu: bool) -> Sequence[Archive]:
    if target.os == "Android":
        return [Aar(product, artifact, version) for artifact in product.aars(version, gpu)]
    return [Wheel(product, version, target)]


def _keep(libraries: Sequence[Library], origin: str, folder: Path) -> _Manifest:
    folder.mkdir(parents=True, exist_ok=True)
    files = []
    for library in libraries:
        path = folder / library.name
        move_durably(library.path, path)
        stat = path.stat()
        files.append(
            _StoredFile(
                name=library.name,
                sha256=library.sha256,
                size=stat.st_size,
                modified_ns=stat.st_mtime_ns,
            )
        )
    manifest = _Manifest(origin=origin, files=files)
    (folder / "manifest.json").write_text(manifest.model_dump_json())
    return manifest


def _read(name: str, version: str, folder: Path) -> Runtime | None:
    """None if the build has not been unpacked whole, or a file of it has been changed since."""
    try:
        manifest = _Manifest.model_validate_json((folder / "manifest.json").read_bytes())
        for file in manifest.files:
            stat = (folder / file.name).stat()
            if (stat.st_size, stat.st_mtime_ns) != (file.size, file.modified_ns):
                return None
    except (FileNotFoundError, ValidationError):
        return None
    return _runtime(name, version, folder, manifest)


def _runtime(name: str, version: str, folder: Path, manifest: _Manifest) -> Runtime:
    main, *beside = (Library(file.name, folder / file.name, file.sha256) for file in manifest.files)
    return Runtime(name, version, main, tuple(beside), manifest.origin)
