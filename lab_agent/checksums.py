"""Holds a file to the sums that its spec gives. The client and the agent share this."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.spec.files import FileEntry


def save(entry: FileEntry, chunks: Iterator[bytes], path: Path) -> str:
    """Write the chunks to `path`, hold them to the entry's sums, and give their SHA-256."""
    sums = {"md5": hashlib.md5(usedforsecurity=False), "sha256": hashlib.sha256()}
    with path.open("wb") as file:
        for chunk in chunks:
            for digest in sums.values():
                digest.update(chunk)
            file.write(chunk)
            if file.tell() > limits.UPLOAD_BYTES:
                most = f"{limits.UPLOAD_BYTES >> 30} GiB"
                raise UserError(f"{entry.location} is past the limit of {most}.")
    verify(entry, entry.location, lambda algorithm: sums[algorithm].hexdigest())
    return sums["sha256"].hexdigest()


def verify(entry: FileEntry, name: object, sum_of: Callable[[str], str]) -> None:
    """Hold a file to the sums that its entry gives."""
    given = {"md5": entry.md5.strip().lower(), "sha256": entry.sha256}
    for algorithm, expected in given.items():
        if not expected:
            continue
        actual = sum_of(algorithm)
        if actual != expected:
            raise UserError(
                f"the spec gives {algorithm} {expected}, but {name} has {actual}. "
                "Use the right file, or correct the sum."
            )
