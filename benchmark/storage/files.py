"""Takes in uploaded files, and gives them out."""

import hashlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.http import HttpResponseBase
from django.urls import reverse
from django.utils import timezone

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.db import pool
from benchmark.exceptions import NotFound, TooLarge
from benchmark.models import DiscardedFile, StoredFile
from benchmark.storage import store
from benchmark.storage.temp_files import temp_file

_HASHES_PER_QUERY = 5000
_LONGEST_FILENAME = 255


def missing(hashes: Collection[str]) -> list[str]:
    """The hashes of the files that have to be uploaded.

    The others are marked as wanted, so that retention does not remove them meanwhile.
    """
    asked = list(hashes)
    absent = set(asked)
    for start in range(0, len(asked), _HASHES_PER_QUERY):
        known = StoredFile.objects.filter(pk__in=asked[start : start + _HASHES_PER_QUERY])
        known.update(wanted_at=timezone.now())
        absent.difference_update(known.values_list("pk", flat=True))
    return sorted(absent)


def require(hashes: Collection[str]) -> None:
    absent = missing(hashes)
    if absent:
        path = reverse("api:file", args=[absent[0]])
        raise UserError(f"The file {absent[0]} is not on the server. PUT it to {path} first.")


def check_size(size: int) -> None:
    if size > limits.UPLOAD_BYTES:
        raise TooLarge(f"A file may have {limits.UPLOAD_BYTES >> 30} GiB at most.")


def receive(chunks: Iterable[bytes], expected: str | None = None) -> StoredFile:
    """Store a file whole, or not at all."""
    pool.release_connection()
    with temp_file() as path:
        stored = write(chunks, path)
        if expected is not None and stored.sha256 != expected:
            raise UserError(
                f"The {stored.size:,} bytes that arrived have SHA-256 {stored.sha256}, "
                f"not {expected}."
            )
        # After these two, in this order, retention is neither removing these bytes nor going to.
        StoredFile.objects.filter(pk=stored.pk).update(wanted_at=timezone.now())
        DiscardedFile.objects.filter(pk=stored.storage_name).delete()
        pool.release_connection()
        store().put(stored.storage_name, path)
    StoredFile.objects.bulk_create([stored], ignore_conflicts=True)
    return stored


def write(chunks: Iterable[bytes], path: Path) -> StoredFile:
    """Fill a file, and return the unsaved row that describes it."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in chunks:
            digest.update(chunk)
            file.write(chunk)
            check_size(file.tell())
        return StoredFile(sha256=digest.hexdigest(), size=file.tell())


def download(sha256: str, filename: str = "") -> HttpResponseBase:
    """The bytes or a redirect to them.

    They are always an attachment, since a browser must never show what users uploaded.
    """
    printable = "".join(character for character in filename if character.isprintable())
    # Its end is kept, since that has the extension.
    filename = printable[-_LONGEST_FILENAME:] or sha256
    with _storage_name(sha256) as name:
        return store().attachment(name, filename)


@contextmanager
def local_copy(sha256: str) -> Iterator[Path]:
    """A path from which to read a stored file until the block ends. Never write to it."""
    with ExitStack() as stack:
        with _storage_name(sha256) as name:
            path = stack.enter_context(store().on_disk(name))
        yield path


@contextmanager
def _storage_name(sha256: str) -> Iterator[str]:
    """Raises NotFound if the file has no row, or if the block does not find it in storage."""
    absent = NotFound(f"There is no file {sha256}.")
    stored = StoredFile.objects.filter(pk=sha256).first()
    if not stored:
        raise absent
    pool.release_connection()
    try:
        yield stored.storage_name
    except FileNotFoundError:
        raise absent from None
