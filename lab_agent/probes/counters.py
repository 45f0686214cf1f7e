"""Counts hardware and kernel events of a launch's last command, by `simpleperf stat` or `perf stat`."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from benchmark.core.results.measurement import Measurement
from benchmark.parsers.findings import snake_case
from lab_agent.launch.commands import read_output
from lab_agent.launch.state import Launch, Task
from lab_agent.probes.counter_events import Events, choose_events
from lab_agent.probes.sysfs import is_android
from lab_agent.probes.wrapping import out_of_reach

# simpleperf ends with 0 whatever the program did, and so does perf after a crash. The status goes round by a file.
_GIVE_STATUS = 'rm -f "$0"; "$@" && exit "$(cat "$0")"'
_KEEP_STATUS = '"$@"; echo $? > "$0"'
# A row's event, and the share of the time for which it was counted: in perf's CSV, or in simpleperf's text.
_EVENT = re.compile(r"[^;]*;[^;]*;([^;]+);| *\d\S* +(\S+)")
_SHARE = re.compile(r";\d+;(\d+)[.,]\d+;|\((\d+)%\)$")
# simpleperf prints 0 for a hardware event that got no counter, or that the core lacks. The kernel's can truly be 0.
_ZERO = re.compile(r" *0 ")
_KERNEL_EVENT = re.compile(r"-faults|-clock|context-switches|cpu-migrations|:\w{3}")
# These happen in the kernel, so a count of user space is always 0.
_NEVER_IN_USER_SPACE = ("context-switches:u", "cs:u", "cpu-migrations:u", "migrations:u")


@contextmanager
def count_events(launch: Launch) -> Iterator[None]:
    asked, context = launch.cell.test.counter_groups, launch.context
    if not asked or launch.task != Task.MEASURE:
        yield
        return
    tool = "simpleperf" if is_android(context.device) else "perf"
    reason = out_of_reach(launch)
    if not reason and not context.device.query(f"command -v {tool}", context.deadline()).strip():
        reason = f"the device has no `{tool}`"
    events = Events() if reason else choose_events(context, tool, asked)
    notes = [f"No counters stored: {reason}."] if reason else []
    if events.unsupported:
        notes.append(
            f"Not supported or not permitted on this device: {', '.join(events.unsupported)}."
        )
    report, status = (f"{launch.folder}/.counters{suffix}" for suffix in ("", "-status"))
    if events.groups:
        stat = [tool, "stat", *_options(tool, events.groups), "-o", report]
        launch.commands[-1].wrapper += [
            "sh",
            "-c",
            _GIVE_STATUS,
            status,
            *stat,
            "sh",
            "-c",
            _KEEP_STATUS,
            status,
        ]
        launch.conditions["counted_by"] = tool
    yield
    if events.groups:
        notes += _record(
            launch,
            tool,
            events,
            context.device.query(f"cat {shlex.quote(report)}", context.deadline()),
        )
    if notes:
        launch.conditions["counters_note"] = " ".join(notes)


def _options(tool: str, groups: list[list[str]]) -> list[str]:
    if tool == "perf":
        # A comma is the decimal mark of some locales.
        return [
            "-x",
            ";",
            "-e",
            ",".join(f"{{{','.join(group)}}}" if group[1:] else group[0] for group in groups),
        ]
    return [
        word for group in groups for word in ("--group" if group[1:] else "-e", ",".join(group))
    ]


def _record(launch: Launch, tool: str, events: Events, report: str) -> list[str]:
    """Store the counts and the miss rates, and give what a reader must know of them."""
    # By event: the first count of one that stands in two groups is read.
    rows: dict[str, str] = {}
    notes = []
    # Newer versions of simpleperf print no shares, and warn instead.
    multiplexed = tool == "simpleperf" and "trigger hardware counter" in launch.output
    for row in report.splitlines():
        event = found[1] or found[2] if (found := _EVENT.match(row)) else row
        share = int(found[1] or found[2]) if (found := _SHARE.search(row)) else 100
        if row.startswith("<not") or (tool == "simpleperf" and share == 0):
            notes.append(f"{event} was never counted: ask for fewer events.")
        elif event in _NEVER_IN_USER_SPACE:
            notes.append(
                f"No {event.removesuffix(':u')} stored: only user space was counted, where there are none."
            )
        elif tool == "simpleperf" and _ZERO.match(row) and not _KERNEL_EVENT.search(event):
            notes.append(
                f"{event} read 0 and is not stored: the core may lack it, or had no counter free."
            )
        else:
            rows.setdefault(event, row)
            multiplexed |= share < 100
    parsed = read_output(
        launch.context, "\n".join(rows.values()), "perf-stat" if tool == "perf" else tool
    )
    if not parsed:
        return notes or [f"No counters stored: {tool} wrote no report."]
    counts = {}
    for result in parsed.measurements:
        if result.metric != "total_time" and (count := result.statistics().mean) is not None:
            counts[result.metric] = count
            launch.measurements.append(
                Measurement(metric=result.metric, unit=result.unit, values=[count])
            )
    for name, pair in events.rates.items():
        accesses, misses = (
            counts.get(snake_case(event), counts.get(snake_case(f"{event}:u"))) for event in pair
        )
        if accesses and misses is not None:
            rate = 100 * misses / accesses
            launch.measurements.append(
                Measurement(metric=f"{snake_case(name)}_miss_rate", unit="%", values=[rate])
            )
        else:
            notes.append(f"No {name} miss rate stored: {pair[0]} has no count.")
    launch.conditions["counters_multiplexed"] = multiplexed
    if multiplexed:
        counted = "scaled-up estimates" if tool == "perf" else "lower than the true ones"
        notes.append(f"The counters were multiplexed, so counts are {counted}.")
    return notes
