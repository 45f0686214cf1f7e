"""Turns a request for work into queued jobs."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction

from benchmark.core.errors import UserError
from benchmark.core.jobs.selection import Candidate, Match, match_plans
from benchmark.core.protocol.client_messages import SubmissionRequest
from benchmark.db import raw_sql
from benchmark.jobs import fleet, identifiers, queue, watch_list
from benchmark.models import Device, Job, Submission
from benchmark.storage import files

# A job's digest starts with this many digits that stand for its work. The other digits tell apart
# the times that the same work was asked for with `--again`.
_WORK_DIGITS = 48
_ONLINE_STATUSES = ("idle", "busy", "checking")


class _NewJob(NamedTuple):
    job: Job
    match: Match


@dataclass(frozen=True)
class Submitted:
    submission: Submission
    # All that the request stands for.
    jobs: list[Job]
    # The ids of those that were there before.
    reused: set[int]

    @property
    def created(self) -> int:
        return len(self.jobs) - len(self.reused)


def submit(request: SubmissionRequest, user: str, kind: str = "") -> Submitted:
    """Queue all of a request's jobs or none. Those that its identifier has are not made again.

    With `kind`, its selectors choose among the devices of that kind alone.
    """
    return queue_matches(request, user, _select(request, kind))


def check(request: SubmissionRequest) -> list[str]:
    """Refuse what `submit` would, before files are uploaded for nothing.

    Returns the hashes of the files that have to be uploaded.
    """
    _select(request)
    return files.missing(_file_hashes(request))


def queue_matches(request: SubmissionRequest, user: str, matches: Sequence[Match]) -> Submitted:
    """Queue a request whose devices have been selected."""
    files.require(_file_hashes(request))

    with transaction.atomic():
        submission = identifiers.claim(request.user_identifier, user)

        # Without `again`, the latest job with the same work stands for a requested one.
        digits = None if request.again else _WORK_DIGITS
        stored_jobs = submission.jobs.defer("plan").order_by("pk")
        stored = {job.digest[:digits]: job for job in stored_jobs if not job.hidden}
        hidden = {job.digest for job in stored_jobs if job.hidden}

        jobs = []
        reused = set()
        new = []
        repeats: Counter[str] = Counter()
        for match in matches:
            job = _job(request, submission, match, repeats)
            # A hidden job's work is measured anew, as if `again` had asked for it.
            while job.digest in hidden:
                job.digest = _repeated(job.digest, job.digest)
            earlier = stored.get(job.digest[:digits])
            if earlier:
                jobs.append(earlier)
                reused.add(earlier.pk)
            else:
                jobs.append(job)
                new.append(_NewJob(job, match))

        _enqueue(new)
        _link_files(new)
        if request.expect_every:
            for job, _ in new:
                watch_list.add(job, request.expect_every)
    return Submitted(submission, jobs, reused)


def _select(request: SubmissionRequest, kind: str = "") -> list[Match]:
    candidates = fleet.candidates(Device.objects.filter(queue=request.queue))
    if not candidates:
        other_queues = sorted(set(fleet.listed().values_list("queue", flat=True)))
        if other_queues:
            raise UserError(
                f'No device serves the queue "{request.queue}". '
                f"Choose with --queue: {', '.join(other_queues)}."
            )
    kind = kind or _default_kind(request, candidates)
    if kind:
        candidates = [candidate for candidate in candidates if candidate.info.kind == kind]
    return match_plans(request.plans, request.devices, candidates)


def _default_kind(request: SubmissionRequest, candidates: Sequence[Candidate]) -> str:
    """For a request that names no device, the only kind that is online. Else an empty string.

    So a kind that has gone offline does not force users to choose.
    """
    if request.devices:
        return ""
    online_kinds = set()
    for candidate in candidates:
        if candidate.status in _ONLINE_STATUSES:
            online_kinds.add(candidate.info.kind)
    if len(online_kinds) != 1:
        return ""
    return online_kinds.pop()


def _file_hashes(request: SubmissionRequest) -> set[str]:
    hashes: set[str] = set()
    for plan in request.plans:
        hashes.update(plan.files())
    return hashes


def _enqueue(new: Sequence[_NewJob]) -> None:
    """Save the jobs, each with the devices that it is narrowed to."""
    narrowed = [entry for entry in new if entry.match.narrowed]
    devices = Device.objects.filter(kind__in={entry.match.kind for entry in narrowed})
    ids = {(kind, serial): pk for pk, kind, serial in devices.values_list("pk", "kind", "hash")}

    devices_of_jobs = []
    for job, match in narrowed:
        device_ids = [ids[info.kind, info.hash] for info in match.devices]
        job.device_set = queue.device_set(device_ids)
        devices_of_jobs.append((job, device_ids))
    queue.enqueue([entry.job for entry in new])

    # A job has its id only once it is saved.
    links = []
    for job, device_ids in devices_of_jobs:
        for device_id in device_ids:
            links.append((job.pk, device_id))
    raw_sql.insert(Job.devices.through, ["job", "device"], links)


def _link_files(new: Sequence[_NewJob]) -> None:
    """So that retention keeps a job's files."""
    links = []
    for job, match in new:
        for sha256 in match.plan.files():
            links.append(Job.files.through(job_id=job.pk, storedfile_id=sha256))
    Job.files.through.objects.bulk_create(links)


def _digest(work: str, occurrence: int, again: str | None) -> str:
    digest = hashlib.sha256(f"{occurrence} {work}".encode()).hexdigest()
    if not again:
        return digest
    return _repeated(digest, again)


def _repeated(digest: str, again: str) -> str:
    digest_of_again = hashlib.sha256(again.encode()).hexdigest()
    return digest[:_WORK_DIGITS] + digest_of_again[_WORK_DIGITS:]


def _job(
    request: SubmissionRequest, submission: Submission, match: Match, repeats: Counter[str]
) -> Job:
    """An unsaved job. `repeats` counts how often the request has held each piece of work so far."""
    plan = match.plan.model_dump(mode="json", exclude_unset=True, by_alias=True)
    asked = [plan, match.kind, request.devices, request.queue, request.commit]
    if request.labels or request.note:
        # They tell of one measurement, so they are not put on an earlier one's numbers.
        asked += [request.labels, request.note]
    work = json.dumps(asked, sort_keys=True)
    # A suite that lists one spec twice gets two jobs.
    repeats[work] += 1
    return Job(
        submission=submission,
        digest=_digest(work, repeats[work], request.again),
        name=match.plan.name,
        user=submission.user,
        commit=request.commit,
        branch=request.branch,
        commit_time=request.commit_time,
        expect_every=request.expect_every,
        labels=request.labels,
        note=request.note,
        hidden=False,
        plan=plan,
        time_limit=match.plan.time_limit(),
        kind=match.kind,
        narrowed=match.narrowed,
        device_set="",
        queue=request.queue,
        priority=request.priority,
    )
