"""Where a local run's output goes."""

import hashlib
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.client_messages import Artifact
from benchmark.core.results.annotation import Annotation
from benchmark.core.results.batch import Batch, Revision


@dataclass
class LocalSink:
    """Keeps one job's batches in memory.

    With a folder, it also writes all the job's output there as it comes, for `ailab import`.
    """

    folder: Path | None
    user_identifier: str
    revision: Revision
    control_revision: Revision
    annotation: Annotation
    on_log: Callable[[str], None]
    on_progress: Callable[[ProgressEvent], None]
    batches: list[Batch] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)

    def log(self, text: str) -> None:
        self.on_log(text)
        if self.folder:
            with _with_parents(self.folder / "log.txt").open("a", encoding="utf-8") as file:
                file.write(text)

    def progress(self, event: ProgressEvent) -> None:
        self.on_progress(event)

    def store(self, batch: Batch) -> None:
        revision = self.control_revision if batch.side == "control" else self.revision
        origin = dict(revision, user_identifier=self.user_identifier)
        batch = batch.model_copy(update=origin | dict(self.annotation))
        self.batches.append(batch)
        if self.folder:
            path = _with_parents(self.folder / f"batch-{len(self.batches):04}.json")
            path.write_text(batch.model_dump_json(exclude_defaults=True), encoding="utf-8")

    def keep(self, name: str, path: Path) -> str:
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        self.artifacts.append(Artifact(name=name, sha256=sha256))
        if self.folder:
            shutil.copyfile(path, _with_parents(self.folder / f"artifacts/{name}"))
        return sha256


def _with_parents(path: Path) -> Path:
    """The path, once the folders above it exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
