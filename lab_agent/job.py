"""Holds a device for one job, and leaves it as it was found."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from benchmark.core.errors import AilabError
from benchmark.core.outcome import Outcome
from benchmark.core.plan import Plan
from benchmark.core.status import Status
from lab_agent.bench import CALL_SECONDS, Bench, Recorder
from lab_agent.cache import FileCache
from lab_agent.deadline import Deadline, Stopped
from lab_agent.devices.base import Device
from lab_agent.devices.host import HostDevice, device_root
from lab_agent.diagnosis import lab_fault
from lab_agent.executor import execute
from lab_agent.lock import holding
from lab_agent.probes import restore_device
from lab_agent.scratch import remove_tree


def run_job(
    plan: Plan,
    device: Device,
    home: Path,
    cache: FileCache,
    recorder: Recorder,
    stop: threading.Event,
    *,
    host_commands: bool,
    commit: str = "",
    on_start: Callable[[], None] = lambda: None,
) -> Outcome:
    bench = Bench(device, cache, recorder, _scratch(home, device), stop, host_commands, commit)
    try:
        with holding(home, device, stop, bench.say):
            # Scratch that is still there was left by a run that crashed.
            if bench.scratch.exists():
                clear_leftovers(device, home)
            bench.scratch.mkdir(parents=True)
            try:
                on_start()
                return execute(plan, bench)
            finally:
                _clear_host(device, home)
                with suppress(OSError):
                    cache.evict()
    except Stopped as stopped:
        return Outcome(status=Status.KILLED, error=str(stopped))
    except (AilabError, OSError) as fault:
        return Outcome(status=Status.FAILED, error=lab_fault(device.info.hash, fault))


def clear_leftovers(device: Device, home: Path) -> None:
    """End the processes, remove the folders and undo the settings of a crashed run. The caller holds the lock."""
    deadline = Deadline(CALL_SECONDS)
    device.clear(deadline)
    restore_device(device, deadline)
    _clear_host(device, home)


def _clear_host(device: Device, home: Path) -> None:
    scratch = _scratch(home, device)
    for root in filter(Path.is_dir, scratch.glob("*")):
        HostDevice(device.info, root).clear(Deadline(CALL_SECONDS))
    remove_tree(scratch)


def _scratch(home: Path, device: Device) -> Path:
    return device_root(home, device.info.hash).with_suffix(".scratch")
