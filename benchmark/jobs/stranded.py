"""Ends the jobs that wait for devices which have left the lab for good."""

from django.db.models import Exists, OuterRef, Q

from benchmark.core.status import Status
from benchmark.jobs import queue
from benchmark.models import Device, Job

_REASON = (
    "No device is left that could run it: its own was forgotten, or became another "
    "kind by an update. "
    "Submit it again for one that `ailab devices` lists."
)


def end_jobs() -> None:
    """Also a duty, since a job that was running when its device left comes back to the queue
    later.
    """
    retired_kinds = set(Device.objects.filter(queue="").values_list("kind", flat=True))
    if not retired_kinds:
        return
    named = Job.devices.through.objects.filter(job=OuterRef("pk"))
    lost_its_own = Q(
        Exists(named.filter(device__queue="")),
        ~Exists(named.filter(device__queue=OuterRef("queue"))),
    )
    of_its_kind = Device.objects.filter(kind=OuterRef("kind"), queue=OuterRef("queue"))
    lost_its_kind = Q(~Exists(of_its_kind), narrowed=False)
    waiting = Job.objects.filter(status=Status.QUEUE.value, kind__in=retired_kinds)
    queue.give_up(waiting.filter(lost_its_own | lost_its_kind), _REASON)
