"""Keeps track of agents and their devices."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from operator import itemgetter
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from benchmark.core.device import DeviceInfo
from benchmark.core.jobs.selection import Candidate
from benchmark.core.protocol.agent_messages import REPLACED, UNREGISTERED, Report
from benchmark.core.protocol.client_messages import DeviceView, Maintenance
from benchmark.db import raw_sql, wakeups
from benchmark.exceptions import Conflict, NotFound
from benchmark.jobs import queue, stranded
from benchmark.models import Agent, Calibration, Device, Token

_REPORTED = [*DeviceInfo.model_fields, "agent_id", "queue", "last_seen", "online_until"]
_REPLACE = "ON CONFLICT (kind, hash) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in _REPORTED if name not in ("kind", "hash")
)


def register(report: Report, token: Token) -> Agent:
    """Take an agent's word for all of its devices."""
    now = timezone.now()
    seen = {"session": report.session, "token": token, "last_seen": now}
    with transaction.atomic():
        agent = raw_sql.agent_named(report.name, lock=True)
        if not agent:
            agent, _ = Agent.objects.select_for_update().get_or_create(
                name=report.name, defaults=seen
            )
        if not report.first:
            _check_session(agent, report.session, token)
        replaced = agent.session != report.session
        raw_sql.update(agent, **seen)
        before = raw_sql.listed_devices(agent, now)
        _store_devices(agent, report, before)
        ready_before = {
            (d.kind, d.hash, d.queue) for d in before if d.state == "ready" and d.in_service
        }
        ready = {
            (info.kind, info.hash, report.queue) for info in report.devices if info.state == "ready"
        }
        if replaced or ready - ready_before:
            wakeups.notify(wakeups.agent_topic(agent.pk))
    return agent


def _store_devices(agent: Agent, report: Report, before: Sequence[raw_sql.Listed]) -> None:
    now = timezone.now()
    # A phone that moved to another rack belongs to the agent that has it working.
    elsewhere = set()
    if unready := [info.hash for info in report.devices if info.state != "ready"]:
        working = Device.objects.filter(
            hash__in=unready, state="ready", online_until__gt=now
        ).exclude(agent=agent)
        elsewhere = set(working.values_list("kind", "hash"))
    shared = (agent.pk, report.queue, now, queue.lease_end())
    rows = {
        (info.kind, info.hash): (*info.model_dump(mode="json").values(), *shared, "")
        for info in report.devices
        if info.state == "ready" or (info.kind, info.hash) not in elsewhere
    }
    raw_sql.insert(
        Device, [*_REPORTED, "maintenance"], [rows[key] for key in sorted(rows)], _REPLACE
    )
    states = {(d.kind, d.hash): d.state for d in before}
    if changed := [
        d
        for d in report.devices
        if (d.kind, d.hash) in rows and states.get((d.kind, d.hash)) != d.state
    ]:
        _follow_new_kinds(agent, changed, now)
    hashes = {info.hash for info in report.devices}
    if any(
        (d.kind, d.hash) not in rows and (d.state != "offline" or d.hash in hashes) for d in before
    ):
        gone = agent.devices.exclude(last_seen=now)
        # A phone that was listed before it would say what it is has now been listed under its real kind.
        gone.filter(hash__in=hashes, attempts=None).exclude(state="ready").delete()
        gone.exclude(state="offline").update(state="offline", advice="Its agent no longer sees it.")


def _follow_new_kinds(agent: Agent, changed: Sequence[DeviceInfo], now: datetime) -> None:
    """An update of its system gives a phone a new kind. It stays in maintenance, and its old kind gets no more jobs."""
    ready = {info.hash for info in changed if info.state == "ready"}
    # Cheap phones share serials, so one that is online on another rack is another phone.
    former = listed().filter(
        Q(agent=agent) | _offline(now), hash__in=[info.hash for info in changed]
    )
    for pk, serial, reason in former.exclude(last_seen=now).values_list(
        "pk", "hash", "maintenance"
    ):
        if reason:
            agent.devices.filter(hash=serial, last_seen=now).update(maintenance=reason)
        if serial in ready:
            _retire(Device.objects.filter(pk=pk))


def listed() -> QuerySet[Device]:
    """All but the retired ones."""
    return Device.objects.exclude(queue="")


def forget(serial: str) -> list[DeviceView]:
    """Retire the devices with the hash that are offline, until an agent reports them again. Gives them as they were."""
    devices = _with_hash(serial).filter(_offline(timezone.now()))
    if not (forgotten := describe(devices)):
        raise Conflict(
            f'"{serial}" is still attached. Unplug it or stop its agent first, or put it in maintenance.'
        )
    _retire(devices)
    stranded.end_jobs()
    return forgotten


