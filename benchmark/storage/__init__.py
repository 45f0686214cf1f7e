"""Where files' bytes are kept: a folder or a bucket, each a Django storage with more methods."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Protocol, cast

from django.core.files.storage import storages
from django.http import HttpResponseBase

from benchmark.core.errors import LabError

CHUNK_BYTES = 2**20


class StorageUnavailable(LabError):
    """The folder or the bucket cannot be used just now."""


class Store(Protocol):
    """Reading a name that is not there raises FileNotFoundError.

    Any other failure is a StorageUnavailable.
    """

    def check(self) -> None:
        """Raise unless it can be reached."""

    def has(self, name: str) -> bool: ...

    def put(self, name: str, source: Path) -> None:
        """Keep a finished file, whole or not at all. `source` may be gone afterwards."""

    def chunks(self, name: str) -> Iterator[bytes]: ...

    def on_disk(self, name: str) -> AbstractContextManager[Path]: ...

    def attachment(self, name: str, filename: str) -> HttpResponseBase: ...

    def remove(self, name: str) -> None: ...

    def remove_unfinished(self, before: datetime) -> None:
        """Remove what a `put` left when its process was killed."""


def store() -> Store:
    return cast(Store, storages["default"])
