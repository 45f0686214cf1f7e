"""Protobuf's wire format, as far as is needed to look into a model without loading its weights.

The server has a reader of its own, with limits for unchecked uploads: a runner on a device cannot import it.
"""

import mmap
from collections.abc import Iterator

Buffer = bytes | mmap.mmap


def fields(data: Buffer, span: slice) -> Iterator[tuple[int, slice, slice]]:
    """Each field of a message: its number, where all of it lies, and where its content lies."""
    at = span.start
    while at < span.stop:
        tag, content = _read_varint(data, at)
        if tag & 7 == 2:
            size, content = _read_varint(data, content)
            end = content + size
        elif tag & 7 == 0:
            end = _read_varint(data, content)[1]
        else:
            end = content + {1: 8, 5: 4}.get(tag & 7, span.stop)
        if end > span.stop or tag < 8:
            raise ValueError("it is cut off, or not a protobuf")
        yield tag >> 3, slice(at, end), slice(content, end)
        at = end


def text(data: Buffer, span: slice, wanted: int) -> str:
    return next(
        (data[content].decode() for number, _, content in fields(data, span) if number == wanted),
        "",
    )


def texts(data: Buffer, span: slice, wanted: int) -> list[str]:
    return [data[content].decode() for number, _, content in fields(data, span) if number == wanted]


def integers(data: Buffer, span: slice, wanted: int) -> list[int]:
    """The values of an int64 field, whether or not they are packed."""
    values = []
    for number, _, content in fields(data, span):
        at = content.start
        while number == wanted and at < content.stop:
            value, at = _read_varint(data, at)
            values.append(value - 2**64 if value >= 2**63 else value)
    return values


def field(number: int, content: bytes) -> bytes:
    """A string, a message or a packed list."""
    return varint(number << 3 | 2) + varint(len(content)) + content


def varint(value: int) -> bytes:
    head = bytearray()
    while value >= 0x80:
        head.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*head, value])


def _read_varint(data: Buffer, at: int) -> tuple[int, int]:
    value = 0
    for length, byte in enumerate(data[at : at + 10]):
        value |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            return value, at + length + 1
    raise ValueError("it is cut off, or not a protobuf")
