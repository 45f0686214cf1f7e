"""Jobs and devices as FAI-PEP's tools read them."""

import json
from collections.abc import Sequence

from django.db.models import QuerySet

from benchmark.core.status import Status
from benchmark.faipep import labs
from benchmark.faipep.info import job_queue_of
from benchmark.faipep.job_specs import benchmarks_of
from benchmark.faipep.models import Ticket
from benchmark.faipep.series import result_document
from benchmark.jobs import fleet, queue
from benchmark.models import Attempt, Device, Job, LogChunk, Result, Role, Token
from benchmark.results import query

Record = dict[str, object]

_DEVICE_STATES = {
    "idle": "AVAILABLE",
    "busy": "OCCUPIED",
    "checking": "OCCUPIED",
    "maintenance": "DISABLED",
}


def statuses(identifier: str, token: Token | None) -> list[Record]:
    """A lab hears only of the jobs that it holds, since it stops them all if any job in the answer is KILLED."""
    jobs = Job.objects.filter(submission__user_identifier=identifier).order_by("pk")
    if token and token.role == Role.AGENT:
        held = queue.live_attempts().filter(token=token, agent__session=labs.SESSION, job__in=jobs)
        if held.exists():
            jobs = jobs.filter(pk__in=held.values("job"))
    return [
        {"id": pk, "status": status, "device": kind}
        for pk, status, kind in jobs.values_list("pk", "status", "kind")
    ]


def claimed(attempts: Sequence[Attempt], server: str) -> list[Record]:
    """With the device that each job is for. The logs of earlier attempts are left out."""
    return [_record(attempt.job, server) | {"hash": attempt.device.hash} for attempt in attempts]


def full(ids: Sequence[int], server: str) -> list[Record]:
    return [
        _record(job, server)
        | ({"result": _result(job)} if job.is_final else {})
        | {"log": _log(job)}
        for job in Job.objects.filter(pk__in=ids).order_by("pk")
    ]


def devices(rows: QuerySet[Device]) -> list[Record]:
    return [
        {
            "id": device.pk,
            "device": device.kind,
            "hash": device.hash,
            "name": device.facts.get("model") or "null",
            "abi": ",".join(device.facts.get("abis", ())) or "null",
            "os": f"{device.facts.get('os', '')} {device.facts.get('os_version', '')}".strip()
            or "null",
            "status": _DEVICE_STATES.get(status, "OFFLINE"),
            "claimer": device.agent.name,
            "job_queue": job_queue_of(device.queue),
            "update_time": device.last_seen,
            "heartbeat_time": device.last_seen,
        }
        for device, status, _ in fleet.with_status(rows)
    ]


def _record(job: Job, server: str) -> Record:
    user, benchmarks = Ticket.objects.filter(job=job).values_list("user", "benchmarks").first() or (
        "",
        "",
    )
    attempt = (
        None
        if job.status == Status.QUEUE
        else job.attempts.select_related("agent").order_by("pk").last()
    )
    identifier = job.submission.user_identifier
    is_number = (
        identifier.isascii() and identifier.isdecimal() and identifier == str(int(identifier))
    )
    return {
        "id": job.pk,
        "identifier": int(identifier) if is_number else identifier,
        "status": job.status,
        "device": job.kind,
        "claimer": attempt and attempt.agent.name,
        "user": user or job.user,
        "job_queue": job_queue_of(job.queue),
        "command": "",
        "benchmarks": benchmarks or benchmarks_of(job, server),
        "result": None,
        "log": None,
        "queue_time": job.queued_at,
        "claimed_time": attempt and attempt.claimed_at,
        "start_time": job.started_at,
        "done_time": job.ended_at,
        "failed_time": job.ended_at if job.status == Status.FAILED else None,
    }


def _result(job: Job) -> str:
    by_its_lab = job.attempts.filter(
        number=job.attempt_count, reported=True, agent__session=labs.SESSION
    ).exists()
    if by_its_lab and (
        sent := Ticket.objects.filter(job=job).values_list("result", flat=True).first()
    ):
        return sent
    return json.dumps(
        result_document(query.load(Result.objects.filter(batch__job=job).order_by("pk")))
    )


def _log(job: Job) -> str | None:
    """Its client shows nothing but the log of a job that failed, so the error is added to it."""
    chunks = LogChunk.objects.filter(attempt__job=job, attempt__number=job.attempt_count).order_by(
        "sequence"
    )
    log = "".join(chunks.values_list("text", flat=True))
    if not job.is_final:
        return log or None
    return (
        log
        if not job.error or (log and job.error.startswith("FAI-PEP"))
        else f"{log}[ailab] {job.error}\n"
    )
