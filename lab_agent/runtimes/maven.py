"""Downloads a runtime's AAR from its Maven repository, and checks the sum published beside it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from benchmark.core.errors import UserError
from lab_agent.deadline import Deadline
from lab_agent.runtimes.catalog import Product, Unpublished
from lab_agent.runtimes.web_archive import WebArchive
from lab_agent.web import NotFound, ask

# Every artifact has a SHA-1 beside it, and only some have a SHA-256.
_SUMS = ("sha256", "sha1")


@dataclass(frozen=True)
class Aar(WebArchive):
    product: Product
    artifact: str
    version: str

    @property
    def filename(self) -> str:
        return f"{self.artifact}-{self.version}.aar"

    @property
    def url(self) -> str:
        repository = self.product.repository
        root = os.environ.get(repository.setting, "").strip() or repository.default_url
        group = self.product.maven_group.replace(".", "/")
        return f"{root.rstrip('/')}/{group}/{self.artifact}/{self.version}/{self.filename}"

    def unpublished(self) -> Unpublished:
        return Unpublished(
            f"{self.product.title} {self.version} is not published for Android "
            f"({self} is not found). Check that address, choose another runtime_version, "
            "or give runtime_library."
        )

    def download(self, folder: Path, deadline: Deadline) -> Path:
        path = super().download(folder, deadline)
        algorithm, published = self._published_sum()
        with path.open("rb") as file:
            actual = hashlib.file_digest(file, algorithm).hexdigest()
        if actual != published:
            raise UserError(
                f"{self.filename} arrived with the {algorithm} {actual[:12]}, "
                f"but {published[:12]!r} is published, so it is not used."
            )
        return path

    def _published_sum(self) -> tuple[str, str]:
        for algorithm in _SUMS:
            try:
                with ask(f"{self.url}.{algorithm}", {}, cure="") as answer:
                    text = next(answer.iter_content(1024), b"").decode(errors="replace")
            except NotFound:
                continue
            # Some repositories write the file's name after its sum.
            return algorithm, text.strip().partition(" ")[0].lower()
        raise UserError(f"No checksum is published for {self.filename}, so it is not used.")
