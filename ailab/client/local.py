"""Runs work on a device attached to this machine, with no server."""

import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from ailab.client.local_sink import LocalSink
from ailab.home import home
from ailab.planning.arguments import selector_list
from ailab.planning.plans import Work, plan
from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.jobs.identifiers import new_identifier
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.jobs.selection import Candidate, match_plans
from benchmark.core.protocol.client_messages import JobReport, JobState, RunReport
from benchmark.core.results.annotation import Annotation
from benchmark.core.results.batch import Revision
from benchmark.core.status import Status
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices import open_platform
from lab_agent.devices.base import Device
from lab_agent.execution.job import run_job
from lab_agent.launch.file_cache import FileCache


def run_local(
    work: str | Path | Work,
    *,
    platform: str = "host",
    devices: str | Sequence[str] = (),
    config: str | Path | RackConfig | None = None,
    out: str | Path | None = None,
    user_identifier: str | None = None,
    revision: Revision | None = None,
    labels: Mapping[str, str] | None = None,
    note: str = "",
    on_change: Callable[[JobState], None] = lambda job: None,
    on_log: Callable[[str], None] = lambda text: None,
    on_progress: Callable[[JobState, ProgressEvent], None] = lambda job, event: None,
) -> RunReport:
    """Run each plan on one device of each selected kind, in turn.

    `config` is a lab.toml. `out` is a folder, which gets the logs, results and artifacts.
    """
    if not isinstance(work, Work):
        work = plan(work)
    rack = _rack_config(config)
    out = Path(out) if out else None
    revision = revision or Revision()
    annotation = Annotation(labels=dict(labels or {}), note=note)
    identifier = user_identifier or new_identifier()
    attached = _attached(platform, rack)
    candidates = [Candidate(device.info, device.info.state) for device in attached.values()]
    matches = match_plans(work.plans, selector_list(devices), candidates)
    if out:
        _prepare(out)

    cache = _file_cache(work, rack)
    jobs = []
    for number, match in enumerate(matches, start=1):
        device = attached[_first_ready(match.devices).hash]
        job = _started(number, match.plan, device.info, identifier, revision)
        job = job.model_copy(update=dict(annotation))
        sink = LocalSink(
            folder=_new_folder(out, identifier) if out else None,
            user_identifier=identifier,
            revision=revision,
            annotation=annotation,
            control_revision=match.plan.control_revision or Revision(),
            on_log=on_log,
            on_progress=partial(on_progress, job),
        )
        on_change(job)
        outcome = _run_in_thread(match.plan, device, cache, sink)
        job = _ended(job, outcome, sink)
        on_change(job)
        jobs.append(job)

    report = RunReport(user_identifier=identifier, result_url=None, jobs=jobs)
    if out:
        (out / "report.json").write_text(report.model_dump_json(indent=2), encoding="utf-8")
    return report


def _rack_config(config: str | Path | RackConfig | None) -> RackConfig:
    if isinstance(config, str | Path):
        # Its TOML and YAML readers take 20 ms to import.
        from lab_agent.config.files import load_config

        return load_config(Path(config))
    return config or RackConfig()


def _file_cache(work: Work, rack: RackConfig) -> FileCache:
    """It is filled from the work's own files, where an agent's is filled from the server."""

    def read(sha256: str, deadline: Deadline) -> Iterator[bytes]:
        with work.paths[sha256].open("rb") as file:
            while piece := file.read(2**20):
                yield piece

    return FileCache(home() / "cache", rack.cache_size, read)


def _first_ready(devices: Sequence[DeviceInfo]) -> DeviceInfo:
    """If none is ready, the first: its job then says what is wrong with it."""
    for device in devices:
        if device.state == "ready":
            return device
    return devices[0]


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
    name = identifier.replace("/", "_")
    number = 1
    while (out / f"{name}-{number}").exists():
        number += 1
    return out / f"{name}-{number}"


def _prepare(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise UserError(f"--out {out} cannot be written: {error.strerror}.") from None


def _started(
    number: int, plan: Plan, device: DeviceInfo, identifier: str, revision: Revision
) -> JobReport:
    return JobReport(
        id=number,
        name=plan.name,
        device=device.kind,
        device_hash=device.hash,
        status=Status.RUNNING,
        attempts=1,
        started_at=datetime.now(UTC),
        user_identifier=identifier,
        commit=revision.commit,
        branch=revision.branch,
    )


def _run_in_thread(plan: Plan, device: Device, cache: FileCache, sink: LocalSink) -> Outcome:
    """So Ctrl-C stops the job as a cancel does, and cannot land in the middle of a clean-up."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(
                run_job,
                plan,
                device,
                home(),
                cache,
                sink,
                stop,
                host_commands=True,
                commit=sink.revision.commit,
            )
            return running.result()
        finally:
            stop.set()


def _ended(job: JobReport, outcome: Outcome, sink: LocalSink) -> JobReport:
    results = []
    for batch in sink.batches:
        results += batch.as_results(job=job.id, user_identifier=job.user_identifier)
    ending = {
        "status": outcome.status,
        "error": outcome.error or None,
        "outcome": outcome,
        "ended_at": datetime.now(UTC),
        "artifacts": sink.artifacts,
        "results": results,
    }
    return job.model_copy(update=ending)
