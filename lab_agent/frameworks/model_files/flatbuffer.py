"""Reads a FlatBuffers file whose schema has no package: a field goes by its position in its table.

FlatBuffers checks nothing, so a damaged file raises one of DAMAGED.
"""

import struct
from collections.abc import Iterator
from typing import Any

from flatbuffers.number_types import Int32Flags
from flatbuffers.table import Table

DAMAGED = (struct.error, IndexError, TypeError, ValueError)


def root(data: Any, start: int = 0) -> Table:
    (offset,) = struct.unpack_from("<I", data, start)
    return Table(data, start + offset)


def number(table: Table, position: int, flags: Any, default: int = 0) -> int:
    """`flags` is its type, from flatbuffers.number_types."""
    return int(table.GetSlot(_slot(position), default, flags))


def text(table: Table, position: int) -> str:
    offset = table.Offset(_slot(position))
    if not offset:
        return ""
    return str(table.String(table.Pos + offset), errors="replace")


def child(table: Table, position: int) -> Table | None:
    offset = table.Offset(_slot(position))
    if not offset:
        return None
    return Table(table.Bytes, table.Indirect(table.Pos + offset))


def children(table: Table, position: int) -> Iterator[Table]:
    for place in _items(table, position):
        yield Table(table.Bytes, table.Indirect(place))


def integers(table: Table, position: int) -> list[int]:
    return [table.Get(Int32Flags, place) for place in _items(table, position)]


def _items(table: Table, position: int) -> range:
    """Where the items of a vector lie, if each takes four bytes."""
    offset = table.Offset(_slot(position))
    if not offset:
        return range(0)
    start = table.Vector(offset)
    return range(start, start + 4 * table.VectorLen(offset), 4)


def _slot(position: int) -> int:
    return 4 + 2 * position
