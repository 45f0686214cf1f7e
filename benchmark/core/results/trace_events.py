"""Timelines in the Trace Event Format, the JSON that Perfetto and chrome://tracing open."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchmark.core.results.timeline import Curve, Timeline

Event = dict[str, object]

NO_TIMELINE = (
    "No timeline is stored there. A run has one once its test has ended, "
    "but sides that took turns and an imported log have none."
)
# Perfetto takes a thread's number for the same thread in any process.
_THREADS_PER_PROCESS = 10_000


class Traced(NamedTuple):
    title: str
    timeline: Timeline


def launch_title(test: str, device: str, side: str) -> str:
    return f"{test} on {device} {side}".strip()


def trace_file(launches: Iterable[Traced]) -> Iterator[str]:
    """The file's text, in pieces. Each launch is a process, and all begin at zero."""
    yield '{"displayTimeUnit": "ms", "traceEvents": ['
    separator = "\n"
    for number, launch in enumerate(launches, start=1):
        events = _events(launch, number * _THREADS_PER_PROCESS)
        yield separator + ",\n".join(json.dumps(event) for event in events)
        separator = ",\n"
    yield "\n]}\n"


def _events(launch: Traced, pid: int) -> Iterator[Event]:
    timeline = launch.timeline
    yield {"ph": "M", "pid": pid, "name": "process_name", "args": {"name": launch.title}}
    for row, (lane, spans) in enumerate(timeline.lanes().items(), start=1):
        thread: Event = {"pid": pid, "tid": pid + row}
        yield thread | {"ph": "M", "name": "thread_name", "args": {"name": lane}}
        for span in spans:
            yield thread | {"ph": "X", "name": span.name, "ts": span.start, "dur": span.length}
    for curve in timeline.curves:
        yield from _counter(curve, pid)
    if timeline.throttled_at is not None:
        yield {"ph": "i", "s": "p", "pid": pid, "name": "Throttled", "ts": timeline.throttled_at}


def _counter(curve: Curve, pid: int) -> Iterator[Event]:
    """Perfetto names its track for the event and the argument's key together."""
    key = f"({curve.unit})" if curve.unit else "value"
    for time, value in zip(curve.times, curve.values, strict=True):
        yield {"ph": "C", "pid": pid, "name": curve.title, "ts": time, "args": {key: value}}
