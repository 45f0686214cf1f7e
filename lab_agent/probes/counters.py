"""Counts hardware and kernel events of a launch's last command, by simpleperf or perf."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from benchmark.core.results.measurement import Measurement
from benchmark.parsers.findings import snake_case
from lab_agent.frameworks.runner import Task
from lab_agent.launch.launch import Launch
from lab_agent.launch.parse import read_output
from lab_agent.probes.counter_events import Events, choose_events
from lab_agent.probes.sysfs import is_android
from lab_agent.probes.wrapping import why_not_wrappable

# simpleperf ends with 0 whatever the program did, and so does perf after a crash.
# The status goes round by a file.
_GIVE_STATUS = 'rm -f "$0"; "$@" && exit "$(cat "$0")"'
_KEEP_STATUS = '"$@"; echo $? > "$0"'
# A row's event, and the share of the time for which it was counted: in perf's CSV, or in
# simpleperf's text.
_EVENT = re.compile(r"[^;]*;[^;]*;([^;]+);| *\d\S* +(\S+)")
_SHARE = re.compile(r";\d+;(\d+)[.,]\d+;|\((\d+)%\)$")
# simpleperf prints 0 for a hardware event that got no counter, or that the core lacks.
# The kernel's can truly be 0.
_ZERO = re.compile(r" *0 ")
_KERNEL_EVENT = re.compile(r"-faults|-clock|context-switches|cpu-migrations|:\w{3}")
# These happen in the kernel, so a count of user space is always 0.
_NEVER_IN_USER_SPACE = ("context-switches:u", "cs:u", "cpu-migrations:u", "migrations:u")


@contextmanager
def count_events(launch: Launch) -> Iterator[None]:
    asked = launch.cell.test.counter_groups
    if not asked or launch.task != Task.MEASURE:
        yield
        return
    context = launch.context
    tool = "simpleperf" if is_android(context.device) else "perf"
    reason = _why_not_countable(launch, tool)
    if reason:
        yield
        launch.conditions["counters_note"] = f"No counters stored: {reason}."
        return
    events = choose_events(context, tool, asked)
    notes = []
    if events.unsupported:
        names = ", ".join(events.unsupported)
        notes.append(f"Not supported or not permitted on this device: {names}.")
    report_path = f"{launch.folder}/.counters"
    if events.groups:
        launch.commands[-1].wrapper += _wrapper(tool, events.groups, report_path)
        launch.conditions["counted_by"] = tool
    yield
    if events.groups:
        report = context.device.query_as_job(f"cat {shlex.quote(report_path)}", context.deadline())
        notes += _record(launch, tool, events, report)
    if notes:
        launch.conditions["counters_note"] = " ".join(notes)


def _why_not_countable(launch: Launch, tool: str) -> str | None:
    reason = why_not_wrappable(launch)
    if reason:
        return reason
    context = launch.context
    if not context.device.query(f"command -v {tool}", context.deadline()).strip():
        return f"the device has no `{tool}`"
    return None


def _wrapper(tool: str, groups: list[list[str]], report_path: str) -> list[str]:
    options = _perf_options(groups) if tool == "perf" else _simpleperf_options(groups)
    status_path = f"{report_path}-status"
    give_status = ["sh", "-c", _GIVE_STATUS, status_path]
    stat = [tool, "stat", *options, "-o", report_path]
    keep_status = ["sh", "-c", _KEEP_STATUS, status_path]
    return give_status + stat + keep_status


def _perf_options(groups: list[list[str]]) -> list[str]:
    selectors = []
    for group in groups:
        selector = ",".join(group)
        if len(group) > 1:
            selector = "{" + selector + "}"
        selectors.append(selector)
    # The fields are set apart by semicolons, since a comma is the decimal mark of some locales.
    return ["-x", ";", "-e", ",".join(selectors)]


def _simpleperf_options(groups: list[list[str]]) -> list[str]:
    options = []
    for group in groups:
        flag = "--group" if len(group) > 1 else "-e"
        options += [flag, ",".join(group)]
    return options


def _record(launch: Launch, tool: str, events: Events, report: str) -> list[str]:
    """Store the counts and the miss rates, and give what a reader must know of them."""
    rows, notes = _true_rows(tool, report)
    # The first count is read of an event that stands in two groups.
    by_event: dict[str, str] = {}
    for row in rows:
        by_event.setdefault(_event_of(row), row)
    parser = "perf-stat" if tool == "perf" else tool
    parsed = read_output(launch.context, "\n".join(by_event.values()), parser)
    if not parsed:
        return notes or [f"No counters stored: {tool} wrote no report."]
    counts = {}
    for result in parsed.measurements:
        count = result.statistics().mean
        if result.metric != "total_time" and count is not None:
            counts[result.metric] = count
            measurement = Measurement(metric=result.metric, unit=result.unit, values=[count])
            launch.measurements.append(measurement)
    notes += _record_miss_rates(launch, events, counts)

    # Newer versions of simpleperf print no shares, and warn instead.
    warned = tool == "simpleperf" and "trigger hardware counter" in launch.output
    multiplexed = warned or any(_share_of(row) < 100 for row in rows)
    launch.conditions["counters_multiplexed"] = multiplexed
    if multiplexed:
        counted = "scaled-up estimates" if tool == "perf" else "lower than the true ones"
        notes.append(f"The counters were multiplexed, so counts are {counted}.")
    return notes


def _true_rows(tool: str, report: str) -> tuple[list[str], list[str]]:
    """The rows whose counts can be believed, and a note for each of the others."""
    rows = []
    notes = []
    for row in report.splitlines():
        event = _event_of(row)
        if row.startswith("<not") or (tool == "simpleperf" and _share_of(row) == 0):
            notes.append(f"{event} was never counted: ask for fewer events.")
        elif event in _NEVER_IN_USER_SPACE:
            name = event.removesuffix(":u")
            notes.append(f"No {name} stored: only user space was counted, where there are none.")
        elif tool == "simpleperf" and _ZERO.match(row) and not _KERNEL_EVENT.search(event):
            notes.append(
                f"{event} read 0 and is not stored: the core may lack it, or had no counter free."
            )
        else:
            rows.append(row)
    return rows, notes


def _event_of(row: str) -> str:
    match = _EVENT.match(row)
    if not match:
        return row
    return match[1] or match[2]


def _share_of(row: str) -> int:
    match = _SHARE.search(row)
    if not match:
        return 100
    return int(match[1] or match[2])


def _record_miss_rates(launch: Launch, events: Events, counts: dict[str, float]) -> list[str]:
    notes = []
    for name, (access_event, miss_event) in events.rates.items():
        accesses = _count_of(access_event, counts)
        misses = _count_of(miss_event, counts)
        if accesses and misses is not None:
            metric = f"{snake_case(name)}_miss_rate"
            rate = 100 * misses / accesses
            launch.measurements.append(Measurement(metric=metric, unit="%", values=[rate]))
        else:
            notes.append(f"No {name} miss rate stored: {access_event} has no count.")
    return notes


def _count_of(event: str, counts: dict[str, float]) -> float | None:
    """perf adds `:u` by itself where it may count only user space."""
    in_user_space = counts.get(snake_case(f"{event}:u"))
    return counts.get(snake_case(event), in_user_space)
