"""Fetches the files that a job still names by URL, as FAI-PEP's client leaves them."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry, is_url, map_files
from lab_agent.checksums import save
from lab_agent.deadline import Deadline
from lab_agent.launch.context import TRANSFER_SECONDS, JobContext
from lab_agent.launch.file_cache import FileCache
from lab_agent.web import ask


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
    key = hashlib.sha256(f"{entry.location} {entry.md5}".encode()).hexdigest()
    memo = folder / f"{key}.url"
    chunks = _read_chunks(entry.location, context.deadline(TRANSFER_SECONDS))
    if memo.exists():
        sha256 = memo.read_text()
        if sha256 and (context.cache.folder / sha256).exists():
            _keep(sha256, chunks, context)
            return sha256

    context.say(f"Downloading {entry.location}")
    path = context.scratch / "download"
    sha256 = save(entry, chunks, path)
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


def _read_chunks(url: str, deadline: Deadline) -> Iterator[bytes]:
    with ask(url, {}) as answer:
        for chunk in answer.iter_content(2**16):
            deadline.remaining()
            yield chunk
