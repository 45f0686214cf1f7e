"""Fails the jobs that wait for devices which have left the lab for good."""

from django.db.models import Exists, OuterRef, Q

from benchmark.core.status import Status
from benchmark.jobs import queue
from benchmark.models import Device, Job

_REASON = (
    "No device is left that could run it: its own was forgotten, or became another kind by an "
    "update. Submit it again for one that `ailab devices` lists."
)


def fail_jobs() -> None:
    """A periodic task too: a job that was running when its device left is queued again later."""
    retired_kinds = set(Device.objects.filter(queue="").values_list("kind", flat=True))
    if not retired_kinds:
        return

    named_devices = Job.devices.through.objects.filter(job=OuterRef("pk"))
    has_retired_device = Exists(named_devices.filter(device__queue=""))
    has_device_left = Exists(named_devices.filter(device__queue=OuterRef("queue")))
    lost_its_devices = Q(has_retired_device, ~has_device_left)

    devices_of_its_kind = Device.objects.filter(kind=OuterRef("kind"), queue=OuterRef("queue"))
    lost_its_kind = Q(~Exists(devices_of_its_kind), narrowed=False)

    waiting = Job.objects.filter(status=Status.QUEUE.value, kind__in=retired_kinds)
    queue.give_up(waiting.filter(lost_its_devices | lost_its_kind), _REASON)
