"""Reads jobs: their states, why they wait, and their logs."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.client_messages import Artifact as ArtifactView
from benchmark.core.protocol.client_messages import JobState, JobView, LogView
from benchmark.core.status import Status
from benchmark.exceptions import NotFound
from benchmark.jobs import fleet, identifiers, queue
from benchmark.models import Artifact, Device, Job, LogChunk, Submission

_STATE_FIELDS = ("name", "kind", "status", "attempt_count", "started_at", "queue", "narrowed")
_LOG_PAGE_BYTES = 2**21
# The device statuses that cannot follow "is" as they are.
_STATUS_PHRASES = {"maintenance": "in maintenance", "checking": "being checked"}
_MOST_MAINTENANCE_REASONS = 3


def find_job(job_id: int) -> Job:
    job = Job.objects.defer("plan").filter(pk=job_id).first()
    if not job:
        raise NotFound(f"There is no job {job_id}. `ailab jobs` lists them.")
    return job


def find_submission(key: int | str) -> Submission:
    """By its id, or by its user identifier. One that has no jobs is not found by that."""
    if isinstance(key, int):
        submission = Submission.objects.filter(pk=key).first()
    else:
        submission = Submission.objects.filter(user_identifier=key, jobs__isnull=False).first()
    if not submission:
        raise NotFound(f'There is no submission "{key}". `ailab jobs` lists them.')
    return submission


def states(jobs: QuerySet[Job]) -> list[JobState]:
    rows = list(jobs.only("submission", *_STATE_FIELDS))
    reasons = waiting_reasons(rows)
    return [JobState.model_validate(_state_fields(job, reasons)) for job in rows]


def progress_events(jobs: Sequence[JobState]) -> dict[int, ProgressEvent]:
    """The latest event of each running job that has one, by the job's id."""
    running = [job.id for job in jobs if job.status == Status.RUNNING]
    if not running:
        return {}
    attempts = queue.live_attempts().filter(job__in=running, progress__isnull=False)
    events = {}
    for job_id, event in attempts.order_by("job_id").values_list("job", "progress"):
        events[job_id] = ProgressEvent.model_validate(event)
    return events


def describe(jobs: QuerySet[Job], caller: str) -> list[JobView]:
    rows = list(jobs.defer("plan").select_related("submission"))
    names = identifiers.as_known_to(caller, {job.submission for job in rows})
    reasons = waiting_reasons(rows)
    artifacts = _artifacts(rows)
    views = []
    for job in rows:
        details = {
            "user": job.user,
            "user_identifier": names[job.submission_id],
            "queue": job.queue,
            "priority": job.priority,
            "commit": job.commit,
            "branch": job.branch,
            "labels": job.labels,
            "note": job.note,
            "hidden": job.hidden,
            "device_hash": job.device_hash,
            "outcome": job.outcome,
            "error": job.error or None,
            "queued_at": job.queued_at,
            "ended_at": job.ended_at,
            "artifacts": artifacts[job.pk, job.attempt_count],
        }
        views.append(JobView.model_validate(_state_fields(job, reasons) | details))
    return views


def _state_fields(job: Job, reasons: dict[int, str]) -> dict[str, object]:
    return {
        "id": job.pk,
        "name": job.name,
        "device": job.kind,
        "status": job.status,
        "attempts": job.attempt_count,
        "started_at": job.started_at,
        "waiting": reasons.get(job.pk, ""),
    }


def _artifacts(jobs: Sequence[Job]) -> dict[tuple[int, int], list[ArtifactView]]:
    """By the job's id and the attempt's number."""
    stored = Artifact.objects.filter(attempt__job__in=[job.pk for job in jobs]).order_by("pk")
    rows = stored.values_list("attempt__job", "attempt__number", "name", "file")
    artifacts = defaultdict(list)
    for job_id, attempt_number, name, sha256 in rows:
        artifacts[job_id, attempt_number].append(ArtifactView(name=name, sha256=sha256))
    return artifacts


