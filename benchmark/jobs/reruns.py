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
from benchmark.jobs import submissions, watch_list
from benchmark.models import Device, Job
from benchmark.storage import files


class _Destination(NamedTuple):
    kind: str
    # Empty where any device of the kind will do.
    hashes: tuple[str, ...]
    queue: str
    priority: int
    revision: Revision
    labels: tuple[tuple[str, str], ...]


class _Rerun(NamedTuple):
    original: Job
    plan: Plan


def run_again(jobs: QuerySet[Job], user: str, user_identifier: str) -> list[Job]:
    """Queue the same work for the same devices, all of it or none.

    Asked for twice under one identifier, it runs once.
    """
    reruns = []
    for job in jobs.order_by("pk").prefetch_related("devices"):
        reruns.append(_Rerun(job, _plan(job, user_identifier)))
    if not reruns:
        raise UserError("There is no job to run again.")
    _require_files(reruns)

    groups: dict[_Destination, list[_Rerun]] = defaultdict(list)
    for rerun in reruns:
        groups[_destination(rerun.original)].append(rerun)
    queued = []
    with transaction.atomic():
        for destination, group in groups.items():
            queued += _submit(destination, group, user, user_identifier)
    return queued


def _plan(job: Job, user_identifier: str) -> Plan:
    try:
        plan = Plan.model_validate(job.plan)
    except ValidationError:
        raise UserError(
            f"Job {job.pk} has no plan that this lab can run. Submit it as it was first sent."
        ) from None
    if not plan.compare:
        return plan
    # A comparison's error rate rests on a new random order of its sides. The seed comes from the
    # identifier, so that a request that is sent twice has the same one.
    compare = plan.compare.model_copy(update={"seed": coin_seed(user_identifier)})
    return plan.model_copy(update={"compare": compare})


def _require_files(reruns: list[_Rerun]) -> None:
    names_by_hash: dict[str, str] = {}
    for rerun in reruns:
        names_by_hash.update(rerun.plan.files())
    missing = files.missing(names_by_hash)
    if missing:
        name = names_by_hash[missing[0]]
        raise UserError(
            f'The lab no longer keeps "{name}". Submit the work again with `ailab run`.'
        )


def _destination(job: Job) -> _Destination:
    hashes = sorted(device.hash for device in job.devices.all())
    labels = tuple(job.labels.items())
    return _Destination(job.kind, tuple(hashes), job.queue, job.priority, job.revision, labels)


def _submit(
    destination: _Destination, reruns: list[_Rerun], user: str, user_identifier: str
) -> list[Job]:
    if not Device.objects.filter(kind=destination.kind, queue=destination.queue).exists():
        raise UserError(
            f'The queue "{destination.queue}" has no {destination.kind} now. '
            "Choose another with `ailab run`."
        )
    try:
        request = SubmissionRequest(
            user_identifier=user_identifier,
            plans=[rerun.plan for rerun in reruns],
            devices=list(destination.hashes),
            queue=destination.queue,
            priority=destination.priority,
            labels=dict(destination.labels),
            **dict(destination.revision),
        )
    except ValidationError as error:
        raise UserError(f"It cannot be submitted again: {explain(error)}") from None

    submitted = submissions.submit(request, user, destination.kind)
    if submitted.created:
        for job, rerun in zip(submitted.jobs, reruns, strict=True):
            _take_place_of(job, rerun.original)
    return submitted.jobs


def _take_place_of(job: Job, original: Job) -> None:
    """Give a rerun its original's place in history, and in its watch."""
    job.first_run_at = original.work_time
    job.expect_every = original.expect_every
    job.save(update_fields=["first_run_at", "expect_every"])
    if job.expect_every:
        watch_list.add_rerun(job)
