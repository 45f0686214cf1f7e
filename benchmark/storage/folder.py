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
from benchmark.storage import PIECE, StorageAway


class Folder(FileSystemStorage):
    def check(self) -> None:
        with self._reaching():
            Path(self.location).mkdir(parents=True, exist_ok=True)

    def has(self, name: str) -> bool:
        return self.exists(name)

    def put(self, name: str, draft: Path) -> None:
        target = Path(self.path(name))
        with self._reaching():
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                move_durably(draft, target)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                # A rename cannot cross file systems, and a copy under the final name could be read half-written.
                beside = target.with_suffix(f".{uuid.uuid4().hex}.part")
                try:
                    move_durably(Path(shutil.copy(draft, beside)), target)
                finally:
                    beside.unlink(missing_ok=True)

    def pieces(self, name: str) -> Iterator[bytes]:
        with self._reaching(), self.open(name) as file:
            yield from file.chunks(PIECE)

    @contextmanager
    def on_disk(self, name: str) -> Iterator[Path]:
        if not self.exists(name):
            raise FileNotFoundError(name)
        yield Path(self.path(name))

    def attachment(self, name: str, filename: str) -> HttpResponseBase:
        with self._reaching():
            file = self.open(name)
        return FileResponse(
            file, as_attachment=True, filename=filename, content_type="application/octet-stream"
        )

    def remove(self, name: str) -> None:
        with self._reaching():
            self.delete(name)

    def remove_unfinished(self, before: datetime) -> None:
        for path in Path(self.location).glob(f"??/{'[0-9a-f]' * 64}.*.part"):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < before.timestamp():
                    path.unlink()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise StorageAway(
                f"The server's folder {self.location} cannot be used: {error.strerror}."
            ) from error
