"""Turns a request for work into queued jobs."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from benchmark.core.errors import UserError
from benchmark.core.jobs.selection import Match, match_plans
from benchmark.core.protocol.client_messages import SubmissionRequest
from benchmark.db import raw_sql
from benchmark.exceptions import Conflict
from benchmark.history import watches
from benchmark.jobs import fleet, queue
from benchmark.models import Device, Job, Submission
from benchmark.storage import files

# So much of a job's digest names its work. The rest tells apart the times that it was asked for again.
_WORK_DIGITS = 48


@dataclass(frozen=True)
class Submitted:
    """`jobs` are all that the request stands for; `reused` has the ids of those that were there before."""

    submission: Submission
    jobs: list[Job]
    reused: set[int]

    @property
    def created(self) -> int:
        return len(self.jobs) - len(self.reused)


def submit(request: SubmissionRequest, user: str, kind: str = "") -> Submitted:
    """Queue all of a request's jobs or none. Those that its identifier already has are not made again.

    With `kind`, its selectors choose among the devices of that kind alone.
    """
    return queue_matches(request, user, _select(request, kind))


def check(request: SubmissionRequest, user: str) -> list[str]:
    """Refuse what `submit` would, before files are uploaded for nothing. Gives the hashes of those that it needs."""
    _select(request)
    if submission := Submission.objects.filter(user_identifier=request.user_identifier).first():
        _require_own(submission, user)
    return files.missing(_hashes(request))


def _select(request: SubmissionRequest, kind: str = "") -> list[Match]:
    devices = fleet.candidates(Device.objects.filter(queue=request.queue))
    if not devices and (others := sorted(set(fleet.listed().values_list("queue", flat=True)))):
        raise UserError(
            f'No device serves the queue "{request.queue}". Choose with --queue: {", ".join(others)}.'
        )
    candidates = [candidate for candidate in devices if kind in ("", candidate.info.kind)]
    # With no choice made, a kind that has gone offline does not stand in the way of the one that is there.
    present = {
        candidate.info.kind
        for candidate in candidates
        if candidate.status in ("idle", "busy", "checking")
    }
    if not request.devices and len(present) == 1:
        candidates = [candidate for candidate in candidates if candidate.info.kind in present]
    return match_plans(request.plans, request.devices, candidates)


def _hashes(request: SubmissionRequest) -> set[str]:
    return {sha256 for plan in request.plans for sha256 in plan.files()}


def _require_own(submission: Submission, user: str) -> None:
    if submission.user != user:
        raise Conflict(
            f'The identifier "{submission.user_identifier}" is taken by {submission.user}. Choose another.'
        )


def queue_matches(request: SubmissionRequest, user: str, matches: Sequence[Match]) -> Submitted:
    """Queue a request whose devices have been selected."""
    files.require(_hashes(request))

    with transaction.atomic():
        submission, _ = Submission.objects.select_for_update().get_or_create(
            user_identifier=request.user_identifier, defaults={"user": user}
        )
        _require_own(submission, user)
        repeats: Counter[str] = Counter()
        wanted = [_job(request, submission, match, repeats) for match in matches]
        known = _known(submission, wanted, request.again)
        new = [
            (job, match)
            for job, match in zip(wanted, matches, strict=True)
            if job.digest not in known
        ]
        _enqueue(new)
        Job.files.through.objects.bulk_create(
            Job.files.through(job_id=job.pk, storedfile_id=sha256)
            for job, match in new
            for sha256 in match.plan.files()
        )
        if request.expect_every:
            watches.expect([job for job, _ in new], request.expect_every)
    reused = {job.pk for job in known.values()}
    return Submitted(submission, [known.get(job.digest, job) for job in wanted], reused)


def _known(submission: Submission, wanted: Sequence[Job], again: str | None) -> dict[str, Job]:
    """The stored job that stands for each wanted one, by the latter's digest: the latest with the same work."""
    digits = None if again else _WORK_DIGITS
    stored = {job.digest[:digits]: job for job in submission.jobs.defer("plan").order_by("pk")}
    return {
        job.digest: stored[job.digest[:digits]] for job in wanted if job.digest[:digits] in stored
    }


def _enqueue(new: Sequence[tuple[Job, Match]]) -> None:
    devices = Device.objects.filter(kind__in={match.kind for _, match in new if match.narrowed})
    ids = {(kind, serial): pk for pk, kind, serial in devices.values_list("pk", "kind", "hash")}
    named = [
        (job, [ids[info.kind, info.hash] for info in match.devices])
        for job, match in new
        if match.narrowed
    ]
    for job, pks in named:
        job.device_set = queue.device_set(pks)
    queue.enqueue([job for job, _ in new])
    raw_sql.insert(
        Job.devices.through, ["job", "device"], [(job.pk, pk) for job, pks in named for pk in pks]
    )


def _job(
    request: SubmissionRequest, submission: Submission, match: Match, repeats: Counter[str]
) -> Job:
    plan = match.plan.model_dump(mode="json", exclude_unset=True, by_alias=True)
    asked = json.dumps(
        [plan, match.kind, request.devices, request.queue, request.commit], sort_keys=True
    )
    # A suite may list one spec twice, and means it.
    repeats[asked] += 1
    digest = hashlib.sha256(f"{repeats[asked]} {asked}".encode()).hexdigest()
    if request.again:
        digest = (
            digest[:_WORK_DIGITS]
            + hashlib.sha256(request.again.encode()).hexdigest()[_WORK_DIGITS:]
        )
    return Job(
        submission=submission,
        digest=digest,
        name=match.plan.name,
        user=submission.user,
        commit=request.commit,
        branch=request.branch,
        commit_time=request.commit_time,
        expect_every=request.expect_every,
        plan=plan,
        time_limit=match.plan.time_limit(),
        kind=match.kind,
        narrowed=match.narrowed,
        device_set="",
        queue=request.queue,
        priority=request.priority,
    )
