"""A release's file that is downloaded from one address."""

from abc import ABC, abstractmethod
from pathlib import Path

from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.runtimes.archives import UNPACKED_BYTES
from lab_agent.runtimes.catalog import Unpublished
from lab_agent.web import NotFound, ask, without_password


class WebArchive(ABC):
    @property
    @abstractmethod
    def filename(self) -> str: ...

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def unpublished(self) -> Unpublished:
        """The error for an address that has no such file."""

    def __str__(self) -> str:
        return without_password(self.url)

    def find_in(self, folder: Path) -> Path | None:
        path = folder / self.filename
        return path if path.is_file() else None

    def download(self, folder: Path, deadline: Deadline) -> Path:
        path = folder / self.filename
        try:
            _save(self.url, path, deadline)
        except NotFound:
            raise self.unpublished() from None
        return path


def _save(url: str, path: Path, deadline: Deadline) -> None:
    with ask(url, {}, cure="") as answer, path.open("wb") as file:
        for chunk in answer.iter_content(2**16):
            deadline.remaining()
            file.write(chunk)
            if file.tell() > UNPACKED_BYTES:
                raise UserError(f"{path.name} is past the limit of {UNPACKED_BYTES >> 30} GiB.")
