"""Reads ONNX Runtime's profile a line at a time, since the whole may be many times the
model's size.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_SUFFIX = "_kernel_time"
_WITH_SUBGRAPHS = ("If", "Loop", "Scan", "BeamSearch", "GreedySearch", "Sampling")


class Event(NamedTuple):
    """One run of one operator. Times are in microseconds."""

    name: str
    op_type: str
    provider: str
    start: int
    duration: int


def outermost_events(path: Path) -> Iterator[Event]:
    """Of the main graph. The time of a Loop or an If holds that of the operators within it."""
    run: list[Event] = []
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            if '"model_run"' in line:
                yield from run
                run = []
            if _SUFFIX not in line or not (event := _event(line)):
                continue
            # An event is written when it ends, so an enclosing one comes after those within it.
            while event.op_type in _WITH_SUBGRAPHS and run and run[-1].start >= event.start:
                run.pop()
            run.append(event)
    yield from run


def _event(line: str) -> Event | None:
    written = json.loads(line.rstrip(",\n"))
    if written["cat"] != "Node" or not written["name"].endswith(_SUFFIX):
        return None
    name, details = written["name"].removesuffix(_SUFFIX), written["args"]
    return Event(name, details["op_name"], details["provider"], written["ts"], written["dur"])
