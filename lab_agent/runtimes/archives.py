"""Takes a runtime's libraries out of an AAR or a wheel."""

import hashlib
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.runtimes.catalog import RELEASE, RUNTIMES, Product, Unpublished, libraries_in
from lab_agent.runtimes.compatibility import check_glibc, check_library
from lab_agent.runtimes.library import ANDROID_ABIS, Library, Runtime, Target

# Room for a wheel with CUDA's provider, which is the largest that there is.
UNPACKED_BYTES = 2 * 2**30
LIBRARIES_PER_ARCHIVE = 64
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
# An encrypted member is a RuntimeError, and a name that cannot be decoded a ValueError.
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


class Damaged(UserError):
    """An archive is not whole."""


def from_file(
    name: str,
    target: Target,
    file: Library,
    scratch: Path,
    deadline: Deadline,
    gpu: bool = False,
) -> Runtime:
    """The runtime in a user's own library, AAR or wheel, whatever the file is called."""
    product = RUNTIMES[name]
    folder = Path(tempfile.mkdtemp(prefix="runtime-", dir=scratch))
    with file.path.open("rb") as content:
        is_archive = content.read(2) == b"PK"

    if is_archive:
        check_glibc(file.name, target)
        main, *beside = unpack(product, target, [(file.name, file.path)], folder, deadline, gpu)
    else:
        check_library(file.name, file.path, target)
        main_name = product.library + target.library_suffix
        main = Library(main_name, folder / main_name, file.sha256)
        beside = []
        shutil.copy(file.path, main.path)

    release = RELEASE.search(file.name)
    version = release[0] if release else ""
    return Runtime(name, version, main, tuple(beside), file.name)


def unpack(
    product: Product,
    target: Target,
    archives: Sequence[tuple[str, Path]],
    folder: Path,
    deadline: Deadline,
    gpu: bool,
) -> list[Library]:
    """Write the libraries into `folder`, and give them with the main one first.

    `archives` are names and paths. The first holds the main library.
    """
    libraries: dict[str, Library] = {}
    main_name = product.library + target.library_suffix
    for name, path in archives:
        try:
            with zipfile.ZipFile(path) as archive:
                members = _members(name, archive, product, target, gpu)
                if main_name not in libraries and main_name not in members:
                    raise _lacks_library(name, archive.namelist(), product, target)
                for filename, member in members.items():
                    libraries[filename] = _extract(archive, member, folder / filename, deadline)
        except _ZIP_ERRORS:
            raise Damaged(f"{name} is cut off or damaged. Download it again.") from None

    main = libraries.pop(main_name)
    main_archive_name, _ = archives[0]
    check_library(f"{main.name} in {main_archive_name}", main.path, target)
    return [main, *libraries.values()]


def _members(
    name: str, archive: zipfile.ZipFile, product: Product, target: Target, gpu: bool
) -> dict[str, zipfile.ZipInfo]:
    """What to unpack, by the name that it gets."""
    members = {}
    for folder in _folders(product, target):
        for filename in libraries_in(folder, archive.namelist(), gpu):
            member = archive.getinfo(f"{folder}/{filename}")
            if product.is_main(filename):
                # A wheel puts the version into this name, and two sides' names should be alike.
                members[product.library + target.library_suffix] = member
            else:
                members[filename] = member

    # zipfile gives no more of a member than the size that the archive states.
    size = sum(member.file_size for member in members.values())
    if size > UNPACKED_BYTES or len(members) > LIBRARIES_PER_ARCHIVE:
        raise UserError(
            f"{name} holds more than {LIBRARIES_PER_ARCHIVE} libraries, or more than "
            f"{UNPACKED_BYTES >> 30} GiB of them. Give the runtime's library by itself."
        )
    return members


def _folders(product: Product, target: Target) -> list[str]:
    if target.os == "Android" and target.processor in ANDROID_ABIS:
        return [product.wheel_folder, f"jni/{ANDROID_ABIS[target.processor]}"]
    return [product.wheel_folder]


def _lacks_library(name: str, members: list[str], product: Product, target: Target) -> UserError:
    abis = []
    for member in members:
        match = re.fullmatch(rf"jni/([\w-]{{1,20}})/{product.library}\.so", member)
        if match:
            abis.append(match[1])
    if abis:
        return Unpublished(
            f"{name} is built for Android {', '.join(sorted(abis)[:8])}, but the device runs "
            f"{target}. Give a build for that with --set runtime_library=FILE."
        )
    return Unpublished(
        f"{name} holds no {product.library}{target.library_suffix}: it is not {product.title}, "
        "or is a release from before that library came with it."
    )


def _extract(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path, deadline: Deadline
) -> Library:
    # zipfile would raise an OSError for these, which could not be told from a full disk.
    if member.header_offset < 0 or member.compress_type not in _COMPRESSIONS:
        raise zipfile.BadZipFile
    digest = hashlib.sha256()
    path.unlink(missing_ok=True)
    with archive.open(member) as source, path.open("wb") as copy:
        while chunk := source.read(2**20):
            deadline.remaining()
            digest.update(chunk)
            copy.write(chunk)
    path.chmod(0o555)
    return Library(path.name, path, digest.hexdigest())
