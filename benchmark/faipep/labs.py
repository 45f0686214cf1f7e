"""FAI-PEP's labs as agents: their devices, their signs of life and their claims."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from benchmark.core.device import DeviceInfo, DeviceState, Facts
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.protocol.agent_messages import PROTOCOL, Report
from benchmark.core.status import Status
from benchmark.faipep import forms, lab_limits
from benchmark.faipep.models import Ticket
from benchmark.jobs import fleet, queue, registration
from benchmark.models import Agent, Attempt, Device, Job, Token

# A lab's calls name no session, so all of FAI-PEP's labs have this one.
SESSION = "fai-pep"

_OCCUPIED = "Its lab is using it, or letting it cool down."
# The shapes of its names for kinds, such as SM-G950U-7.0-24 and D10AP-12.0.1.
_ANDROID_KIND = re.compile(r"-(\d[\d.]{0,9})-\d\d$")
_IOS_KIND = re.compile(r"^[A-Z]\d+\w?AP-(\d[\d.]*)$")
_TICKETS_A_CLAIM = 200
# A lab's devices, by kind and hash.
_Devices = dict[tuple[str, str], DeviceInfo]


def heard_from(agents: QuerySet[Agent], token: Token) -> None:
    """Any call of a lab renews its leases and keeps its devices online."""
    now = timezone.now()
    # A lab makes several calls a second, and most of them need not write.
    stale = now - timedelta(seconds=settings.AILAB_LEASE_SECONDS / 20)
    for agent in agents.filter(session=SESSION, token=token, last_seen__lt=stale):
        with transaction.atomic():
            Agent.objects.filter(pk=agent.pk).update(last_seen=now)
            queue.renew(agent, list(_attempts(agent).values_list("pk", flat=True)))
            online = agent.devices.exclude(state="offline")
            online.update(last_seen=now, online_until=queue.lease_end())


def update_devices(form: forms.UpdateDevices, token: Token) -> None:
    """A lab sends `reset` when it starts and ends, and otherwise only the devices that changed."""
    known = {} if form.reset else _devices_of(form.claimer, token)
    holding = queue.live_attempts().filter(agent__name=form.claimer, token=token)
    busy = set(holding.values_list("device__hash", flat=True))
    infos = []
    freed = []
    for device in form.devices:
        before = known.get((device.kind, device.hash))
        infos.append(_info(device, before, busy=device.hash in busy))
        if before and before.advice == _OCCUPIED and device.state == forms.AVAILABLE:
            freed.append(device.hash)
    _register(form.claimer, form.job_queue, token, known, infos)

    lost = holding
    if not form.reset:
        # A device that has been in use and is free again will report on no job that it still holds.
        lost = holding.filter(device__hash__in=freed).exclude(started_at=None)
    error = "The lab no longer had the job. It was probably restarted."
    queue.abandon(lost, Outcome(status=Status.FAILED, error=error))


def claim(form: forms.Claim, token: Token) -> list[Attempt]:
    """Lease a job for each free device, and give all the lab's leases that it has not started."""
    known = _devices_of(form.claimer, token)
    hashes = form.hashes or _guess_hashes(form, known)
    offered = list(zip(form.devices, hashes, strict=True))
    _register_as_ready(form, token, known, offered)
    agent = registration.find_agent(form.claimer, SESSION, token)

    unstarted = _attempts(agent).filter(started_at=None, lease_until__gt=timezone.now())
    for cancelled in unstarted.filter(job__status=Status.KILLED.value).values_list("pk", flat=True):
        with transaction.atomic():
            queue.release(queue.hold(cancelled, token))
    waiting = Job.objects.filter(
        status=Status.QUEUE.value, queue=OuterRef("queue"), kind=OuterRef("kind")
    )
    for device in fleet.free_devices(agent).filter(Exists(waiting)).order_by("pk"):
        if (device.kind, device.hash) in offered:
            _issue_tickets(device)
            queue.claim(agent, device, only=Q(faipep__suits_its_labs=True))
    return list(unstarted.select_related("device").order_by("pk"))


def _register_as_ready(
    form: forms.Claim, token: Token, known: _Devices, offered: list[tuple[str, str]]
) -> None:
    """A device that a lab offers is ready, whatever it has said of it before."""
    changed = []
    for kind, serial in offered:
        before = known.get((kind, serial))
        if not before or before.state != "ready":
            changed.append(_info(forms.LabDevice(kind=kind, hash=serial, state="1"), before))
    if changed or not known:
        _register(form.claimer, form.job_queue, token, known, changed)


