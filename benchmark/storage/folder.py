"""Files in a folder of the server's machine, or in one that all nodes mount."""

import errno
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from django.core.files.storage import FileSystemStorage
from django.http import FileResponse, HttpResponseBase

from benchmark.core.durable import move_durably
from benchmark.storage import CHUNK_BYTES, StorageUnavailable

_UNFINISHED_COPIES = "??/" + "[0-9a-f]" * 64 + ".*.part"


class Folder(FileSystemStorage):
    def check(self) -> None:
        with self._translating_errors():
            Path(self.location).mkdir(parents=True, exist_ok=True)

    def has(self, name: str) -> bool:
        return self.exists(name)

    def put(self, name: str, source: Path) -> None:
        target = Path(self.path(name))
        with self._translating_errors():
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                move_durably(source, target)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                _copy_durably(source, target)

    def chunks(self, name: str) -> Iterator[bytes]:
        with self._translating_errors(), self.open(name) as file:
            yield from file.chunks(CHUNK_BYTES)

    @contextmanager
    def on_disk(self, name: str) -> Iterator[Path]:
        if not self.exists(name):
            raise FileNotFoundError(name)
        yield Path(self.path(name))

    def attachment(self, name: str, filename: str) -> HttpResponseBase:
        with self._translating_errors():
            file = self.open(name)
        return FileResponse(
            file, as_attachment=True, filename=filename, content_type="application/octet-stream"
        )

    def remove(self, name: str) -> None:
        with self._translating_errors():
            self.delete(name)

    def remove_unfinished(self, before: datetime) -> None:
        for path in Path(self.location).glob(_UNFINISHED_COPIES):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < before.timestamp():
                    path.unlink()

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise StorageUnavailable(
                f"The server's folder {self.location} cannot be used: {error.strerror}."
            ) from error


def _copy_durably(source: Path, target: Path) -> None:
    """For a source on another file system. Under its final name, a copy could be read half-made."""
    unfinished = target.with_suffix(f".{uuid.uuid4().hex}.part")
    try:
        shutil.copy(source, unfinished)
        move_durably(unfinished, target)
    finally:
        unfinished.unlink(missing_ok=True)
