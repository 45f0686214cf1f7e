"""Works out which of the events that a test names a device can count."""

from dataclasses import dataclass, field
from hashlib import sha256

from lab_agent.launch.context import JobContext

_DEFAULT = ("cpu-cycles", "instructions", "task-clock", "page-faults", "context-switches")
# The events for accesses and for misses, under the names that different tools, versions and
# processors give them.
MISS_RATES: dict[str, list[tuple[str, str]]] = {
    "l1": [
        ("raw-l1d-cache", "raw-l1d-cache-refill"),
        ("raw-l1-dcache", "raw-l1-dcache-refill"),
        ("L1-dcache-loads", "L1-dcache-load-misses"),
    ],
    "l2": [
        ("raw-l2d-cache", "raw-l2d-cache-refill"),
        ("raw-l2-dcache", "raw-l2-dcache-refill"),
        ("l2d_cache", "l2d_cache_refill"),
        ("l2_rqsts.references", "l2_rqsts.miss"),
    ],
    "tlb": [
        ("raw-l1d-tlb", "raw-l1d-tlb-refill"),
        ("raw-l1-dtlb", "raw-l1-dtlb-refill"),
        ("dTLB-loads", "dTLB-load-misses"),
    ],
    "l2-tlb": [
        ("raw-l2d-tlb", "raw-l2d-tlb-refill"),
        ("raw-l2-dtlb", "raw-l2-dtlb-refill"),
        ("l2d_tlb", "l2d_tlb_refill"),
    ],
    "cache": [("cache-references", "cache-misses")],
    "branch": [("branch-instructions", "branch-misses")],
}


@dataclass
class Events:
    """What is counted in a launch.

    `groups` are as the tool takes them. `rates` gives each miss rate's events: accesses and misses.
    """

    groups: list[list[str]] = field(default_factory=list)
    rates: dict[str, tuple[str, str]] = field(default_factory=dict)
    unsupported: list[str] = field(default_factory=list)


def choose_events(context: JobContext, tool: str, asked: list[list[str]]) -> Events:
    """Each event is tried out first, since both tools refuse a group that lacks one."""
    events = Events()
    distinct_groups = dict.fromkeys(tuple(group) for group in asked)
    for group in distinct_groups:
        names = []
        for name in group:
            if name == "default":
                for event in _DEFAULT:
                    _add(events, context, tool, [event])
            elif name in MISS_RATES:
                _add_rate(events, context, tool, name)
            else:
                names.append(name)
        _add(events, context, tool, names)
    return events


def _add(events: Events, context: JobContext, tool: str, names: list[str]) -> None:
    group = []
    for name in dict.fromkeys(names):
        usable = _usable(context, tool, name)
        if usable:
            group.append(usable)
        elif name not in events.unsupported:
            events.unsupported.append(name)
    if tool == "simpleperf" and len(group) > 1 and not _counts(context, tool, ",".join(group)):
        events.unsupported.append(f"{' + '.join(group)} as one group")
    elif group and group not in events.groups:
        events.groups.append(group)


def _add_rate(events: Events, context: JobContext, tool: str, name: str) -> None:
    for accesses, misses in MISS_RATES[name]:
        first = _usable(context, tool, accesses)
        if not first:
            continue
        second = _usable(context, tool, misses)
        if second:
            # Where an event is counted twice the first count is read, and a rate needs the two of
            # one group.
            events.groups.insert(0, [first, second])
            events.rates[name] = first, second
            return
    events.unsupported.append(f"{name} miss rate")


def _usable(context: JobContext, tool: str, event: str) -> str:
    """The name under which the device counts an event, or nothing."""
    if _counts(context, tool, event):
        return event
    # Some phones let only user space be counted. perf falls back on that by itself.
    if tool == "simpleperf" and ":" not in event and _counts(context, tool, f"{event}:u"):
        return f"{event}:u"
    return ""


def _counts(context: JobContext, tool: str, events: str) -> bool:
    """The answer is kept for the rest of the job."""
    answer = context.scratch / f"events-{sha256(events.encode()).hexdigest()}"
    if not answer.exists():
        # With the flags that the launch will use, so that a simpleperf that lacks one fails here.
        options = "-o /dev/null --group" if tool == "simpleperf" else "-e"
        script = f"{tool} stat {options} {events} true 2>&1 && echo counted"
        answer.write_text(context.device.query_as_job(script, context.deadline()))
    printed = answer.read_text()
    return printed.split()[-1:] == ["counted"] and "<not supported>" not in printed
