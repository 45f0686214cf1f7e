"""Stores an agent's report of itself and its devices."""

from collections.abc import Collection, Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from benchmark.core.device import DeviceInfo
from benchmark.core.protocol.agent_messages import PROTOCOL, REPLACED, UNREGISTERED, Report
from benchmark.db import dialect, raw_sql, wakeups
from benchmark.exceptions import Conflict
from benchmark.jobs import fleet, queue
from benchmark.models import Agent, Device, Token

# A device's kind and hash, which together identify it.
_DeviceKey = tuple[str, str]

_UPGRADE = "Its agent is older than the server. Upgrade ailab there, and start the agent again."
_REPORTED_COLUMNS = [*DeviceInfo.model_fields, "agent_id", "queue", "last_seen", "online_until"]
# `maintenance` is not among them, since no report may change it.
_UPDATE_IF_KNOWN = "ON CONFLICT (kind, hash) DO UPDATE SET " + ", ".join(
    f"{name} = excluded.{name}" for name in _REPORTED_COLUMNS if name not in ("kind", "hash")
)


def register(report: Report, token: Token) -> Agent:
    """A report lists all of an agent's devices, so any that it leaves out has gone."""
    if report.protocol < PROTOCOL:
        report = _without_ready_devices(report)
    now = timezone.now()
    fields = {"session": report.session, "token": token, "last_seen": now}
    with transaction.atomic():
        agent = raw_sql.agent_named(report.name, lock=True)
        if not agent:
            agents = Agent.objects.select_for_update()
            agent, _ = agents.get_or_create(name=report.name, defaults=fields)
        if not report.first:
            _check_session(agent, report.session, token)
        is_new_session = agent.session != report.session
        raw_sql.update(agent, **fields)

        previous = raw_sql.listed_devices(agent, now)
        _store_devices(agent, report, previous)
        if is_new_session or _has_newly_ready_device(report, previous):
            wakeups.notify(wakeups.agent_topic(agent.pk))
    # An old agent prints a refusal and leaves, so it gets none until its jobs have ended.
    if report.protocol < PROTOCOL and not raw_sql.leases(agent):
        raise Conflict(
            "This agent is older than the server. Upgrade ailab here, and start it again."
        )
    return agent


def find_agent(name: str, session: str, token: Token) -> Agent:
    agent = raw_sql.agent_named(name)
    if not agent:
        raise Conflict(f'The agent "{name}" has not reported its devices yet.', UNREGISTERED)
    _check_session(agent, session, token)
    return agent


def _without_ready_devices(report: Report) -> Report:
    """An old agent may finish its jobs, but would skip what it does not know of a new one."""
    devices = []
    for info in report.devices:
        if info.state == "ready":
            info = info.model_copy(update={"state": "quarantined", "advice": _UPGRADE})
        devices.append(info)
    return report.model_copy(update={"devices": devices})


def _check_session(agent: Agent, session: str, token: Token) -> None:
    if agent.session != session or agent.token_id != token.pk:
        message = f'Another agent has started as "{agent.name}". Give each its own --name.'
        raise Conflict(message, REPLACED)


def _has_newly_ready_device(report: Report, previous: Sequence[raw_sql.ListedDevice]) -> bool:
    was_ready = set()
    for device in previous:
        if device.state == "ready" and device.in_service and device.queue == report.queue:
            was_ready.add((device.kind, device.hash))
    for info in report.devices:
        if info.state == "ready" and (info.kind, info.hash) not in was_ready:
            return True
    return False


def _store_devices(agent: Agent, report: Report, previous: Sequence[raw_sql.ListedDevice]) -> None:
    now = timezone.now()
    own = _own_devices(agent, report, now)

    times = dialect.time_to_db(now), dialect.time_to_db(queue.lease_end())
    agents_columns = (agent.pk, report.queue, *times)
    rows = []
    # Rows are locked in one order, so that two agents that report the same devices cannot deadlock.
    for key in sorted(own):
        reported = own[key].model_dump(mode="json").values()
        rows.append((*reported, *agents_columns, ""))
    raw_sql.insert(Device, [*_REPORTED_COLUMNS, "maintenance"], rows, _UPDATE_IF_KNOWN)

    previous_states = {(device.kind, device.hash): device.state for device in previous}
    changed = [info for key, info in own.items() if previous_states.get(key) != info.state]
    if changed:
        _follow_new_kinds(agent, changed, now)

    hashes = {info.hash for info in report.devices}
    left_out = [device for device in previous if (device.kind, device.hash) not in own]
    # A device that was marked offline at an earlier report needs no more writes.
    if any(device.state != "offline" or device.hash in hashes for device in left_out):
        _mark_gone(agent, hashes, now)


def _own_devices(agent: Agent, report: Report, now: datetime) -> dict[_DeviceKey, DeviceInfo]:
    """A phone that moved to another rack belongs to the agent that has it working."""
    working_elsewhere: set[_DeviceKey] = set()
    unready = [info.hash for info in report.devices if info.state != "ready"]
    if unready:
        working = Device.objects.filter(hash__in=unready, state="ready", online_until__gt=now)
        working_elsewhere.update(working.exclude(agent=agent).values_list("kind", "hash"))

    own = {}
    for info in report.devices:
        key = (info.kind, info.hash)
        if info.state == "ready" or key not in working_elsewhere:
            own[key] = info
    return own


def _follow_new_kinds(agent: Agent, changed: Sequence[DeviceInfo], now: datetime) -> None:
    """An update of its system gives a phone a new kind, and so a new row.

    If the phone was in maintenance it stays there, and its old kind gets no more jobs.
    """
    hashes = {info.hash for info in changed}
    ready_hashes = {info.hash for info in changed if info.state == "ready"}
    # Cheap phones share serials, so one that is online on another rack is another phone.
    same_phones = fleet.listed().filter(Q(agent=agent) | fleet.is_offline(now), hash__in=hashes)
    old_rows = same_phones.exclude(last_seen=now)
    for pk, serial, maintenance in old_rows.values_list("pk", "hash", "maintenance"):
        if maintenance:
            agent.devices.filter(hash=serial, last_seen=now).update(maintenance=maintenance)
        if serial in ready_hashes:
            fleet.retire(Device.objects.filter(pk=pk))


def _mark_gone(agent: Agent, reported_hashes: Collection[str], now: datetime) -> None:
    gone = agent.devices.exclude(last_seen=now)
    # A phone is listed under a provisional kind until it answers. That row goes once it has.
    gone.filter(hash__in=reported_hashes, attempts=None).exclude(state="ready").delete()
    gone.exclude(state="offline").update(state="offline", advice="Its agent no longer sees it.")
