"""Runs stored jobs again, as a new submission."""

from collections import defaultdict
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from pydantic import ValidationError

from benchmark import files, submissions
from benchmark.core.batch import Revision
from benchmark.core.errors import UserError, explain
from benchmark.core.identifiers import coin_seed
from benchmark.core.plan import Plan
from benchmark.core.wire import SubmissionRequest
from benchmark.models import Device, Job


class _Destination(NamedTuple):
    kind: str
    # Empty where any device of the kind will do.
    hashes: tuple[str, ...]
    queue: str
    priority: int
    revision: Revision


def run_again(jobs: QuerySet[Job], user: str, user_identifier: str) -> list[Job]:
    """Queue the same work for the same devices, all of it or none. Asked twice under one identifier, it runs once."""
    plans: dict[_Destination, list[Plan]] = defaultdict(list)
    for job in jobs.order_by("pk").prefetch_related("devices"):
        plans[_destination(job)].append(_plan(job, user_identifier))
    if not plans:
        raise UserError("There is no job to run again.")
    needed = {sha256: name for some in plans.values() for plan in some for sha256, name in plan.files().items()}
    if gone := files.missing(needed):
        raise UserError(f'The lab no longer keeps "{needed[gone[0]]}". Submit the work again with `ailab run`.')
    queued = []
    with transaction.atomic():
        for to, some in plans.items():
            if not Device.objects.filter(kind=to.kind, queue=to.queue).exists():
                raise UserError(f'The queue "{to.queue}" has no {to.kind} now. Choose another with `ailab run`.')
            queued += submissions.submit(_request(to, some, user_identifier), user, to.kind).jobs
    return queued


def _destination(job: Job) -> _Destination:
    hashes = tuple(sorted(device.hash for device in job.devices.all()))
    revision = Revision(commit=job.commit, branch=job.branch, commit_time=job.commit_time)
    return _Destination(job.kind, hashes, job.queue, job.priority, revision)


def _plan(job: Job, user_identifier: str) -> Plan:
    try:
        plan = Plan.model_validate(job.plan)
    except ValidationError:
        raise UserError(f"Job {job.pk} has no plan that this lab can run. Submit it as it was first sent.") from None
    if not plan.compare:
        return plan
    # A comparison's error rate rests on a new coin, and a request that is sent twice must have the same one.
    seed = coin_seed(user_identifier)
    return plan.model_copy(update={"compare": plan.compare.model_copy(update={"seed": seed})})


def _request(to: _Destination, plans: list[Plan], user_identifier: str) -> SubmissionRequest:
    try:
        return SubmissionRequest(
            user_identifier=user_identifier,
            plans=plans,
            devices=list(to.hashes),
            queue=to.queue,
            priority=to.priority,
            **dict(to.revision),
        )
    except ValidationError as error:
        raise UserError(f"It cannot be submitted again: {explain(error)}") from None