def waiting_reasons(jobs: Sequence[Job]) -> dict[int, str]:
    """Why each queued job has not started, by its id.

    The reason is empty for a job that an idle device is about to take.
    """
    queued = [job for job in jobs if job.status == Status.QUEUE]
    if not queued:
        return {}
    kinds = {job.kind for job in queued}
    statuses = fleet.statuses_by_line(Device.objects.filter(kind__in=kinds))
    named_devices = _named_devices(queued)

    # Thousands of jobs may wait for the same devices, whose statuses are counted only once.
    by_devices: dict[tuple[str, str, frozenset[int] | None], str] = {}
    reasons = {}
    for job in queued:
        allowed = frozenset(named_devices[job.pk]) if job.narrowed else None
        key = (job.queue, job.kind, allowed)
        if key not in by_devices:
            by_devices[key] = _reason(statuses.get((job.queue, job.kind), {}), allowed)
        reasons[job.pk] = by_devices[key]

    if any(reasons.values()):
        # A job that has been claimed since it was read is itself what keeps its device busy.
        claimed = queue.live_attempts().filter(job__in=list(reasons))
        for job_id in claimed.values_list("job", flat=True):
            reasons[job_id] = ""
    return reasons


def _named_devices(jobs: Sequence[Job]) -> dict[int, set[int]]:
    """The ids of the devices that each job is narrowed to, by the job's id."""
    devices: dict[int, set[int]] = defaultdict(set)
    narrowed = [job.pk for job in jobs if job.narrowed]
    if not narrowed:
        return devices
    links = Job.devices.through.objects.filter(job__in=narrowed)
    for job_id, device_id in links.values_list("job", "device"):
        devices[job_id].add(device_id)
    return devices


def _reason(statuses: dict[int, fleet.Availability], allowed: frozenset[int] | None) -> str:
    """`statuses` are by device id. Unless `allowed` is None, only its devices count."""
    counts: Counter[str] = Counter()
    maintenance_reasons = set()
    for device_id, device in statuses.items():
        if allowed is None or device_id in allowed:
            counts[device.status] += 1
            maintenance_reasons.add(device.maintenance)
    if not counts:
        return "no device in its queue can run it now"
    if "idle" in counts:
        return ""

    if len(counts) == 1:
        status, count = counts.popitem()
        subject = "its device is" if count == 1 else f"its {count} devices are"
        return f"{subject} {_phrase(status, maintenance_reasons)}"
    parts = []
    for status, count in sorted(counts.items()):
        verb = "is" if count == 1 else "are"
        parts.append(f"{count} {verb} {_phrase(status, maintenance_reasons)}")
    return "of its devices, " + ", ".join(parts)


def _phrase(status: str, maintenance_reasons: set[str]) -> str:
    phrase = _STATUS_PHRASES.get(status, status)
    if status != "maintenance":
        return phrase
    reasons = sorted(maintenance_reasons - {""})
    if len(reasons) > _MOST_MAINTENANCE_REASONS:
        reasons[_MOST_MAINTENANCE_REASONS:] = ["…"]
    return f"{phrase} ({'; '.join(reasons)})"


def read_log(job: Job, after: int = 0) -> LogView:
    """The log from a cursor on, through all attempts, a few megabytes at a time."""
    # This comes first: only a job that had ended before its log was read has no more to say.
    complete = job.is_final and not queue.live_attempts().filter(job=job).exists()
    chunks = LogChunk.objects.filter(attempt__job=job, pk__gt=after).order_by("pk")
    rows = chunks.values_list("pk", "sequence", "attempt__number", "text")
    parts = []
    size = 0
    cursor = after
    for pk, sequence, attempt_number, text in rows.iterator(50):
        if size > _LOG_PAGE_BYTES:
            complete = False
            break
        if sequence == 0 and attempt_number > 1:
            parts.append(f"[ailab] Attempt {attempt_number}\n")
        parts.append(text)
        size += len(text)
        cursor = pk
    return LogView(text="".join(parts), cursor=cursor, complete=complete)
