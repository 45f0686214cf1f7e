"""Stores results that were measured elsewhere.

They come from a tool's log, a local run's folder, or FAI-PEP's old data.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from ailab.client.importing import faipep
from ailab.client.remote import Client
from ailab.home import home
from ailab.planning.targets import blaming
from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import identifier_of
from benchmark.core.protocol.addresses import STORE_RESULT_PATH
from benchmark.core.protocol.client_messages import Hashes, Stored
from benchmark.core.results.annotation import Annotation
from benchmark.core.results.batch import Batch, Revision
from benchmark.core.results.measurement import Measurement
from benchmark.faipep.rows import MOST_IN_A_URL, Row, page_of
from benchmark.parsers import Parsed
from benchmark.parsers.log_files import read_log

_SAMPLES_PER_BATCH = 2_000_000


@dataclass(frozen=True)
class Overrides:
    """What is said of the results, over whatever they say of themselves."""

    device: str | None = None
    user_identifier: str | None = None
    revision: Revision | None = None
    model: str | None = None
    time: datetime | None = None
    annotation: Annotation = field(default_factory=Annotation)

    def digest(self, content: str) -> str:
        """The same results under other names are other results.

        Labels, a note, and what a checkout adds to a commit do not count.
        """
        names = (self.device, self.user_identifier, self._commit, self.model)
        if self.time:
            content = f"{self.time.isoformat()} {content}"
        return hashlib.sha256(f"{names!a} {content}".encode()).hexdigest()

    def on_batch(self, batch: Batch) -> Batch:
        labels = batch.labels | self.annotation.labels
        annotation = Annotation(labels=labels, note=self.annotation.note or batch.note)
        batch = batch.model_copy(update=dict(annotation))
        given: dict[str, object] = {
            "device": self.device,
            "user_identifier": self.user_identifier,
            "time": self.time,
        }
        # The commit that is given for a comparison is its treatment's.
        if self.revision and batch.side != "control":
            given |= dict(self.revision)
        if self.model:
            given["results"] = [dict(result) | {"net_name": self.model} for result in batch.results]
        if not (self.revision or any(given.values())):
            return batch
        fields = dict(batch) | _without_empty(given)
        fields["key"] = self.digest(batch.key or batch.content())
        return Batch(**fields)

    def on_row(self, row: Row) -> Row:
        given = {
            "platform": self.device,
            "user_identifier": self.user_identifier,
            "commit": self._commit,
        }
        names = row.normal.model_copy(update=_without_empty(given))
        return row.model_copy(update={"normal": names})

    @property
    def _commit(self) -> str | None:
        return self.revision.commit if self.revision else None


def _without_empty(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}


@dataclass
class Imported:
    """`count` is of all the results sent. It is a `duplicate` if the server had every one."""

    count: int = 0
    duplicate: bool = True
    notes: list[str] = field(default_factory=list)
    _urls: dict[str, None] = field(default_factory=dict)

    def add(self, stored: Stored) -> None:
        self.count += stored.count
        self.duplicate &= stored.duplicate
        if len(self._urls) <= MOST_IN_A_URL:
            self._urls[stored.result_url] = None

    @property
    def user_identifiers(self) -> list[str]:
        """Empty if there are too many to name."""
        names: dict[str, None] = {}
        for url in self._urls:
            query = parse_qs(urlsplit(url).query)
            if "user_identifier" not in query:
                return []
            names |= dict.fromkeys(query["user_identifier"])
        if len(names) > MOST_IN_A_URL:
            return []
        return list(names)

    @property
    def result_url(self) -> str:
        first_url = next(iter(self._urls))
        return page_of(first_url.partition("?")[0], self.user_identifiers)


def import_path(
    client: Client, path: Path, overrides: Overrides, format: str | None = None, warmup: int = 0
) -> Imported:
    """Store what `path` holds, once for each user and set of options.

    `-` is a log on standard input.
    """
    imported = Imported()
    is_dump = not format and path.is_file() and faipep.is_dump(path)
    skipped = faipep.Skipped()
    if not (is_dump or path.is_dir()):
        _store_log(client, read_log(path, format=format, warmup=warmup), overrides, imported)
    elif format or warmup or overrides.model or overrides.time:
        raise UserError(
            f"--parser, --warmup, --model and --time are for a tool's log, which {path} is not."
        )
    elif is_dump:
        _store_rows(client, faipep.dumped_rows(path, skipped), overrides, imported)
    else:
        _store_local_runs(client, path, overrides, imported)
        _store_rows(client, faipep.reported_rows(path, skipped), overrides, imported)
    imported.notes += skipped.notes
    if imported.count:
        return imported

    hint = " ".join(imported.notes[:20])
    if not hint and path.is_dir():
        hint = "It should be the --out of a local run, or FAI-PEP's --local_reporter."
    raise UserError(f"{path} holds no results. {hint}".strip())


def _store_rows(
    client: Client, rows: Iterable[Row], overrides: Overrides, imported: Imported
) -> None:
    overridden = (overrides.on_row(row) for row in rows)
    for body in faipep.bodies(overridden, overrides.annotation):
        answer = client.connection.send(STORE_RESULT_PATH, body)
        imported.add(Stored.model_validate_json(answer.content))


def _store_log(client: Client, parsed: Parsed, overrides: Overrides, imported: Imported) -> None:
    models = {measurement.net_name for measurement in parsed.measurements} - {""}
    if overrides.model and len(models) > 1:
        raise UserError(
            f"The log has {len(models)} models, which --model would merge into one. Leave it out."
        )
    imported.notes += [*parsed.notes, *parsed.failures]
    if parsed.skipped:
        lines = "line was" if parsed.skipped == 1 else "lines were"
        imported.notes.append(f"{parsed.skipped:,} broken {lines} skipped.")
    if parsed.measurements and not (overrides.model or models):
        imported.notes.append(
            "The log names no model, so it shares a history with other such logs. "
            "Give --model NAME with later logs: "
            "importing this one again with it would store a second copy."
        )
    origin = {name: str(parsed.conditions.get(name, "")) for name in ("device", "framework")}
    batches = [
        Batch(results=part, conditions=parsed.conditions, **origin)
        for part in _parts(parsed.measurements)
    ]
    # By what the log says, so that neither its name nor its line endings matter.
    digest = overrides.digest("".join(batch.content() for batch in batches))
    for number, batch in enumerate(batches):
        named = {"key": f"{digest} {number}", "user_identifier": identifier_of(digest)}
        overridden = overrides.on_batch(batch.model_copy(update=named))
        imported.add(client.store(overridden))


def _parts(measurements: Iterable[Measurement]) -> Iterator[list[Measurement]]:
    """As many at a time as one request takes."""
    part: list[Measurement] = []
    samples = 0
    for measurement in measurements:
        if (
            len(part) == limits.ROWS_PER_BATCH
            or samples + len(measurement.values) > _SAMPLES_PER_BATCH
        ):
            yield part
            part = []
            samples = 0
        part.append(measurement)
        samples += len(measurement.values)
    if part:
        yield part


def read_local_batches(folder: Path) -> dict[Path, Batch]:
    """Those under the --out folder of a local run."""
    batches = {}
    for path in sorted(folder.rglob("batch-*.json")):
        with blaming(path):
            # Bytes that are not UTF-8 are passed on for validation to refuse.
            text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
            batches[path] = Batch.model_validate_json(text)
    return batches


def _store_local_runs(
    client: Client, folder: Path, overrides: Overrides, imported: Imported
) -> None:
    """Every file is read before any is sent, so that a damaged one stores nothing."""
    for path, batch in read_local_batches(folder).items():
        changes: dict[str, object] = {"attempt": None}
        if batch.graph and not _send_graph(client, batch.graph, path.parent / "artifacts"):
            imported.notes.append(
                f"The graph of {path} is neither beside it nor on the server, "
                "so it will not be drawn."
            )
            changes |= {"graph": None, "graph_format": ""}
        overridden = overrides.on_batch(batch.model_copy(update=changes))
        imported.add(client.store(overridden))


def _send_graph(client: Client, sha256: str, artifacts: Path) -> bool:
    """Whether the server has the graph, or has been sent it.

    A graph is an artifact of the run, or the model itself, which the run left in this home's cache.
    """
    missing = client.connection.post("/api/v1/files/missing", Hashes, Hashes(hashes=[sha256]))
    if not missing.hashes:
        return True
    for path in [home() / "cache" / sha256, *artifacts.rglob("*")]:
        if not path.is_file():
            continue
        with path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest() == sha256
        if found:
            client.connection.upload({sha256: path})
            return True
    return False
