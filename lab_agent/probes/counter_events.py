"""Works out which of the events that a test names a device can count."""

from dataclasses import dataclass, field
from hashlib import sha256

from lab_agent.launch.context import JobContext

_DEFAULT = ("cpu-cycles", "instructions", "task-clock", "page-faults", "context-switches")
# The events for accesses and for misses, under the names that different tools, versions and processors give them.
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
    """`groups` are as the tool takes them. `rates` gives the events for accesses and misses of each miss rate."""

    groups: list[list[str]] = field(default_factory=list)
    rates: dict[str, tuple[str, str]] = field(default_factory=dict)
    unsupported: list[str] = field(default_factory=list)


def choose_events(context: JobContext, tool: str, asked: list[list[str]]) -> Events:
    """Both tools refuse to start the program if one event of a group is lacking, so each is tried out first."""
    events = Events()
    for group in dict.fromkeys(map(tuple, asked)):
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
    usable = {name: _usable(context, tool, name) for name in names}
    events.unsupported += [
        name for name in usable if not usable[name] and name not in events.unsupported
    ]
    group = list(filter(None, usable.values()))
    if tool == "simpleperf" and group[1:] and not _counts(context, tool, ",".join(group)):
        events.unsupported.append(f"{' + '.join(group)} as one group")
    elif group and group not in events.groups:
        events.groups.append(group)


def _add_rate(events: Events, context: JobContext, tool: str, name: str) -> None:
    for accesses, misses in MISS_RATES[name]:
        if (first := _usable(context, tool, accesses)) and (
            second := _usable(context, tool, misses)
        ):
            # Where an event is counted twice the first count is read, and a rate needs the two of one group.
            events.groups.insert(0, [first, second])
            events.rates[name] = first, second
            return
    events.unsupported.append(f"{name} miss rate")


def _usable(context: JobContext, tool: str, event: str) -> str:
    """The name under which the device counts an event, or nothing."""
    # Some phones let only user space be counted. perf falls back on that by itself.
    names = [event, f"{event}:u"] if tool == "simpleperf" and ":" not in event else [event]
    return next((name for name in names if _counts(context, tool, name)), "")


def _counts(context: JobContext, tool: str, events: str) -> bool:
    """The answer is kept for the rest of the job."""
    answer = context.scratch / f"events-{sha256(events.encode()).hexdigest()}"
    if not answer.exists():
        # With the flags that the launch will use, so that a simpleperf that lacks one fails here.
        options = "-o /dev/null --group" if tool == "simpleperf" else "-e"
        script = f"{tool} stat {options} {events} true 2>&1 && echo counted"
        answer.write_text(context.device.query(script, context.deadline()))
    printed = answer.read_text()
    return printed.split()[-1:] == ["counted"] and "<not supported>" not in printed
