"""Every change of a job's state.

    QUEUE → CLAIMED → RUNNING → DONE, USER_ERROR, TIMEOUT or FAILED
      ↑________|_________|      the lab's fault, while attempts are left
    QUEUE → FAILED              no device is left for it
    any unfinished state → KILLED

The jobs of one queue that wait for one kind of device are a line.
Rows are locked in one order, attempt before job, so that no two transitions can deadlock.
"""

import hashlib
import logging
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from benchmark.accounts.access import Actor
from benchmark.core import limits
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.status import UNFINISHED, Status
from benchmark.db import raw_sql, wakeups
from benchmark.exceptions import Forbidden, LeaseLost
from benchmark.models import Agent, Attempt, Device, Job, Token

logger = logging.getLogger(__name__)

LINE_ORDER = ("-priority", "turn", "id")
_ONE_DEVICE = "device "
_LEASE_EXPIRED = Outcome(
    status=Status.FAILED, error="The agent stopped answering, and its lease ran out."
)
_DEADLINE_PASSED = Outcome(
    status=Status.TIMEOUT, error="The job outlasted all of its commands' time-outs together."
)
# For an agent to send what it spooled, when a job's time limit passed while the server was away.
_TIME_TO_REPORT = timedelta(hours=1)


def lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.AILAB_LEASE_SECONDS)


def is_due_for_renewal(lease_until: datetime) -> bool:
    """A lease that is as good as new is not worth a write."""
    return lease_until < lease_end() - timedelta(seconds=settings.AILAB_LEASE_SECONDS / 30)


def live_attempts() -> QuerySet[Attempt]:
    return Attempt.objects.filter(ended_at=None)


def line(queue: str, kind: str) -> QuerySet[Job]:
    """The jobs that wait for a kind of device, the next one first."""
    waiting = Job.objects.filter(status=Status.QUEUE.value, queue=queue, kind=kind)
    return waiting.order_by(*LINE_ORDER)


def device_set(devices: Collection[int]) -> str:
    """A short name for the devices that a job is narrowed to.

    The name of a single device is also the topic on which its agent hears of such a job.
    """
    ids = ",".join(str(device) for device in sorted(devices))
    if len(devices) == 1:
        return _ONE_DEVICE + ids
    return hashlib.sha256(ids.encode()).hexdigest()[:32]


def has_shared_jobs(queue: str, kind: str) -> bool:
    """Whether a job waits that is for more than one device."""
    return any(not head.device_set.startswith(_ONE_DEVICE) for head in raw_sql.heads(queue, kind))


def enqueue(jobs: Sequence[Job]) -> None:
    """Save new jobs, in the caller's transaction."""
    next_turns: dict[tuple[str, str, int, str], int] = {}
    for job in jobs:
        key = (job.queue, job.kind, job.priority, job.user)
        if key not in next_turns:
            next_turns[key] = _next_turn(job)
        job.turn = next_turns[key]
        next_turns[key] += 1
    Job.objects.bulk_create(jobs)
    wakeups.notify(*[_work_topic(job) for job in jobs])


def _next_turn(job: Job) -> int:
    """Users take turns. A job follows its user's last waiting job, or joins the current turn."""
    same_priority = line(job.queue, job.kind).filter(priority=job.priority)
    turns = same_priority.values_list("turn", flat=True)
    users_last_turn = turns.filter(user=job.user).order_by("-turn").first()
    if users_last_turn is not None:
        return users_last_turn + 1
    return turns.first() or 0


def claim(agent: Agent, device: Device, only: Q | None = None) -> Attempt | None:
    """Lease the next job that a free device can run, among those that `only` admits."""
    # Most claims find nothing, and should not wait for the write lock to learn that.
    device_sets = _device_sets_for(device, only)
    if not device_sets:
        return None
    try:
        with transaction.atomic():
            if len(device_sets) > 1:
                # Their order may have changed during the wait for that lock.
                device_sets = _device_sets_for(device, only)
            job = _lock_next(device, device_sets, only)
            if not job:
                return None
            attempt = _lease(job, agent, device)
    except IntegrityError:
        # Another request gave this device a job first.
        return None
    logger.info("%s claimed by agent=%s device=%s", attempt, agent.name, device.hash)
    return attempt


def _device_sets_for(device: Device, only: Q | None) -> list[str]:
    """The sets that hold the device and have a job waiting, in the order of their first jobs."""
    heads = raw_sql.heads(device.queue, device.kind, device)
    device_sets = [head.device_set for head in heads if head.suits_device]
    if only and not _admitted(device, device_sets, only).exists():
        return []
    return device_sets


def _admitted(device: Device, device_sets: Sequence[str], only: Q) -> QuerySet[Job]:
    return line(device.queue, device.kind).filter(only, device_set__in=device_sets)


def _lock_next(device: Device, device_sets: Sequence[str], only: Q | None) -> Job | None:
    if only:
        admitted = _admitted(device, device_sets, only)
        return admitted.select_for_update(skip_locked=True, of=("self",)).first()
    for name in device_sets:
        job = raw_sql.lock_next_job(device.queue, device.kind, name)
        if job:
            return job
    return None


def _lease(job: Job, agent: Agent, device: Device) -> Attempt:
    now = timezone.now()
    _set_status(job, Status.CLAIMED, attempt_count=job.attempt_count + 1, device_hash=device.hash)
    return Attempt.objects.create(
        job=job,
        number=job.attempt_count,
        device=device,
        agent=agent,
        token_id=agent.token_id,
        claimed_at=now,
        lease_until=lease_end(),
        deadline=now + timedelta(seconds=job.time_limit),
    )


