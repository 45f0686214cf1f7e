"""Reads jobs: their states, why they wait, and their logs."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import QuerySet

from benchmark.core.protocol.client_messages import Artifact as ArtifactView
from benchmark.core.protocol.client_messages import JobState, JobView, LogView
from benchmark.core.status import Status
from benchmark.exceptions import NotFound
from benchmark.jobs import fleet, queue
from benchmark.models import Artifact, Device, Job, LogChunk, Submission

_STATE_FIELDS = ("name", "kind", "status", "attempt_count", "started_at", "queue", "narrowed")
_LOG_PAGE_BYTES = 2**21


def find_job(job_id: int) -> Job:
    if job := Job.objects.defer("plan").filter(pk=job_id).first():
        return job
    raise NotFound(f"There is no job {job_id}. `ailab jobs` lists them.")


def find_submission(key: int | str) -> Submission:
    """By its row's number, or by its user identifier."""
    if found := Submission.objects.filter(
        **{"pk" if isinstance(key, int) else "user_identifier": key}
    ).first():
        return found
    raise NotFound(f'There is no submission "{key}". `ailab jobs` lists them.')


def states(jobs: QuerySet[Job]) -> list[JobState]:
    rows = list(jobs.only("submission", *_STATE_FIELDS))
    reasons = waiting_reasons(rows)
    return [JobState.model_validate(_state(job, reasons)) for job in rows]


def describe(jobs: QuerySet[Job]) -> list[JobView]:
    rows = list(jobs.defer("plan").select_related("submission"))
    reasons = waiting_reasons(rows)
    artifacts: dict[tuple[int, int], list[ArtifactView]] = defaultdict(list)
    kept = Artifact.objects.filter(attempt__job__in=[job.pk for job in rows]).order_by("pk")
    for job_id, number, name, sha256 in kept.values_list(
        "attempt__job", "attempt__number", "name", "file"
    ):
        artifacts[job_id, number].append(ArtifactView(name=name, sha256=sha256))
    same = (
        "user",
        "queue",
        "priority",
        "commit",
        "branch",
        "device_hash",
        "outcome",
        "queued_at",
        "ended_at",
    )
    return [
        JobView.model_validate(
            _state(job, reasons)
            | {name: getattr(job, name) for name in same}
            | {"user_identifier": job.submission.user_identifier, "error": job.error or None}
            | {"artifacts": artifacts[job.pk, job.attempt_count]}
        )
        for job in rows
    ]


def waiting_reasons(jobs: Sequence[Job]) -> dict[int, str]:
    """Why each queued job has not started, by its id. A job that an idle device is about to take has no reason."""
    queued = [job for job in jobs if job.status == Status.QUEUE]
    if not queued:
        return {}
    devices = fleet.statuses(
        Device.objects.filter(kind__in={job.kind for job in queued}), "pk", "queue", "kind"
    )
    named: dict[int, set[int]] = defaultdict(set)
    if narrowed := [job.pk for job in queued if job.narrowed]:
        for job_id, device_id in Job.devices.through.objects.filter(job__in=narrowed).values_list(
            "job", "device"
        ):
            named[job_id].add(device_id)
    known: dict[tuple[str, str, frozenset[int] | None], str] = {}
    reasons = {}
    for job in queued:
        only = frozenset(named[job.pk]) if job.narrowed else None
        if (job.queue, job.kind, only) not in known:
            statuses = Counter(
                status
                for status, pk, *line in devices
                if line == [job.queue, job.kind] and (only is None or pk in only)
            )
            known[job.queue, job.kind, only] = _reason(statuses)
        reasons[job.pk] = known[job.queue, job.kind, only]
    if any(reasons.values()):
        # A job that has been claimed since it was read is itself what keeps its device busy.
        for claimed in (
            queue.live_attempts().filter(job__in=list(reasons)).values_list("job", flat=True)
        ):
            reasons[claimed] = ""
    return reasons


def read_log(job: Job, after: int = 0) -> LogView:
    """The log from a cursor on, through all attempts, a few megabytes at a time."""
    # Looked at first: a job that had ended before its log was read has nothing more to say.
    complete = job.is_final and not queue.live_attempts().filter(job=job).exists()
    chunks = LogChunk.objects.filter(attempt__job=job, pk__gt=after).order_by("pk")
    parts, size = [], 0
    for pk, sequence, number, text in chunks.values_list(
        "pk", "sequence", "attempt__number", "text"
    ).iterator(50):
        if size > _LOG_PAGE_BYTES:
            complete = False
            break
        parts.append(f"[ailab] Attempt {number}\n{text}" if sequence == 0 and number > 1 else text)
        size, after = size + len(text), pk
    return LogView(text="".join(parts), cursor=after, complete=complete)


def _state(job: Job, reasons: dict[int, str]) -> dict[str, object]:
    named = {"id": job.pk, "name": job.name, "device": job.kind, "status": job.status}
    return named | {
        "attempts": job.attempt_count,
        "started_at": job.started_at,
        "waiting": reasons.get(job.pk, ""),
    }


def _reason(statuses: Counter[str]) -> str:
    if statuses["idle"]:
        return ""
    words = {"maintenance": "in maintenance", "checking": "being checked"}
    counts = [(count, words.get(status, status)) for status, count in sorted(statuses.items())]
    match counts:
        case []:
            return "no device in its queue can run it now"
        case [(1, word)]:
            return f"its device is {word}"
        case [(count, word)]:
            return f"its {count} devices are {word}"
    return "of its devices, " + ", ".join(
        f"{count} {'is' if count == 1 else 'are'} {word}" for count, word in counts
    )
