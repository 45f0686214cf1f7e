"""Reads operators' times from an ETDump, the profile that ExecuTorch writes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from flatbuffers.number_types import Int32Flags, Uint64Flags
from flatbuffers.table import Table

from benchmark.core.errors import UserError
from lab_agent.frameworks.model_files import flatbuffer

# The positions of fields in the tables of ExecuTorch's etdump_schema_flatcc.fbs.
_DUMP_RUNS = 1
_RUN_NAME, _RUN_EVENTS = 0, 3
_EVENT_PROFILE = 0
_NAME, _INSTRUCTION, _DELEGATE_NAME, _START, _END = 0, 2, 4, 6, 7
_KERNEL = "native_call_"
_DELEGATE_CALL = "DELEGATE_CALL"


@dataclass
class Operator:
    """`times` has the microseconds of each run, warm-ups included."""

    name: str
    op_type: str
    delegated: bool
    times: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class _Event:
    instruction: int
    name: str
    delegated: bool
    nanoseconds: int


def read_operators(dump: bytes) -> list[Operator]:
    """In the order that they ran. They have no names, so each is numbered within its type."""
    try:
        runs = list(_runs(dump))
    except flatbuffer.DAMAGED:
        raise UserError("ExecuTorch's profile is cut off or damaged.") from None

    operators: dict[tuple[int, str], Operator] = {}
    counts: Counter[str] = Counter()
    for number, events in enumerate(runs):
        for event in events:
            key = (event.instruction, event.name)
            if key not in operators:
                operators[key] = _new_operator(event, counts, len(runs))
            # An operator in a loop runs several times in one run of the model.
            operators[key].times[number] += event.nanoseconds / 1000
    return list(operators.values())


def _new_operator(event: _Event, counts: Counter[str], runs: int) -> Operator:
    """Kernels are named like "add.out", and XNNPACK's like "Convolution (NHWC, F32) IGEMM #2"."""
    kernel = event.name.partition(" #")[0]
    counts[kernel] += 1
    separator = " (" if event.delegated else "."
    op_type = kernel.partition(separator)[0]
    return Operator(f"{kernel} #{counts[kernel]}", op_type, event.delegated, [0.0] * runs)


def _runs(dump: bytes) -> Iterator[list[_Event]]:
    # The first four bytes give the size of the rest.
    if dump[8:12] != b"ED00":
        raise IndexError
    for run in flatbuffer.children(flatbuffer.root(dump, 4), _DUMP_RUNS):
        # Another block holds the loading of the program.
        if flatbuffer.text(run, _RUN_NAME) == "Execute":
            yield _operator_events(run)


def _operator_events(run: Table) -> list[_Event]:
    events = []
    # A delegate reports its own operators, if it can, before the event of the whole call.
    within_call: list[_Event] = []
    for holder in flatbuffer.children(run, _RUN_EVENTS):
        profile = flatbuffer.child(holder, _EVENT_PROFILE)
        if not profile:
            continue
        name = flatbuffer.text(profile, _NAME)
        if name.startswith(_KERNEL):
            events.append(_event(profile, name.removeprefix(_KERNEL), delegated=False))
        elif name == _DELEGATE_CALL:
            events += _parts_or_whole(within_call, _event(profile, name, delegated=True))
            within_call = []
        elif not name:
            within_call.append(
                _event(profile, flatbuffer.text(profile, _DELEGATE_NAME), delegated=True)
            )
    return events


def _parts_or_whole(parts: list[_Event], call: _Event) -> list[_Event]:
    """Some delegates report nameless or nested events, or count cycles. Then the call is taken."""
    total = sum(part.nanoseconds for part in parts)
    if parts and total <= call.nanoseconds and all(part.name for part in parts):
        return parts
    return [call]


def _event(profile: Table, name: str, delegated: bool) -> _Event:
    instruction = flatbuffer.number(profile, _INSTRUCTION, Int32Flags, default=-1)
    start = flatbuffer.number(profile, _START, Uint64Flags)
    end = flatbuffer.number(profile, _END, Uint64Flags)
    return _Event(instruction, name, delegated, end - start)
