"""Finds the cores that a launch may use, and binds its threads to them. Only Linux tells them."""

import os
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path


def own_threads() -> set[int]:
    with suppress(FileNotFoundError):
        return {int(name) for name in os.listdir("/proc/self/task")}
    return set()


@cache
def physical_cores() -> list[int]:
    """One processor of each core that the launch may use, the fastest first.

    It is remembered, since binding this thread narrows what the system answers.
    """
    if not hasattr(os, "sched_getaffinity"):
        return []
    by_core: dict[str, int] = {}
    for processor in sorted(os.sched_getaffinity(0)):
        siblings = _fact(processor, "topology/thread_siblings_list") or str(processor)
        by_core.setdefault(siblings, processor)
    return sorted(by_core.values(), key=_speed, reverse=True)


def bind_threads(workers: Collection[int]) -> None:
    """Give this thread and each of the runtime's workers a core of its own, if there are enough.

    Beside a busy process the scheduler often leaves two of them on one core for a whole launch,
    which would make the two sides of a pair differ by chance.
    """
    cores = physical_cores()
    if not workers or len(workers) >= len(cores):
        return
    for thread, core in zip([os.getpid(), *sorted(workers)], cores, strict=False):
        # A thread may have ended meanwhile.
        with suppress(OSError):
            os.sched_setaffinity(thread, {core})


def _speed(processor: int) -> int:
    speed = _fact(processor, "cpu_capacity") or _fact(processor, "cpufreq/cpuinfo_max_freq")
    return int(speed or 0)


def _fact(processor: int, name: str) -> str:
    with suppress(OSError):
        return Path(f"/sys/devices/system/cpu/cpu{processor}/{name}").read_text().strip()
    return ""
