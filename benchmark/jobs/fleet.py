"""The lab's devices: their statuses, maintenance and retirement."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from benchmark.core.device import DeviceInfo
from benchmark.core.jobs.selection import Candidate
from benchmark.core.protocol.client_messages import DeviceView, Maintenance
from benchmark.db import raw_sql, wakeups
from benchmark.exceptions import Conflict, NotFound
from benchmark.jobs import queue, unschedulable
from benchmark.models import Agent, Calibration, Device

_LONGEST_REASON = 200
_SEARCHED = ("kind", "hash", "platform", "queue", "agent__name", "facts")


class DeviceStatus(NamedTuple):
    device: Device
    # The one word that users see for it.
    status: str
    running_job: int | None


class Availability(NamedTuple):
    status: str
    # The reason for its maintenance, if it is in any.
    maintenance: str


def listed() -> QuerySet[Device]:
    """All devices but the retired ones."""
    return Device.objects.exclude(queue="")


def is_offline(now: datetime) -> Q:
    return Q(state="offline") | Q(online_until__lte=now)


def free_devices(agent: Agent) -> QuerySet[Device]:
    """The agent's devices that may be given a job now."""
    free = raw_sql.free_devices(agent, timezone.now())
    return Device.objects.filter(pk__in=[device.pk for device in free])


def forget(serial: str) -> list[DeviceView]:
    """Retire the offline devices that have the hash, and return them as they were."""
    devices = _with_hash(serial).filter(is_offline(timezone.now()))
    forgotten = describe(devices)
    if not forgotten:
        raise Conflict(
            f'"{serial}" is still attached. '
            "Unplug it or stop its agent first, or put it in maintenance."
        )
    retire(devices)
    unschedulable.fail_jobs()
    return forgotten


def retire(devices: QuerySet[Device]) -> None:
    """Stop listing and selecting devices, until an agent reports them again."""
    devices.update(queue="", state="offline", maintenance="")


def maintain(asked: Maintenance, user: str) -> QuerySet[Device]:
    """Start or end the maintenance of the devices that have a hash, and return them."""
    devices = _with_hash(asked.hash)
    if asked.on:
        take_out(devices, user, asked.reason)
    else:
        put_back(devices)
    return devices


def take_out(devices: QuerySet[Device], user: str, reason: str | None = None) -> None:
    """Devices finish their current jobs first. Only a new reason replaces one that they have."""
    if not reason:
        devices = devices.filter(maintenance="")
        reason = f"Taken out by {user}"[:_LONGEST_REASON]
    _set_maintenance(devices, reason)


def put_back(devices: QuerySet[Device]) -> None:
    _set_maintenance(devices, "")


def _set_maintenance(devices: QuerySet[Device], reason: str) -> None:
    # Read first, since the devices may have been chosen by the column that changes.
    agents = set(devices.values_list("agent", flat=True))
    devices.update(maintenance=reason)
    wakeups.notify(*[wakeups.agent_topic(agent) for agent in agents])


def _with_hash(serial: str) -> QuerySet[Device]:
    devices = listed().filter(hash=serial)
    if not devices.exists():
        raise NotFound(f'No device has the hash "{serial}". `ailab devices` lists them.')
    return devices


def with_status(devices: QuerySet[Device]) -> list[DeviceStatus]:
    running = queue.live_attempts().filter(device=OuterRef("pk")).values("job")
    rows = devices.annotate(job=Subquery(running)).select_related("agent").order_by("kind", "hash")
    now = timezone.now()
    found = []
    for device in rows:
        online = device.online_until > now
        status = _status(device.maintenance, online, device.state, busy=device.job is not None)
        found.append(DeviceStatus(device, status, device.job))
    return found


def statuses_by_line(devices: QuerySet[Device]) -> dict[tuple[str, str], dict[int, Availability]]:
    """For each queue and kind, the status of each device by its id."""
    lines: dict[tuple[str, str], dict[int, Availability]] = {}
    for row in _status_rows(devices, "id", "queue", "kind"):
        line = lines.setdefault((row.queue, row.kind), {})
        status = _status(row.maintenance, row.online, row.state, row.busy)
        line[row.id] = Availability(status, row.maintenance)
    return lines


def search(devices: QuerySet[Device], words: Sequence[str]) -> dict[int, str]:
    """The status of each device that has all the words, by its id, in order of kind and hash."""
    columns = _SEARCHED if words else ()
    statuses = {}
    for row in _status_rows(devices.order_by("kind", "hash"), "id", *columns):
        if not words or _has_words(row, words):
            statuses[row.id] = _status(row.maintenance, row.online, row.state, row.busy)
    return statuses


def _has_words(row: Any, words: Sequence[str]) -> bool:
    names = [row.kind, row.hash, row.platform, row.queue, row.agent__name]
    names += [row.facts.get("model", ""), row.facts.get("soc", ""), *row.facts.get("tags", ())]
    text = " ".join(names).lower()
    return all(word.lower() in text for word in words)


def candidates(devices: QuerySet[Device]) -> list[Candidate]:
    """What a submission chooses from, in order of kind and hash. Readings are left out."""
    # As text, the facts can be part of a cache's key, and need not be parsed when it has them.
    with_facts = devices.annotate(facts_json=Cast("facts", TextField()))
    rows = _status_rows(with_facts, "kind", "hash", "platform", "host_commands", "facts_json")
    found = [_candidate(row) for row in rows]
    return sorted(found, key=lambda candidate: (candidate.info.kind, candidate.info.hash))


def _status_rows(devices: QuerySet[Device], *columns: str) -> list[Any]:
    """Named tuples of what `_status` takes, and of `columns`. A thousand models cost too much."""
    annotated = devices.annotate(
        online=Q(online_until__gt=timezone.now()),
        busy=Exists(queue.live_attempts().filter(device=OuterRef("pk"))),
    )
    columns = ("maintenance", "online", "state", "busy", *columns)
    return list(annotated.values_list(*columns, named=True))


@lru_cache(maxsize=4096)
def _candidate(row: Any) -> Candidate:
    """Cached, since every submission sees the same devices and validation is most of its cost."""
    info = DeviceInfo(
        kind=row.kind,
        hash=row.hash,
        platform=row.platform,
        state=row.state,
        host_commands=row.host_commands,
        facts=json.loads(row.facts_json),
    )
    return Candidate(info, _status(row.maintenance, row.online, row.state, row.busy))


def describe(devices: QuerySet[Device]) -> list[DeviceView]:
    calibrations = Calibration.objects.filter(device__in=devices)
    latest = calibrations.values("device").annotate(latest=Max("pk")).values("latest")
    noise_reports = dict(Calibration.objects.filter(pk__in=latest).values_list("device", "report"))
    views = []
    for device, status, running_job in with_status(devices):
        view = DeviceView(
            kind=device.kind,
            hash=device.hash,
            platform=device.platform,
            queue=device.queue,
            facts=device.facts,
            readings=device.readings,
            last_seen=device.last_seen,
            status=status,
            agent=device.agent.name,
            advice=_advice(device, status),
            job=running_job,
            noise=noise_reports.get(device.pk),
        )
        views.append(view)
    return views


def _advice(device: Device, status: str) -> str:
    if device.maintenance:
        return device.maintenance
    if status == "offline" and not device.advice:
        return "Its agent is silent."
    return device.advice


def _status(maintenance: str, online: bool, state: str, busy: bool) -> str:
    if maintenance:
        return "maintenance"
    if not online:
        return "offline"
    if state != "ready":
        return state
    return "busy" if busy else "idle"