def let_cool(attempt: Attempt) -> None:
    """After a job, a device is not idle until its lab offers it again."""
    occupied = Device.objects.filter(pk=attempt.device_id, state="ready", advice=_OCCUPIED)
    occupied.update(state="checking")


def _issue_tickets(device: Device) -> None:
    """Note which of our own waiting jobs such a lab can run.

    A job may have been queued for this kind before any of its devices was in such a lab.
    """
    unseen = queue.line(device.queue, device.kind).filter(faipep=None)
    tickets = []
    for job_id, plan in unseen.values_list("pk", "plan")[:_TICKETS_A_CLAIM]:
        lacking = lab_limits.obstacle(Plan.model_validate(plan), device.platform)
        tickets.append(Ticket(job_id=job_id, suits_its_labs=not lacking))
    Ticket.objects.bulk_create(tickets, ignore_conflicts=True)


def _attempts(agent: Agent) -> QuerySet[Attempt]:
    return queue.live_attempts().filter(agent=agent, token=agent.token_id)


def _devices_of(claimer: str, token: Token) -> _Devices:
    """Refuses a name that another token or one of our agents is using.

    A name that has gone quiet may be taken.
    """
    heard_since = timezone.now() - timedelta(seconds=settings.AILAB_LEASE_SECONDS)
    if not Agent.objects.filter(name=claimer, last_seen__gt=heard_since).exists():
        return {}
    agent = registration.find_agent(claimer, SESSION, token)
    online = agent.devices.exclude(state="offline")
    return {(device.kind, device.hash): device.info for device in online}


def _register(
    claimer: str, queue_name: str, token: Token, known: _Devices, changed: Iterable[DeviceInfo]
) -> None:
    devices = dict(known)
    for info in changed:
        devices[info.kind, info.hash] = info
    report = Report(
        name=claimer,
        session=SESSION,
        queue=queue_name,
        devices=list(devices.values()),
        first=True,
        protocol=PROTOCOL,
    )
    registration.register(report, token)


def _guess_hashes(form: forms.Claim, known: _Devices) -> list[str]:
    """Older labs name only kinds, so take those of their devices that have no job in hand."""
    running = queue.live_attempts().filter(agent__name=form.claimer).exclude(started_at=None)
    busy = set(running.values_list("device__hash", flat=True))
    free: dict[str, list[str]] = {}
    for kind, serial in sorted(known):
        if serial not in busy:
            free.setdefault(kind, []).append(serial)

    hashes = []
    taken: Counter[str] = Counter()
    for kind in form.devices:
        if free.get(kind):
            hashes.append(free[kind].pop(0))
        else:
            hashes.append(f"{form.claimer:.150}-{taken[kind]}")
        taken[kind] += 1
    return hashes


def _info(device: forms.LabDevice, before: DeviceInfo | None, busy: bool = False) -> DeviceInfo:
    platform, os, os_version = _system(device)
    facts = Facts(
        model=device.name,
        abis=device.abi.split(),
        os=os,
        os_version=os_version,
        tags=[lab_limits.TAG],
    )
    # The short form of a device's description has no facts.
    if before and not (device.name or device.abi or device.os):
        facts = before.facts
    return DeviceInfo(
        kind=device.kind,
        hash=device.hash,
        platform=platform,
        facts=facts,
        state=_state(device, busy),
        advice=_OCCUPIED if device.state == forms.OCCUPIED else "",
        host_commands=True,
    )


def _system(device: forms.LabDevice) -> tuple[str, str, str]:
    """Its platform, its OS and the version of that."""
    android = _ANDROID_KIND.search(device.kind)
    if android:
        return "android", "Android", android[1]
    ios = _IOS_KIND.search(device.kind)
    if ios:
        return "ios", "iOS", ios[1]
    os, _, version = device.os.partition(" ")
    return "host", os, version


def _state(device: forms.LabDevice, busy: bool) -> DeviceState:
    if device.state == forms.OFFLINE:
        return "offline"
    if device.state == forms.OCCUPIED and not busy:
        return "checking"
    return "ready"
