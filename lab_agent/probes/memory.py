"""Peak memory of a launch's processes."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from benchmark.core.results.measurement import Measurement
from lab_agent.devices.android.apps import STARTS_APP
from lab_agent.launch.launch import Launch
from lab_agent.probes.app import command_text, has_native_program, measured_app
from lab_agent.probes.sysfs import is_android

_USES_SU = re.compile(r"(?:^|[;&|(])[ \t]*su\s", re.MULTILINE)


@contextmanager
def peak_memory(launch: Launch) -> Iterator[None]:
    yield
    # The native runner reads its own, whatever has started it.
    if launch.setup.runner and any(found.metric == "peak_memory" for found in launch.reported):
        return
    package = measured_app(launch)
    if package:
        _app_memory(launch, package)
    elif "counted_by" in launch.conditions:
        launch.conditions["memory_note"] = (
            "No peak memory stored: it would include that of the counting tool."
        )
    elif _is_started_by_a_service(launch):
        launch.conditions["memory_note"] = (
            "No peak memory stored: the program is no child of the command."
        )
    else:
        peak = max((ended.peak_memory or 0 for ended in launch.exits), default=0)
        if peak:
            _record(launch, peak)


def _record(launch: Launch, peak_bytes: int) -> None:
    launch.measurements.append(Measurement(metric="peak_memory", unit="B", values=[peak_bytes]))


def _is_started_by_a_service(launch: Launch) -> bool:
    """Android's am, and the su of a rooted phone, only ask a service to start the program."""
    if not is_android(launch.context.device):
        return False
    commands = command_text(launch)
    if _USES_SU.search(commands):
        return True
    return bool(STARTS_APP.search(commands)) and not has_native_program(launch)


def _app_memory(launch: Launch, package: str) -> None:
    """An app is no child of the commands, whose own memory is only a shell's."""
    script = f"cat /proc/$(pidof -s {shlex.quote(package)})/status"
    status = launch.context.device.query(script, launch.context.deadline())
    peak_kib = re.search(r"^VmHWM:\s*(\d+) kB", status, re.MULTILINE)
    if peak_kib:
        _record(launch, int(peak_kib[1]) * 1024)
    else:
        launch.conditions["memory_note"] = "No peak memory stored: the app had already ended."
