"""Downloads the files that a spec names by URL: for our client, and for an agent, to which FAI-PEP's leaves them."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry, is_url, map_files
from lab_agent.deadline import Deadline
from lab_agent.launch.context import TRANSFER_SECONDS, JobContext
from lab_agent.launch.file_cache import FileCache

if TYPE_CHECKING:
    from requests import Response


class SourceAway(UserError):
    """An address's server gave no answer, or could not serve just now."""


def with_downloads(cell: Cell, context: JobContext) -> Cell:
    """The cell with every file known by its hash, and at hand."""

    def fetched(at: object, entry: FileEntry) -> FileEntry:
        if entry.sha256 or not is_url(entry.location):
            return entry
        # Else any user could read, through the agent, what only the rack's network reaches.
        if not context.host_commands:
            raise UserError(
                f"The agent would have to download {entry.location}. Start it with --host-commands."
            )
        return entry.model_copy(update={"sha256": _fetch(entry, context)})

    return map_files(cell, fetched)


def _fetch(entry: FileEntry, context: JobContext) -> str:
    # With no md5 to vouch for it, an address's content is remembered for this job only.
    folder = context.cache.folder / "urls" if entry.md5 else context.scratch
    memo = folder / f"{hashlib.sha256(f'{entry.location} {entry.md5}'.encode()).hexdigest()}.url"
    sha256 = memo.read_text() if memo.exists() else ""
    if sha256 and (context.cache.folder / sha256).exists():
        _keep(sha256, _chunks(entry.location, context.deadline(TRANSFER_SECONDS)), context)
        return sha256
    context.say(f"Downloading {entry.location}")
    path = context.scratch / "download"
    sha256 = download(entry, path, context.deadline(TRANSFER_SECONDS))
    with path.open("rb") as file:
        _keep(sha256, iter(lambda: file.read(2**20), b""), context)
    folder.mkdir(exist_ok=True)
    path.write_text(sha256)
    path.replace(memo)
    return sha256


def _keep(sha256: str, chunks: Iterator[bytes], context: JobContext) -> None:
    """Hold a file for this job. `chunks` are read only if the cache lacks it."""
    cache = FileCache(context.cache.folder, context.cache.capacity, lambda sha256, deadline: chunks)
    replace(context, cache=cache).fetch(sha256)


def download(entry: FileEntry, path: Path, deadline: Deadline) -> str:
    """Write what the entry's URL holds to `path`, check it, and give its SHA-256."""
    return save(entry, _chunks(entry.location, deadline), path)


def save(entry: FileEntry, chunks: Iterator[bytes], path: Path) -> str:
    sums = {"md5": hashlib.md5(usedforsecurity=False), "sha256": hashlib.sha256()}
    with path.open("wb") as file:
        for chunk in chunks:
            for digest in sums.values():
                digest.update(chunk)
            file.write(chunk)
            if file.tell() > limits.UPLOAD_BYTES:
                raise UserError(
                    f"{entry.location} is past the limit of {limits.UPLOAD_BYTES >> 30} GiB."
                )
    verify(entry, entry.location, lambda algorithm: sums[algorithm].hexdigest())
    return sums["sha256"].hexdigest()


def verify(entry: FileEntry, name: object, sum_of: Callable[[str], str]) -> None:
    """Hold a file to the sums that its entry gives."""
    for algorithm, expected in (("md5", entry.md5.strip().lower()), ("sha256", entry.sha256)):
        if expected and expected != (actual := sum_of(algorithm)):
            raise UserError(
                f"the spec gives {algorithm} {expected}, but {name} has {actual}. "
                "Use the right file, or correct the sum."
            )


def _chunks(url: str, deadline: Deadline) -> Iterator[bytes]:
    with ask(url, {}) as answer:
        for chunk in answer.iter_content(2**16):
            deadline.remaining()
            yield chunk


@contextmanager
def ask(url: str, headers: Mapping[str, str]) -> Iterator["Response"]:
    """An answer whose body has not been read yet."""
    import requests

    answer = None
    with requests.Session() as session:
        # Else ~/.netrc, which may hold the lab's token, would be consulted for a stranger's address.
        session.trust_env = False
        session.proxies = requests.utils.get_environ_proxies(url)
        session.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        try:
            with session.get(url, headers=headers, stream=True, timeout=(5, 60)) as answer:
                said = f"{url} answers {answer.status_code} {answer.reason}."
                if answer.status_code >= 500 or answer.status_code == 429:
                    raise SourceAway(said)
                if not answer.ok:
                    raise UserError(said)
                yield answer
        except (requests.RequestException, ValueError) as error:
            said = f"{url} cannot be downloaded ({type(error).__name__}). Check it, or name a local copy."
            if answer is None and isinstance(error, requests.ConnectionError | requests.Timeout):
                raise SourceAway(said) from None
            raise UserError(said) from None
