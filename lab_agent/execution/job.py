"""Holds a device for one job, and leaves it as it was found. Agents and local runs start here."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from benchmark.core.errors import AilabError
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.plan import Plan
from benchmark.core.jobs.progress import ProgressKind
from benchmark.core.results.result import MaybeSide
from benchmark.core.status import Status
from lab_agent.deadline import Deadline, Stopped
from lab_agent.devices.base import Device
from lab_agent.devices.host.confinement.sandbox import Confinement, Sandbox
from lab_agent.devices.host.device import HostDevice, device_root
from lab_agent.devices.host.folders import remove_tree
from lab_agent.devices.lock import device_lock
from lab_agent.execution.cells import run_cells
from lab_agent.launch.context import CALL_SECONDS, JobContext, JobSink
from lab_agent.launch.diagnosis import lab_fault
from lab_agent.launch.file_cache import FileCache
from lab_agent.launch.setup import host_root
from lab_agent.probes import restore_device
from lab_agent.runtimes.library import RUNTIMES_FOLDER


def run_job(
    plan: Plan,
    device: Device,
    home: Path,
    cache: FileCache,
    sink: JobSink,
    stop: threading.Event,
    *,
    host_commands: bool,
    confinement: Confinement | None = None,
    commit: str = "",
    on_start: Callable[[], None] = lambda: None,
) -> Outcome:
    context = JobContext(
        device=device,
        cache=cache,
        sink=sink,
        scratch=_scratch(home, device),
        stop=stop,
        host_commands=host_commands,
        commit=commit,
        sandbox=_sandbox(confinement, home, device) if confinement else None,
    )
    try:
        with device_lock(home, device, stop, partial(context.announce, ProgressKind.WAITING)):
            # Scratch that is still there was left by a run that crashed.
            if context.scratch.exists():
                clear_leftovers(device, home)
            context.scratch.mkdir(parents=True)
            try:
                on_start()
                _set_sandbox(device, context.sandbox)
                return run_cells(plan, context)
            finally:
                _set_sandbox(device, None)
                _clear_host(device, home)
                with suppress(OSError):
                    cache.evict()
    except Stopped as stopped:
        return Outcome(status=Status.KILLED, error=str(stopped))
    except (AilabError, OSError) as fault:
        return Outcome(status=Status.FAILED, error=lab_fault(device.info.hash, fault))


def clear_leftovers(device: Device, home: Path) -> None:
    """End the processes, remove the folders and undo the settings of a crashed run.

    The caller holds the device's lock.
    """
    deadline = Deadline(CALL_SECONDS)
    device.clear(deadline)
    restore_device(device, deadline)
    _clear_host(device, home)


def _sandbox(confinement: Confinement, home: Path, device: Device) -> Sandbox:
    scratch = _scratch(home, device)
    sides: list[MaybeSide] = ["", "control", "treatment"]
    machines: list[Device] = [HostDevice(device.info, host_root(scratch, side)) for side in sides]
    if device.runs_on_host:
        machines.append(device)
    folders = [Path(machine.folder) for machine in machines]
    return Sandbox(confinement, scratch, folders, readable=[home / RUNTIMES_FOLDER])


def _set_sandbox(device: Device, sandbox: Sandbox | None) -> None:
    if isinstance(device, HostDevice):
        device.sandbox = sandbox


def _clear_host(device: Device, home: Path) -> None:
    scratch = _scratch(home, device)
    # Each side's preprocess and postprocess ran in a folder here, and may have left processes.
    for root in scratch.glob("*/"):
        HostDevice(device.info, root).clear(Deadline(CALL_SECONDS))
    remove_tree(scratch)


def _scratch(home: Path, device: Device) -> Path:
    return device_root(home, device.info.hash).with_suffix(".scratch")