def _retire(devices: QuerySet[Device]) -> None:
    devices.update(queue="", state="offline", maintenance="")


def _offline(now: datetime) -> Q:
    return Q(state="offline") | Q(online_until__lte=now)


def _with_hash(serial: str) -> QuerySet[Device]:
    devices = listed().filter(hash=serial)
    if not devices.exists():
        raise NotFound(f'No device has the hash "{serial}". `ailab devices` lists them.')
    return devices


def find_agent(name: str, session: str, token: Token) -> Agent:
    agent = raw_sql.agent_named(name)
    if not agent:
        raise Conflict(f'The agent "{name}" has not reported its devices yet.', UNREGISTERED)
    _check_session(agent, session, token)
    return agent


def _check_session(agent: Agent, session: str, token: Token) -> None:
    if (agent.session, agent.token_id) != (session, token.pk):
        raise Conflict(
            f'Another agent has started as "{agent.name}". Give each its own --name.', REPLACED
        )


def free_devices(agent: Agent) -> QuerySet[Device]:
    """Those that may be given a job now."""
    return Device.objects.filter(
        pk__in=[device.pk for device in raw_sql.free_devices(agent, timezone.now())]
    )


def maintain(asked: Maintenance, user: str) -> QuerySet[Device]:
    """Gives the devices with the hash."""
    devices = _with_hash(asked.hash)
    set_maintenance(devices, (asked.reason or f"Taken out by {user}"[:200]) if asked.on else "")
    return devices


def set_maintenance(devices: QuerySet[Device], reason: str) -> None:
    """Take devices out of service once their current jobs end, or with no reason, put them back."""
    devices.update(maintenance=reason)
    wakeups.notify(*map(wakeups.agent_topic, set(devices.values_list("agent", flat=True))))


def with_status(devices: QuerySet[Device]) -> Sequence[tuple[Device, str, int | None]]:
    """Each device, the one word that users see for it, and the job that it runs."""
    running = queue.live_attempts().filter(device=OuterRef("pk")).values("job")
    rows = devices.annotate(job=Subquery(running)).select_related("agent").order_by("kind", "hash")
    now = timezone.now()
    return [
        (d, _status(d.maintenance, d.online_until > now, d.state, d.job is not None), d.job)
        for d in rows
    ]


def statuses(devices: QuerySet[Device], *columns: str | Cast) -> list[tuple[Any, ...]]:
    """Each device's status and then the given columns: for when a thousand whole rows would cost too much."""
    rows = devices.annotate(
        online=Q(online_until__gt=timezone.now()),
        busy=Exists(queue.live_attempts().filter(device=OuterRef("pk"))),
    ).values_list("maintenance", "online", "state", "busy", *columns)
    return [(_status(*row[:4]), *row[4:]) for row in rows]


def candidates(devices: QuerySet[Device]) -> list[Candidate]:
    """What a submission chooses from. Their readings are left out."""
    rows = statuses(
        devices, "kind", "hash", "platform", "state", "host_commands", Cast("facts", TextField())
    )
    return [_candidate(*row) for row in sorted(rows, key=itemgetter(1, 2))]


@lru_cache(maxsize=4096)
def _candidate(
    status: str, kind: str, serial: str, platform: str, state: str, host_commands: bool, facts: str
) -> Candidate:
    info = {
        "kind": kind,
        "hash": serial,
        "platform": platform,
        "state": state,
        "host_commands": host_commands,
    }
    return Candidate(DeviceInfo.model_validate(info | {"facts": json.loads(facts)}), status)


def describe(devices: QuerySet[Device]) -> list[DeviceView]:
    latest = Calibration.objects.values("device").annotate(latest=Max("pk")).values("latest")
    noise = dict(Calibration.objects.filter(pk__in=latest).values_list("device", "report"))
    return [
        DeviceView(
            **{
                name: getattr(device, name)
                for name in ("kind", "hash", "platform", "queue", "facts", "readings")
            },
            last_seen=device.last_seen,
            status=status,
            agent=device.agent.name,
            advice=device.maintenance
            or device.advice
            or ("Its agent is silent." if status == "offline" else ""),
            job=job,
            noise=noise.get(device.pk),
        )
        for device, status, job in with_status(devices)
    ]


def _status(maintenance: str, online: bool, state: str, busy: bool) -> str:
    if maintenance:
        return "maintenance"
    if not online:
        return "offline"
    if state == "ready":
        return "busy" if busy else "idle"
    return state
