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
    """The status of each job of a submission.

    A lab hears only of the jobs that it holds, since it stops them all if any job in the answer is
    KILLED.
    """
    jobs = Job.objects.filter(submission__user_identifier=identifier).order_by("pk")
    if token and token.role == Role.AGENT:
        held = queue.live_attempts().filter(token=token, agent__session=labs.SESSION, job__in=jobs)
        if held.exists():
            jobs = jobs.filter(pk__in=held.values("job"))
    rows = jobs.values_list("pk", "status", "kind")
    return [{"id": pk, "status": status, "device": kind} for pk, status, kind in rows]


def claimed(attempts: Sequence[Attempt], server: str) -> list[Record]:
    """With the device that each job is for. The logs of earlier attempts are left out."""
    return [_record(attempt.job, server) | {"hash": attempt.device.hash} for attempt in attempts]


def full(ids: Sequence[int], server: str) -> list[Record]:
    records = []
    for job in Job.objects.filter(pk__in=ids).order_by("pk"):
        record = _record(job, server)
        if job.is_final:
            record["result"] = _result(job)
        record["log"] = _log(job)
        records.append(record)
    return records


def devices(rows: QuerySet[Device]) -> list[Record]:
    return [_device_record(device, status) for device, status, _ in fleet.with_status(rows)]


def _device_record(device: Device, status: str) -> Record:
    facts = device.facts
    os = f"{facts.get('os', '')} {facts.get('os_version', '')}".strip()
    return {
        "id": device.pk,
        "device": device.kind,
        "hash": device.hash,
        "name": facts.get("model") or "null",
        "abi": ",".join(facts.get("abis", ())) or "null",
        "os": os or "null",
        "status": _DEVICE_STATES.get(status, "OFFLINE"),
        "claimer": device.agent.name,
        "job_queue": job_queue_of(device.queue),
        "update_time": device.last_seen,
        "heartbeat_time": device.last_seen,
    }


def _record(job: Job, server: str) -> Record:
    ticket = Ticket.objects.filter(job=job).defer("result").first() or Ticket()
    record: Record = {
        "id": job.pk,
        "identifier": _as_number(job.submission.user_identifier),
        "status": job.status,
        "device": job.kind,
        "claimer": None,
        "user": ticket.user or job.user,
        "job_queue": job_queue_of(job.queue),
        "command": "",
        "benchmarks": ticket.benchmarks or benchmarks_of(job, server),
        "result": None,
        "log": None,
        "queue_time": job.queued_at,
        "claimed_time": None,
        "start_time": job.started_at,
        "done_time": job.ended_at,
        "failed_time": job.ended_at if job.status == Status.FAILED else None,
    }
    if job.status == Status.QUEUE:
        return record
    attempt = job.attempts.select_related("agent").order_by("pk").last()
    if attempt:
        record["claimer"] = attempt.agent.name
        record["claimed_time"] = attempt.claimed_at
    return record


def _as_number(identifier: str) -> int | str:
    """FAI-PEP's identifiers are numbers. Text that a number would not give back stays text."""
    if identifier.isascii() and identifier.isdecimal() and identifier == str(int(identifier)):
        return int(identifier)
    return identifier


def _result(job: Job) -> str:
    """As one of FAI-PEP's labs sent it, or else written from the stored results."""
    last_attempt = job.attempts.filter(number=job.attempt_count)
    if last_attempt.filter(reported=True, agent__session=labs.SESSION).exists():
        sent = Ticket.objects.filter(job=job).values_list("result", flat=True).first()
        if sent:
            return sent
    results = query.load(Result.objects.filter(batch__job=job).order_by("pk"))
    return json.dumps(result_document(results))


def _log(job: Job) -> str | None:
    """FAI-PEP's client shows only the log of a job that failed, so the error is added to it."""
    chunks = LogChunk.objects.filter(attempt__job=job, attempt__number=job.attempt_count)
    log = "".join(chunks.order_by("sequence").values_list("text", flat=True))
    if not job.is_final:
        return log or None
    # The error of a job that one of its labs ran only repeats the end of the log.
    repeats_log = log and job.error.startswith("FAI-PEP")
    if not job.error or repeats_log:
        return log
    return f"{log}[ailab] {job.error}\n"
