"""An agent's long poll: it renews leases, and waits for jobs to start or to stop."""

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from benchmark.core.jobs.outcome import Outcome
from benchmark.core.protocol.agent_messages import Assignment, Claim, Orders
from benchmark.core.status import Status
from benchmark.db import raw_sql, wakeups
from benchmark.jobs import queue, registration
from benchmark.models import Agent, Attempt, Device, Token

_FORGOTTEN = Outcome(
    status=Status.FAILED, error="The agent no longer had the job. It was probably restarted."
)


def poll(request: HttpRequest, claim: Claim, token: Token) -> Orders:
    lease_seconds = settings.AILAB_LEASE_SECONDS
    # The poll is the heartbeat too, so it must come round several times in each lease.
    wait_seconds = min(claim.wait, lease_seconds / 3)
    agent = registration.find_agent(claim.name, claim.session, token)
    with wakeups.waiting(request, wait_seconds, [wakeups.agent_topic(agent.pk)]) as waiter:
        leases = _renew(agent, claim)
        while True:
            resent, stop = _reconcile(agent, claim, leases)
            attempts = resent + _claim_for_free_devices(agent, waiter)
            if attempts or stop or not waiter.wait():
                break
            # Another agent may have taken the name during the wait.
            agent = registration.find_agent(claim.name, claim.session, token)
            leases = raw_sql.leases(agent)

    retry_after = 0.0
    if waiter.crowded and not attempts:
        retry_after = min(1, lease_seconds / 6)
    return Orders(
        assignments=[_assignment(attempt) for attempt in attempts],
        stop=stop,
        lease_seconds=lease_seconds,
        retry_after=retry_after,
    )


def _renew(agent: Agent, claim: Claim) -> list[raw_sql.Lease]:
    """Renew the leases that the agent says it holds. Returns all of its leases."""
    leases = raw_sql.leases(agent)
    due = {lease.attempt_id for lease in leases if queue.is_due_for_renewal(lease.until)}
    due.intersection_update(claim.holding)
    if not due:
        return leases
    queue.renew(agent, due)
    return raw_sql.leases(agent)


def _reconcile(
    agent: Agent, claim: Claim, leases: list[raw_sql.Lease]
) -> tuple[list[Attempt], list[int]]:
    """Compare what the agent holds with what it should hold.

    Returns the attempts to send to it again, and the ids of those that it must stop.
    """
    now = timezone.now()
    holding = set(claim.holding)
    # It must stop all that it holds, except what the loop finds a valid lease for.
    stop = holding - set(claim.stopping)
    undelivered = []
    forgotten = []
    for lease in leases:
        is_valid = (
            lease.until > now
            and lease.token_id == agent.token_id
            and lease.job_status != Status.KILLED
        )
        if lease.attempt_id in holding:
            if is_valid:
                stop.discard(lease.attempt_id)
        elif is_valid and not lease.started:
            # It was in an answer that never arrived.
            undelivered.append(lease.attempt_id)
        else:
            forgotten.append(lease.attempt_id)

    if forgotten:
        queue.abandon(queue.live_attempts().filter(pk__in=forgotten), _FORGOTTEN)
    if stop:
        # The agent ended these itself while this request was waiting.
        stop -= raw_sql.reported_attempts(stop)
    if not undelivered:
        return [], sorted(stop)
    resent = queue.live_attempts().filter(pk__in=undelivered).select_related("job", "device")
    return list(resent), sorted(stop)


def _claim_for_free_devices(agent: Agent, waiter: wakeups.Waiter) -> list[Attempt]:
    devices = raw_sql.free_devices(agent, timezone.now())
    lines = {(device.queue, device.kind) for device in devices}
    # This comes before the search for jobs, so that one which is queued meanwhile wakes the waiter.
    _subscribe(waiter, agent, devices, lines)
    if not devices:
        return []

    lines_with_jobs = raw_sql.lines_with_jobs(agent)
    attempts = []
    for device in devices:
        if (device.queue, device.kind) not in lines_with_jobs:
            continue
        attempt = queue.claim(agent, device)
        if attempt:
            attempts.append(attempt)

    for line in lines:
        topic = wakeups.work_topic(*line)
        if not waiter.has_news(topic):
            continue
        is_work_left = line in lines_with_jobs and queue.has_shared_jobs(*line)
        if not is_work_left:
            waiter.settle(topic)
    return attempts


def _subscribe(
    waiter: wakeups.Waiter, agent: Agent, devices: list[Device], lines: set[tuple[str, str]]
) -> None:
    """Listen for the agent's own news, and for jobs that its free devices could run."""
    own_topics = [wakeups.agent_topic(agent.pk)]
    for device in devices:
        own_topics.append(queue.device_set([device.pk]))
    waiter.subscribe(own_topics, shared=[wakeups.work_topic(*line) for line in lines])


def _assignment(attempt: Attempt) -> Assignment:
    return Assignment(
        attempt=attempt.pk,
        job=attempt.job.pk,
        kind=attempt.device.kind,
        hash=attempt.device.hash,
        plan=attempt.job.plan,
        commit=attempt.job.commit,
    )
