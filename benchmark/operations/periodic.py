"""Periodic tasks. Every server process offers to run them, and the database picks one each time."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from benchmark.accounts import token_uses
from benchmark.db import outages
from benchmark.history import confirmation, scan, watches, webhook
from benchmark.jobs import leases, queue, unschedulable
from benchmark.models import PeriodicTask
from benchmark.operations import retention
from benchmark.storage import StorageUnavailable

logger = logging.getLogger(__name__)

# A task with a longer period is checked this often, so that restarts cannot put it off for ever.
_LONGEST_SLEEP_SECONDS = 60


@dataclass(frozen=True)
class Task:
    """A run that outlasts the period may overlap the next one."""

    period_seconds: float
    run: Callable[[], object]
    # For work on what a process holds in its own memory.
    in_every_process: bool = False


def _update_history() -> None:
    confirmation.settle_finished()
    scan.scan_new_results()
    watches.check()


TASKS = {
    "history": Task(5, _update_history),
    "unschedulable jobs": Task(5, unschedulable.fail_jobs),
    "webhook": Task(5, webhook.send_due),
    "retention": Task(6 * 3600, retention.sweep),
    "token uses": Task(5, token_uses.save, in_every_process=True),
}


def start() -> None:
    queue.extend_leases()
    threading.Thread(target=leases.watch, name="leases", daemon=True).start()
    for name, task in TASKS.items():
        threading.Thread(target=_repeat, args=[name, task], name=name, daemon=True).start()


def take_turn(name: str, period_seconds: float) -> bool:
    """True for one caller in each period, whatever the number of processes and nodes."""
    now = timezone.now()
    row, _ = PeriodicTask.objects.get_or_create(name=name, defaults={"due_at": now})
    if row.due_at > now:
        return False
    # Of the processes that read the same time, only one can still find it there to replace.
    unchanged = PeriodicTask.objects.filter(name=name, due_at=row.due_at)
    return unchanged.update(due_at=now + timedelta(seconds=period_seconds)) > 0


def _repeat(name: str, task: Task) -> None:
    while True:
        time.sleep(min(task.period_seconds, _LONGEST_SLEEP_SECONDS))
        try:
            if task.in_every_process or take_turn(name, task.period_seconds):
                task.run()
        except Exception as error:
            _report_failure(name, error)
        finally:
            connection.close_if_unusable_or_obsolete()


def _report_failure(name: str, error: Exception) -> None:
    if isinstance(error, StorageUnavailable) or outages.is_outage(error):
        leases.note_failure(error)
        cause = str(error).partition("\n")[0]
        logger.warning("The periodic task %s is put off: %s", name, cause)
    else:
        logger.error("The periodic task %s failed, and will be tried again.", name, exc_info=error)
