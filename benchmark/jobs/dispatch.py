"""An agent's long poll: it renews leases, and waits for jobs to start or to stop."""

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from benchmark.core.jobs.outcome import Outcome
from benchmark.core.protocol.agent_messages import Assignment, Claim, Orders
from benchmark.core.status import Status
from benchmark.db import raw_sql, wakeups
from benchmark.jobs import fleet, queue
from benchmark.models import Agent, Attempt, Token


def poll(request: HttpRequest, claim: Claim, token: Token) -> Orders:
    lease = settings.AILAB_LEASE_SECONDS
    agent = fleet.find_agent(claim.name, claim.session, token)
    with wakeups.waiting(
        request, min(claim.wait, lease / 3), [wakeups.agent_topic(agent.pk)]
    ) as waiter:
        live = _renew(agent, claim)
        while True:
            resent, stop = _reconcile(agent, claim, live)
            attempts = resent + _claim_for_free_devices(agent, waiter)
            if attempts or stop or not waiter.wait():
                return Orders(
                    assignments=[_assignment(attempt) for attempt in attempts],
                    stop=stop,
                    lease_seconds=lease,
                    retry_after=min(1, lease / 6) if waiter.crowded and not attempts else 0,
                )
            agent = fleet.find_agent(claim.name, claim.session, token)
            live = raw_sql.leases(agent)


def _renew(agent: Agent, claim: Claim) -> list[raw_sql.Lease]:
    """Renew the leases that the agent holds, and give all that it has."""
    live = raw_sql.leases(agent)
    if not (due := {a.pk for a in live if queue.is_worn(a.until)} & set(claim.holding)):
        return live
    queue.renew(agent, due)
    return raw_sql.leases(agent)


def _reconcile(
    agent: Agent, claim: Claim, live: list[raw_sql.Lease]
) -> tuple[list[Attempt], list[int]]:
    """Compare what the agent holds with what it should: the attempts to send again, and those to stop."""
    now, holding = timezone.now(), set(claim.holding)
    valid = {
        a.pk
        for a in live
        if a.until > now and a.token_id == agent.token_id and a.job_status != Status.KILLED
    }
    # One that is valid and has not started was in an answer that never arrived.
    unsent = {a.pk for a in live if a.pk in valid and not a.started} - holding
    if forgotten := {a.pk for a in live} - holding - unsent:
        lost = Outcome(
            status=Status.FAILED,
            error="The agent no longer had the job. It was probably restarted.",
        )
        queue.abandon(queue.live_attempts().filter(pk__in=forgotten), lost)
    stop = holding - valid - set(claim.stopping)
    if stop:
        # The agent ended these itself while this request was waiting.
        stop -= raw_sql.reported_attempts(stop)
    resent = (
        list(queue.live_attempts().filter(pk__in=unsent).select_related("job", "device"))
        if unsent
        else []
    )
    return resent, sorted(stop)


def _claim_for_free_devices(agent: Agent, waiter: wakeups.Waiter) -> list[Attempt]:
    devices = raw_sql.free_devices(agent, timezone.now())
    lines = {(device.queue, device.kind) for device in devices}
    waiter.topics = frozenset(
        [wakeups.agent_topic(agent.pk), *(queue.device_set([device.pk]) for device in devices)]
    )
    waiter.share([wakeups.work_topic(*line) for line in lines])
    wanted = raw_sql.lines_with_jobs(agent) if devices else set()
    attempts = [
        queue.claim(agent, device) for device in devices if (device.queue, device.kind) in wanted
    ]
    for line in lines:
        if waiter.has_news(topic := wakeups.work_topic(*line)) and not (
            line in wanted and queue.has_shared_jobs(*line)
        ):
            waiter.settle(topic)
    return [attempt for attempt in attempts if attempt]


def _assignment(attempt: Attempt) -> Assignment:
    job, device = attempt.job, attempt.device
    return Assignment(
        attempt=attempt.pk,
        job=job.pk,
        kind=device.kind,
        hash=device.hash,
        plan=job.plan,
        commit=job.commit,
    )
