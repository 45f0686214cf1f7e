"""Background work. Every server process offers to do it, and the database picks one each time."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from benchmark.db import outages
from benchmark.history import confirmation, scan, watches, webhook
from benchmark.jobs import leases, queue, stranded
from benchmark.models import Duty
from benchmark.operations import retention
from benchmark.storage import StorageAway

logger = logging.getLogger(__name__)


def _keep_history() -> None:
    confirmation.settle_finished()
    scan.scan_new_results()
    watches.check()


# Name: the seconds from one run to the next, and what to run. A run that outlasts them may overlap the next.
DUTIES: dict[str, tuple[float, Callable[[], object]]] = {
    "history": (5, _keep_history),
    "stranded jobs": (5, stranded.end_jobs),
    "webhook": (5, webhook.send_due),
    "retention": (6 * 3600, retention.sweep),
}


def start() -> None:
    queue.extend_leases()
    threading.Thread(target=leases.watch, name="leases", daemon=True).start()
    for name in DUTIES:
        threading.Thread(target=_repeat, args=[name], name=name, daemon=True).start()


def take_turn(name: str, seconds: float) -> bool:
    """True for one caller in each period, whatever the number of processes and nodes."""
    now = timezone.now()
    duty, _ = Duty.objects.get_or_create(name=name, defaults={"due_at": now})
    due = Duty.objects.filter(name=name, due_at=duty.due_at)
    return duty.due_at <= now and bool(due.update(due_at=now + timedelta(seconds=seconds)))


def _repeat(name: str) -> None:
    seconds, duty = DUTIES[name]
    while True:
        time.sleep(min(seconds, 60))
        try:
            if take_turn(name, seconds):
                duty()
        except Exception as error:
            if isinstance(error, StorageAway) or outages.is_outage(error):
                leases.note_failure(error)
                logger.warning("The duty %s is put off: %s", name, str(error).partition("\n")[0])
            else:
                logger.exception("The duty %s failed, and will be tried again.", name)
        finally:
            connection.close_if_unusable_or_obsolete()
