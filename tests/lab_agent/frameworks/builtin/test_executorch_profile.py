"""ETDumps that are written here. ExecuTorch's own are read in the tests of its runner."""

from contextlib import suppress

import flatbuffers
import pytest

from benchmark.core.errors import UserError
from lab_agent.frameworks.builtin.executorch_profile import read_operators


def table(builder, strings, others):
    """Both give fields by their positions. `others` has a prepend method and a value for each."""
    offsets = {position: builder.CreateString(text) for position, text in strings.items()}
    builder.StartObject(8)
    for position, offset in offsets.items():
        builder.PrependUOffsetTRelativeSlot(position, offset, 0)
    for position, (prepend, value) in others.items():
        prepend(position, value, None)
    return builder.EndObject()


def vector(builder, tables):
    builder.StartVector(4, len(tables), 4)
    for offset in reversed(tables):
        builder.PrependUOffsetTRelative(offset)
    return builder.EndVector()


def dump(*runs):
    """An event is an instruction, a name and microseconds. A delegate's own name is in a list."""
    builder = flatbuffers.Builder()
    refer = builder.PrependUOffsetTRelativeSlot
    blocks = [table(builder, {0: "Default"}, {})]
    for run in runs:
        events = []
        for instruction, name, microseconds in run:
            strings = {4: name[0]} if isinstance(name, list) else {0: name}
            numbers = {
                2: (builder.PrependInt32Slot, instruction),
                6: (builder.PrependUint64Slot, 10**12),
                7: (builder.PrependUint64Slot, 10**12 + 1000 * microseconds),
            }
            events.append(table(builder, {}, {0: (refer, table(builder, strings, numbers))}))
        blocks.append(table(builder, {0: "Execute"}, {3: (refer, vector(builder, events))}))
    builder.FinishSizePrefixed(table(builder, {}, {1: (refer, vector(builder, blocks))}), b"ED00")
    return bytes(builder.Output())


def times(*runs):
    return {operator.name: operator.times for operator in read_operators(dump(*runs))}


def test_a_kernel_is_counted_once_and_a_loops_passes_are_added():
    add = [(0, "native_call_add.out", 2), (0, "OPERATOR_CALL", 3)]
    rest = [(1, "native_call_add.out", 5), (0, "Method::execute", 99)]
    assert times(add + rest, add * 3 + rest) == {"add.out #1": [2, 6], "add.out #2": [5, 5]}


def test_a_delegates_own_operators_replace_its_call():
    kernel = ["Convolution (NHWC, F32) IGEMM #1"]
    run = [(0, kernel, 7), (0, "DELEGATE_CALL", 9), (2, kernel, 4), (2, "DELEGATE_CALL", 5)]
    first, second = read_operators(dump(run))
    assert (first.op_type, first.delegated, first.times) == ("Convolution", True, [7])
    assert (second.name, second.times) == ("Convolution (NHWC, F32) IGEMM #2", [4])


@pytest.mark.parametrize("within", [[], [(0, ["cycles"], 5000)], [(0, [""], 1)]])
def test_a_delegate_with_no_usable_events_is_one_operator(within):
    assert times([*within, (0, "DELEGATE_CALL", 9)]) == {"DELEGATE_CALL #1": [9]}


def test_a_damaged_dump_gives_no_traceback():
    whole = dump([(0, "native_call_add.out", 2)])
    for cut in (b"", whole[:40], whole[4:]):
        with pytest.raises(UserError, match="cut off or damaged"):
            read_operators(cut)
    for position in range(len(whole)):
        with suppress(UserError):
            read_operators(whole[:position] + b"\xff" + whole[position + 1 :])
