"""FAI-PEP's labs as agents: their devices, their signs of life and their claims."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from benchmark.core.device import DeviceInfo, Facts
from benchmark.core.jobs import faipep_labs
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.protocol.agent_messages import Report
from benchmark.core.status import Status
from benchmark.faipep import forms
from benchmark.faipep.models import Ticket
from benchmark.jobs import fleet, queue
from benchmark.models import Agent, Attempt, Device, Job, Token

# Its calls name no session, so all of its labs have this one.
SESSION = "fai-pep"

_OCCUPIED = "Its lab is using it, or letting it cool down."
# The shapes of its names for kinds, such as SM-G950U-7.0-24 and D10AP-12.0.1.
_ANDROID_KIND = re.compile(r"-(\d[\d.]{0,9})-\d\d$")
_IOS_KIND = re.compile(r"^[A-Z]\d+\w?AP-(\d[\d.]*)$")
_TICKETS_A_CLAIM = 200


def heard_from(agents: QuerySet[Agent], token: Token) -> None:
    """Any call of a lab renews its leases and keeps its devices online. It makes several a second."""
    now = timezone.now()
    stale = now - timedelta(seconds=settings.AILAB_LEASE_SECONDS / 20)
    for agent in agents.filter(session=SESSION, token=token, last_seen__lt=stale):
        with transaction.atomic():
            Agent.objects.filter(pk=agent.pk).update(last_seen=now)
            queue.renew(agent, list(_attempts(agent).values_list("pk", flat=True)))
            agent.devices.exclude(state="offline").update(
                last_seen=now, online_until=queue.lease_end()
            )


def update_devices(form: forms.UpdateDevices, token: Token) -> None:
    """It sends `reset` when it starts and when it ends, and otherwise only the devices that changed."""
    before = {} if form.reset else _devices_of(form.claimer, token)
    holding = queue.live_attempts().filter(agent__name=form.claimer, token=token)
    busy = set(holding.values_list("device__hash", flat=True))
    infos = [
        _info(device, before.get((device.kind, device.hash)), device.hash in busy)
        for device in form.devices
    ]
    _register(form.claimer, form.job_queue, token, before, infos)

    # A device that has been in use and is free again will report on no job that it still holds.
    freed = [
        device.hash
        for device in form.devices
        if device.state == forms.AVAILABLE
        and (was := before.get((device.kind, device.hash)))
        and was.advice == _OCCUPIED
    ]
    lost = Outcome(
        status=Status.FAILED, error="The lab no longer had the job. It was probably restarted."
    )
    queue.abandon(
        holding if form.reset else holding.filter(device__hash__in=freed).exclude(started_at=None),
        lost,
    )


def claim(form: forms.Claim, token: Token) -> list[Attempt]:
    """Lease a job for each free device, and give all that the lab has been leased and has not started."""
    known = _devices_of(form.claimer, token)
    offered = list(zip(form.devices, form.hashes or _guess_hashes(form, known), strict=True))
    unready = [
        (kind, serial)
        for kind, serial in offered
        if (kind, serial) not in known or known[kind, serial].state != "ready"
    ]
    if unready or not known:
        devices = [forms.LabDevice(kind=kind, hash=serial, state="1") for kind, serial in unready]
        _register(
            form.claimer,
            form.job_queue,
            token,
            known,
            [_info(d, known.get((d.kind, d.hash))) for d in devices],
        )
    agent = fleet.find_agent(form.claimer, SESSION, token)

    unstarted = _attempts(agent).filter(started_at=None, lease_until__gt=timezone.now())
    for cancelled in unstarted.filter(job__status=Status.KILLED.value).values_list("pk", flat=True):
        with transaction.atomic():
            queue.release(queue.hold(cancelled, token))
    waiting = Job.objects.filter(
        status=Status.QUEUE.value, queue=OuterRef("queue"), kind=OuterRef("kind")
    )
    for device in fleet.free_devices(agent).filter(Exists(waiting)).order_by("pk"):
        if (device.kind, device.hash) in offered:
            _look_at_our_jobs(device)
            queue.claim(agent, device, only=Q(faipep__suits_its_labs=True))
    return list(unstarted.select_related("device").order_by("pk"))


def let_cool(attempt: Attempt) -> None:
    """After a job, a device is not idle until its lab offers it again."""
    Device.objects.filter(pk=attempt.device_id, state="ready", advice=_OCCUPIED).update(
        state="checking"
    )


def _look_at_our_jobs(device: Device) -> None:
    """A job may have been queued for this kind before any of its devices was in such a lab."""
    unseen = queue.line(device.queue, device.kind).filter(faipep=None)
    tickets = [
        Ticket(
            job_id=pk, suits_its_labs=not Plan.model_validate(plan).faipep_obstacle(device.platform)
        )
        for pk, plan in unseen.values_list("pk", "plan")[:_TICKETS_A_CLAIM]
    ]
    Ticket.objects.bulk_create(tickets, ignore_conflicts=True)


def _attempts(agent: Agent) -> QuerySet[Attempt]:
    return queue.live_attempts().filter(agent=agent, token=agent.token_id)


def _devices_of(claimer: str, token: Token) -> dict[tuple[str, str], DeviceInfo]:
    """Refuses a name that another token or one of our agents is using. One that has gone quiet may be taken."""
    heard_since = timezone.now() - timedelta(seconds=settings.AILAB_LEASE_SECONDS)
    if Agent.objects.filter(name=claimer, last_seen__gt=heard_since).exists():
        agent = fleet.find_agent(claimer, SESSION, token)
        return {
            (device.kind, device.hash): device.info
            for device in agent.devices.exclude(state="offline")
        }
    return {}


def _register(
    claimer: str,
    queue_name: str,
    token: Token,
    known: dict[tuple[str, str], DeviceInfo],
    changed: Iterable[DeviceInfo],
) -> None:
    devices = known | {(info.kind, info.hash): info for info in changed}
    fleet.register(
        Report(
            name=claimer, session=SESSION, queue=queue_name, devices=[*devices.values()], first=True
        ),
        token,
    )


def _guess_hashes(form: forms.Claim, known: dict[tuple[str, str], DeviceInfo]) -> list[str]:
    """Its older labs name only kinds: take those of their devices that have no job in hand."""
    running = queue.live_attempts().filter(agent__name=form.claimer).exclude(started_at=None)
    busy = set(running.values_list("device__hash", flat=True))
    hashes, counts = [], Counter[str]()
    for kind in form.devices:
        free = sorted(serial for of_kind, serial in known if of_kind == kind and serial not in busy)
        hashes.append(
            free[counts[kind]]
            if counts[kind] < len(free)
            else f"{form.claimer:.150}-{counts[kind]}"
        )
        counts[kind] += 1
    return hashes


def _info(device: forms.LabDevice, before: DeviceInfo | None, busy: bool = False) -> DeviceInfo:
    if version := _ANDROID_KIND.search(device.kind):
        platform, os, os_version = "android", "Android", version[1]
    elif version := _IOS_KIND.search(device.kind):
        platform, os, os_version = "ios", "iOS", version[1]
    else:
        platform, (os, _, os_version) = "host", device.os.partition(" ")
    facts = Facts(
        model=device.name,
        abis=device.abi.split(),
        os=os,
        os_version=os_version,
        tags=[faipep_labs.TAG],
    )
    occupied = device.state == forms.OCCUPIED
    return DeviceInfo(
        kind=device.kind,
        hash=device.hash,
        platform=platform,
        facts=before.facts if before and not (device.name or device.abi or device.os) else facts,
        state="offline"
        if device.state == forms.OFFLINE
        else "checking"
        if occupied and not busy
        else "ready",
        advice=_OCCUPIED if occupied else "",
        host_commands=True,
    )