def renew(agent: Agent, attempts: Collection[int]) -> None:
    """A heartbeat. A lease that has run out stays lost."""
    if attempts:
        held = live_attempts().filter(agent=agent, pk__in=attempts, lease_until__gt=timezone.now())
        with transaction.atomic():
            held.update(lease_until=lease_end())


def hold(attempt: int, token: Token) -> Attempt:
    """Lock an attempt that still holds its lease, or raise LeaseLost.

    Every write calls this in its own transaction, which fences off an agent that lost the job.
    """
    held = raw_sql.lock_leased_attempt(attempt, token, timezone.now())
    if not held:
        raise LeaseLost(attempt)
    if is_due_for_renewal(held.lease_until):
        raw_sql.update(held, lease_until=lease_end())
    return held


def start(attempt: Attempt) -> None:
    """Note that a held attempt is running."""
    if attempt.started_at:
        return
    raw_sql.update(attempt, started_at=timezone.now())
    job = raw_sql.lock_job(attempt.job_id)
    if job.status == Status.CLAIMED:
        _set_status(job, Status.RUNNING, started_at=attempt.started_at)


def finish(attempt: Attempt, outcome: Outcome, final: bool = False) -> None:
    """End a held attempt as its agent says.

    A `final` failure is not the device's, and is not retried.
    """
    if outcome.status == Status.FAILED and not final:
        # The device gets no job, not even the retry, until its agent has checked it and reported.
        Device.objects.filter(pk=attempt.device_id, state="ready").update(state="checking")
    _end(attempt, outcome, reported=True, final=final)


def release(attempt: Attempt) -> None:
    """Give back a held attempt that has not started. It does not count against the job."""
    job = raw_sql.lock_job(attempt.job_id)
    attempt.delete()
    if not job.is_final:
        _set_status(job, Status.QUEUE, attempt_count=job.attempt_count - 1, device_hash="")


def abandon(attempts: QuerySet[Attempt], outcome: Outcome) -> None:
    """End those of the live attempts that still match, since their agent will not."""
    for pk in list(attempts.values_list("pk", flat=True)):
        with transaction.atomic():
            attempt = attempts.filter(pk=pk).select_for_update(of=("self",)).first()
            if attempt:
                _end(attempt, outcome, reported=False)


def expire() -> None:
    now = timezone.now()
    abandon(live_attempts().filter(lease_until__lte=now), _LEASE_EXPIRED)
    abandon(live_attempts().filter(deadline__lte=now), _DEADLINE_PASSED)


def extend_leases() -> None:
    """After the server was away, give agents a whole lease: their silence was not their fault."""
    deadline = Greatest("deadline", timezone.now() + _TIME_TO_REPORT)
    live_attempts().update(lease_until=lease_end(), deadline=deadline)


def cancel(jobs: QuerySet[Job], actor: Actor, reason: str = "") -> int:
    """End the jobs that are unfinished, and return their number.

    A running job's attempt stays live, and its device taken, until the agent has ended the program.
    """
    error = reason or f"Cancelled by {actor.name}."
    with transaction.atomic():
        unfinished = _lock_jobs(jobs.filter(status__in=UNFINISHED))
        for job in unfinished:
            if job.user != actor.name and not actor.is_admin:
                message = f"Job {job.pk} is {job.user}'s. Only they or an admin can cancel it."
                raise Forbidden(message)
            _set_status(job, Status.KILLED, error=error, ended_at=timezone.now())
        agents = set(live_attempts().filter(job__in=jobs).values_list("agent", flat=True))
        wakeups.notify(*[wakeups.agent_topic(agent) for agent in agents])
    return len(unfinished)


def give_up(waiting: QuerySet[Job], reason: str) -> None:
    """Fail queued jobs that can never start."""
    if not waiting.exists():
        return
    outcome = Outcome(status=Status.FAILED, error=reason).model_dump(mode="json")
    with transaction.atomic():
        for job in _lock_jobs(waiting):
            _set_status(job, Status.FAILED, error=reason, outcome=outcome, ended_at=timezone.now())


def _lock_jobs(jobs: QuerySet[Job]) -> list[Job]:
    return list(jobs.defer("plan").order_by("pk").select_for_update(of=("self",)))


def _end(attempt: Attempt, outcome: Outcome, reported: bool, final: bool = False) -> None:
    now = timezone.now()
    status = outcome.status.value
    raw_sql.update(attempt, ended_at=now, status=status, error=outcome.error, reported=reported)
    logger.info("%s ended as %s %s", attempt, status, outcome.error.partition("\n")[0])
    wakeups.notify(wakeups.agent_topic(attempt.agent_id), wakeups.job_topic(attempt.job_id))

    job = raw_sql.lock_job(attempt.job_id)
    if job.is_final:
        return
    # KILLED, of a job that nobody cancelled, means that its agent was told to stop at once.
    if outcome.status in (Status.FAILED, Status.KILLED) and not final:
        if attempt.number < limits.ATTEMPTS:
            _set_status(job, Status.QUEUE, started_at=None, device_hash="")
            return
        error = f"The lab failed {attempt.number} times. The last time: {outcome.error}"
        changes = {"status": Status.FAILED, "error": error[: limits.TEXT_LENGTH]}
        outcome = outcome.model_copy(update=changes)
    stored = outcome.model_dump(mode="json")
    _set_status(job, outcome.status, error=outcome.error, outcome=stored, ended_at=now)


def _set_status(job: Job, status: Status, **fields: object) -> None:
    raw_sql.update(job, status=status.value, **fields)
    wakeups.notify(wakeups.job_topic(job.pk), wakeups.submission_topic(job.submission_id))
    if status == Status.QUEUE:
        wakeups.notify(_work_topic(job))


def _work_topic(job: Job) -> str:
    if job.device_set.startswith(_ONE_DEVICE):
        return job.device_set
    return wakeups.work_topic(job.queue, job.kind)
