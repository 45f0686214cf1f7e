"""Runs stored jobs again, as a new submission."""

from collections import defaultdict
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from pydantic import ValidationError

from benchmark.core.errors import UserError, explain
from benchmark.core.jobs.identifiers import coin_seed
from benchmark.core.jobs.plan import Plan
from benchmark.core.protocol.client_messages import SubmissionRequest
from benchmark.core.results.batch import Revision
from benchmark.history import watches
from benchmark.jobs import submissions
from benchmark.models import Device, Job
from benchmark.storage import files


class _Destination(NamedTuple):
    kind: str
    # Empty where any device of the kind will do.
    hashes: tuple[str, ...]
    queue: str
    priority: int
    revision: Revision


def run_again(jobs: QuerySet[Job], user: str, user_identifier: str) -> list[Job]:
    """Queue the same work for the same devices, all of it or none. Asked twice under one identifier, it runs once."""
    originals: dict[_Destination, list[Job]] = defaultdict(list)
    plans: dict[_Destination, list[Plan]] = defaultdict(list)
    for job in jobs.order_by("pk").prefetch_related("devices"):
        to = _destination(job)
        originals[to].append(job)
        plans[to].append(_plan(job, user_identifier))
    if not plans:
        raise UserError("There is no job to run again.")
    needed = {
        sha256: name
        for some in plans.values()
        for plan in some
        for sha256, name in plan.files().items()
    }
    if gone := files.missing(needed):
        raise UserError(
            f'The lab no longer keeps "{needed[gone[0]]}". Submit the work again with `ailab run`.'
        )
    queued = []
    with transaction.atomic():
        for to, some in plans.items():
            if not Device.objects.filter(kind=to.kind, queue=to.queue).exists():
                raise UserError(
                    f'The queue "{to.queue}" has no {to.kind} now. Choose another with `ailab run`.'
                )
            submitted = submissions.submit(_request(to, some, user_identifier), user, to.kind)
            if submitted.created:
                for rerun, original in zip(submitted.jobs, originals[to], strict=True):
                    _stand_in(rerun, original)
            queued += submitted.jobs
    return queued


def _stand_in(rerun: Job, original: Job) -> None:
    """Give a rerun its original's place in history, and in its watch."""
    rerun.first_run_at = original.work_time
    rerun.expect_every = original.expect_every
    rerun.save(update_fields=["first_run_at", "expect_every"])
    if rerun.expect_every:
        watches.rejoin(rerun)


def _destination(job: Job) -> _Destination:
    hashes = tuple(sorted(device.hash for device in job.devices.all()))
    return _Destination(job.kind, hashes, job.queue, job.priority, job.revision)


def _plan(job: Job, user_identifier: str) -> Plan:
    try:
        plan = Plan.model_validate(job.plan)
    except ValidationError:
        raise UserError(
            f"Job {job.pk} has no plan that this lab can run. Submit it as it was first sent."
        ) from None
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
