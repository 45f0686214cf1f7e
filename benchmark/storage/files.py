"""Takes in uploaded files, and gives them out."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from django.http import HttpResponseBase
from django.utils import timezone

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.db import connections
from benchmark.exceptions import NotFound, TooLarge
from benchmark.models import DiscardedFile, StoredFile
from benchmark.storage import store
from benchmark.storage.drafts import draft


def missing(hashes: Collection[str]) -> list[str]:
    """Those that have to be uploaded. The others count as wanted just now, so no clean-up takes them meanwhile."""
    absent, remaining = set(hashes), iter(hashes)
    while some := list(islice(remaining, 5000)):
        known = StoredFile.objects.filter(pk__in=some)
        known.update(wanted_at=timezone.now())
        absent.difference_update(known.values_list("pk", flat=True))
    return sorted(absent)


def require(hashes: Collection[str]) -> None:
    if absent := missing(hashes):
        raise UserError(
            f"The file {absent[0]} is not on the server. PUT it to /api/v1/files/{absent[0]} first."
        )


def check_size(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise TooLarge(f"A file may have {limits.UPLOAD_BYTES >> 30} GiB at most.")


def receive(chunks: Iterable[bytes], expected: str | None = None) -> StoredFile:
    """Store a file whole, or not at all."""
    connections.release()
    with draft() as path:
        stored = write(chunks, path)
        if expected not in (None, stored.sha256):
            raise UserError(
                f"The {stored.size:,} bytes that arrived have SHA-256 {stored.sha256}, not {expected}."
            )
        # After these two, in this order, retention is neither removing these bytes nor going to.
        StoredFile.objects.filter(pk=stored.pk).update(wanted_at=timezone.now())
        DiscardedFile.objects.filter(pk=stored.storage_name).delete()
        connections.release()
        store().put(stored.storage_name, path)
    StoredFile.objects.bulk_create([stored], ignore_conflicts=True)
    return stored


def write(chunks: Iterable[bytes], path: Path) -> StoredFile:
    """Fill a draft, and give the unsaved row that describes it."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
            check_size(file.tell())
        return StoredFile(sha256=digest.hexdigest(), size=file.tell())


def download(sha256: str, filename: str = "") -> HttpResponseBase:
    """The bytes or a redirect to them, always as an attachment: a browser must never show what users uploaded."""
    with _finding(sha256) as name:
        return store().attachment(name, "".join(filter(str.isprintable, filename))[-255:] or sha256)


@contextmanager
def local_copy(sha256: str) -> Iterator[Path]:
    """A path from which to read a stored file until the block ends. Never write to it."""
    with ExitStack() as stack:
        with _finding(sha256) as name:
            path = stack.enter_context(store().on_disk(name))
        yield path


@contextmanager
def _finding(sha256: str) -> Iterator[str]:
    absent = NotFound(f"There is no file {sha256}.")
    if not (stored := StoredFile.objects.filter(pk=sha256).first()):
        raise absent
    connections.release()
    try:
        yield stored.storage_name
    except FileNotFoundError:
        raise absent from None
