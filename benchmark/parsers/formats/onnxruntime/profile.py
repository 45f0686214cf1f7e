"""The JSON that ONNX Runtime writes when a session has profiling on. Its times are in us."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from sys import intern

from pydantic import AliasPath, Field

from benchmark.core.fields import Message, Number
from benchmark.parsers.findings import WHOLE, Case, Findings, Format, Part, pairs
from benchmark.parsers.log import Log
from benchmark.parsers.readers.json_objects import objects, validated

_SUFFIX = "_kernel_time"
_LOADING = ("model_loading", "session_initialization")
_WITH_SUBGRAPHS = {"Loop", "If", "Scan", "SequenceMap"}
_WITH_SUBGRAPHS |= {"BeamSearch", "GreedySearch", "Sampling", "WhisperBeamSearch"}
# A node of these providers ends when its work is queued, not when it is done.
_QUEUEING = ("CUDA", "ROCM", "Dml", "WebGpu", "Js")


class _Event(Message):
    cat: str
    name: str
    ts: Number
    dur: Number
    tid: int = 0
    op_type: str = Field("", validation_alias=AliasPath("args", "op_name"))
    provider: str = Field("", validation_alias=AliasPath("args", "provider"))
    parent: str = Field("", validation_alias=AliasPath("args", "parent_name"))


@dataclass(slots=True)
class _Call:
    part: Part
    start: float
    us: float
    only_queued: bool


class _Session:
    """Events come in the order of their ends, so those within a node or a run come before it."""

    def __init__(self) -> None:
        self.load_time = 0.0
        self.runs: list[float] = []
        self.providers: set[str] = set()
        self._end = 0.0
        self._calls: defaultdict[int, list[_Call]] = defaultdict(list)
        self._latest: dict[str, _Call] = {}

    def take(self, event: _Event) -> None:
        if event.cat == "Node" and event.name.endswith(_SUFFIX):
            self._take_node(event)
        elif event.cat == "Kernel" and (call := self._latest.get(event.parent)):
            # The GPU's own times follow their node, where the build can trace them.
            if call.only_queued:
                call.us = 0
                call.only_queued = False
            call.us += event.dur
        elif event.name == "model_run":
            self.runs.append(event.dur)
            self._end = max(self._end, event.ts + event.dur)
        elif event.name.startswith(_LOADING):
            self.load_time += event.dur

    def _take_node(self, event: _Event) -> None:
        calls = self._calls[event.tid]
        if event.op_type in _WITH_SUBGRAPHS:
            # Its time covers the nodes of its body, which would count twice.
            while calls and calls[-1].start >= event.ts:
                calls.pop()
        part = Part("operator", intern(event.name.removesuffix(_SUFFIX)), intern(event.op_type))
        call = _Call(part, event.ts, event.dur, event.provider.startswith(_QUEUEING))
        calls.append(call)
        if call.only_queued:
            self._latest[event.name] = call
        self.providers.add(event.provider)

    def report(self, found: Findings, number: int | None) -> None:
        providers = ",".join(sorted(self.providers - {""}))
        case = Case(params=pairs({"profile": number}), settings=pairs({"provider": providers}))
        calls = sorted(chain(*self._calls.values()), key=lambda call: call.start)
        if self.runs:
            found.samples("latency", "us", self.runs, case, WHOLE)
            # The profiler stops recording at its limit of events, which may be within a run.
            calls = [call for call in calls if call.start <= self._end]
        elif self.load_time:
            found.cut_short()
            return
        if self.load_time:
            found.value("load_time", "us", self.load_time, case)
        traced = {call.part for call in calls if not call.only_queued}
        for call in calls:
            if call.part not in traced:
                found.samples("launch_time", "us", [call.us], case, call.part)
            elif not call.only_queued:
                found.samples("latency", "us", [call.us], case, call.part)


def read(log: Log, found: Findings) -> None:
    found.conditions["framework"] = "onnxruntime"
    session = _Session()
    number = 1
    records = (record for record in objects(log, found) if "cat" in record and "dur" in record)
    for event in validated(_Event, records, found):
        if session.runs and event.name.startswith(_LOADING):
            session.report(found, number)
            session = _Session()
            number += 1
        session.take(event)
    session.report(found, number if number > 1 else None)


_MARKS = ('"model_run"', '"session_initialization"', '_kernel_time"')
FORMAT = Format("onnxruntime-profile", _MARKS, read)
