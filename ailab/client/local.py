"""Runs work on a device attached to this machine, with no server."""

import hashlib
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from ailab.home import home
from ailab.planning.arguments import selector_list
from ailab.planning.plans import Work, plan
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.jobs.plan import Plan
from benchmark.core.jobs.selection import Candidate, match_plans
from benchmark.core.protocol.client_messages import Artifact, JobReport, JobState, RunReport
from benchmark.core.results.batch import Batch, Revision
from benchmark.core.status import Status
from lab_agent.config.files import load_config
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.devices.base import Device
from lab_agent.execution.job import run_job
from lab_agent.launch.file_cache import FileCache


@dataclass
class _Recorder:
    """Keeps batches in memory, and with a folder also writes them there as they come, for `ailab import`."""

    folder: Path | None
    user_identifier: str
    revision: Revision
    control_revision: Revision
    echo: Callable[[str], None]
    batches: list[Batch] = field(default_factory=list)
    artifacts: list[Artifact] = field(default_factory=list)

    def log(self, text: str) -> None:
        self.echo(text)
        if self.folder:
            with self._path("log.txt").open("a", encoding="utf-8") as file:
                file.write(text)

    def store(self, batch: Batch) -> None:
        revision = self.control_revision if batch.side == "control" else self.revision
        origin = {"user_identifier": self.user_identifier, **dict(revision)}
        self.batches.append(batch.model_copy(update=origin))
        if self.folder:
            text = self.batches[-1].model_dump_json(exclude_defaults=True)
            self._path(f"batch-{len(self.batches):04}.json").write_text(text, encoding="utf-8")

    def keep(self, name: str, path: Path) -> str:
        with path.open("rb") as file:
            sha256 = hashlib.file_digest(file, "sha256").hexdigest()
        self.artifacts.append(Artifact(name=name, sha256=sha256))
        if self.folder:
            shutil.copyfile(path, self._path(f"artifacts/{name}"))
        return sha256

    def _path(self, name: str) -> Path:
        assert self.folder
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / name


def run_local(
    work: str | Path | Work,
    *,
    platform: str = "host",
    devices: str | Sequence[str] = (),
    config: str | Path | RackConfig | None = None,
    out: str | Path | None = None,
    user_identifier: str | None = None,
    revision: Revision | None = None,
    on_change: Callable[[JobState], None] = lambda job: None,
    on_log: Callable[[str], None] = lambda text: None,
) -> RunReport:
    """Run each plan on one device of each selected kind, in turn.

    `config` is a lab.toml. `out` is a folder, which gets the logs, results and artifacts.
    """
    planned = work if isinstance(work, Work) else plan(work)
    config = load_config(Path(config)) if isinstance(config, str | Path) else config or RackConfig()
    out, revision = Path(out) if out else None, revision or Revision()
    identifier = user_identifier or new_identifier()
    attached = _attached(platform, config)
    candidates = [Candidate(device.info, device.info.state) for device in attached.values()]
    matches = match_plans(planned.plans, selector_list(devices), candidates)
    if out:
        _prepare(out)

    def read(sha256: str, deadline: Deadline) -> Iterator[bytes]:
        with planned.paths[sha256].open("rb") as file:
            yield from iter(lambda: file.read(2**20), b"")

    cache = FileCache(home() / "cache", config.cache_size, read)
    jobs = []
    for number, match in enumerate(matches, start=1):
        device = attached[min(match.devices, key=lambda info: info.state != "ready").hash]
        folder = out and _new_folder(out, identifier)
        control_revision = match.plan.control_revision or Revision()
        recorder = _Recorder(folder, identifier, revision, control_revision, on_log)
        job = JobReport(
            id=number,
            name=match.plan.name,
            device=device.info.kind,
            device_hash=device.info.hash,
            status=Status.RUNNING,
            attempts=1,
            started_at=datetime.now(UTC),
            user_identifier=identifier,
            commit=revision.commit,
            branch=revision.branch,
        )
        on_change(job)
        jobs.append(_run(job, match.plan, device, cache, recorder))
        on_change(jobs[-1])
    report = RunReport(user_identifier=identifier, result_url=None, jobs=jobs)
    if out:
        (out / "report.json").write_text(report.model_dump_json(indent=2), encoding="utf-8")
    return report


def _attached(platform: str, config: RackConfig) -> dict[str, Device]:
    found = open_platform(platform, config, home()).survey(Deadline(30))
    if not found:
        raise UserError(
            f"No {platform} device is attached. `ailab doctor` says what can be seen from here."
        )
    for device in found:
        # Whoever starts a local run is the operator of this machine.
        device.info = device.info.model_copy(update={"host_commands": True})
    return {device.info.hash: device for device in found}


def _new_folder(out: Path, identifier: str) -> Path:
    """The first that is free, since an earlier run may have had the same identifier."""
    folders = (out / f"{identifier.replace('/', '_')}-{number}" for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def _prepare(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise UserError(f"--out {out} cannot be written: {error.strerror}.") from None


def _run(
    job: JobReport, plan: Plan, device: Device, cache: FileCache, recorder: _Recorder
) -> JobReport:
    stop = threading.Event()
    # In a thread, so that Ctrl-C stops the job as a cancel does and cannot land in the middle of a clean-up.
    with ThreadPoolExecutor(1) as pool:
        try:
            outcome = pool.submit(
                run_job,
                plan,
                device,
                home(),
                cache,
                recorder,
                stop,
                host_commands=True,
                commit=job.commit,
            ).result()
        finally:
            stop.set()
    origin = {"job": job.id, "user_identifier": job.user_identifier}
    return job.model_copy(
        update={
            "status": outcome.status,
            "error": outcome.error or None,
            "outcome": outcome,
            "ended_at": datetime.now(UTC),
            "artifacts": recorder.artifacts,
            "results": [
                result for batch in recorder.batches for result in batch.as_results(**origin)
            ],
        }
    )
