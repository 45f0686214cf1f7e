"""Records Android's own Perfetto trace around a launch, and keeps it as an artifact."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from benchmark.core.errors import AilabError
from benchmark.core.results.timeline import SYSTEM_TRACE
from lab_agent.deadline import Deadline
from lab_agent.frameworks.runner import Task
from lab_agent.launch.context import TRANSFER_SECONDS
from lab_agent.launch.launch import Launch
from lab_agent.probes.sysfs import is_android

# SELinux lets the tracing service write only to this folder.
_TRACE = "/data/misc/perfetto-traces/ailab.perfetto-trace"
_MOST_BYTES = 500 * 10**6
# The tool itself waits half a minute for its sources.
_START_SECONDS = 60
_STOP_SECONDS = 60

_CONFIG = """
buffers { size_kb: 65536 fill_policy: RING_BUFFER }
data_sources { config { name: "linux.ftrace" ftrace_config {
  ftrace_events: "sched/sched_switch"
  ftrace_events: "sched/sched_waking"
  ftrace_events: "sched/sched_process_free"
  ftrace_events: "task/task_newtask"
  ftrace_events: "task/task_rename"
  ftrace_events: "power/cpu_frequency"
  ftrace_events: "power/cpu_idle"
  ftrace_events: "power/gpu_frequency"
  ftrace_events: "thermal/thermal_temperature"
  ftrace_events: "thermal/cdev_update"
  atrace_categories: "nnapi"
  atrace_apps: "*"
} } }
data_sources { config { name: "linux.process_stats" process_stats_config {
  scan_all_processes_on_start: true
  proc_stats_poll_ms: 1000
} } }
data_sources { config { name: "android.power" android_power_config {
  battery_poll_ms: 1000
  battery_counters: BATTERY_COUNTER_CHARGE
  battery_counters: BATTERY_COUNTER_CURRENT
  collect_power_rails: true
} } }
write_into_file: true
file_write_period_ms: 2500
flush_period_ms: 30000
"""

# Before Android 12 the tool may read its config only from a pipe. It prints the number of the
# process that it leaves behind. An old one cannot wait for its sources, nor say that it failed.
_START = """
command -v perfetto >/dev/null || {{ echo 'the phone has no perfetto'; exit; }}
rm -f {trace}
mode=--background
perfetto --help 2>&1 | grep -q -e --background-wait && mode=--background-wait
said=$(echo {config} | perfetto $mode --txt -c - -o {trace} 2>&1)
echo "$said"
[ $mode = --background-wait ] || sleep 1
pid=$(echo "$said" | grep -E '^[0-9]+$')
[ -n "$pid" ] && grep -qs perfetto /proc/$pid/cmdline && echo "Recording: $pid"
"""
# It writes the rest of the trace when it is told to end.
_STOP = """
grep -qs perfetto /proc/{pid}/cmdline && kill -TERM {pid}
while grep -qs perfetto /proc/{pid}/cmdline; do sleep 0.1; done
"""


@contextmanager
def record_system_trace(launch: Launch) -> Iterator[None]:
    if not launch.cell.test.wants_system_trace or launch.task != Task.MEASURE:
        yield
        return
    pid = _start(launch)
    if not pid:
        yield
        return
    device = launch.context.device
    try:
        yield
        device.query(_STOP.format(pid=pid), launch.context.deadline(_STOP_SECONDS))
        _keep(launch)
    finally:
        # This deadline is its own, so that a cancel does not leave the phone tracing.
        with suppress(AilabError):
            device.query(f"{_STOP.format(pid=pid)}rm -f {_TRACE}", Deadline(_STOP_SECONDS))


def _start(launch: Launch) -> str | None:
    """Gives the recording's process."""
    device = launch.context.device
    if not is_android(device):
        _note_fault(launch, "it is recorded only on Android")
        return None
    # It ends by itself if the agent dies.
    longest = launch.cell.timeout * len(launch.commands)
    milliseconds = min(round(longest * 1000), 2**32 - 1)
    config = f"{_CONFIG}duration_ms: {milliseconds}\nmax_file_size_bytes: {_MOST_BYTES}\n"
    script = _START.format(trace=_TRACE, config=shlex.quote(config))
    said = device.query(script, launch.context.deadline(_START_SECONDS))

    recording = re.search(r"^Recording: (\d+)$", said, re.MULTILINE)
    if recording:
        return recording[1]
    complaints = [line for line in said.splitlines() if line.strip() and not line.isdecimal()]
    cause = complaints[-1].strip().rstrip(".")[:300] if complaints else "perfetto ended at once"
    cure = "It needs Android 11, or 10 with `adb shell setprop persist.traced.enable 1`"
    _note_fault(launch, f"{cause}. {cure}")
    return None


def _keep(launch: Launch) -> None:
    """Only files in the launch's folder can be pulled."""
    context = launch.context
    setup = launch.setup
    copy = shlex.quote(f"{launch.folder}/{SYSTEM_TRACE}")
    context.device.query(f"cat {_TRACE} > {copy}", context.deadline(TRANSFER_SECONDS))
    path = setup.workspace.pull(SYSTEM_TRACE)
    size = path.stat().st_size if path else 0
    if not (path and size):
        _note_fault(launch, "perfetto wrote nothing")
        return
    setup.batch.artifacts[SYSTEM_TRACE] = path
    note = "Measured while a system trace was recorded, which takes some of the phone's time."
    if size > 0.99 * _MOST_BYTES:
        note += f" The trace ends early, at its limit of {_MOST_BYTES // 10**6} MB."
    launch.conditions["perfetto_note"] = note


def _note_fault(launch: Launch, fault: str) -> None:
    launch.conditions["perfetto_note"] = f"No system trace stored: {fault}."
