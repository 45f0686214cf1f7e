"""Protobuf's wire format, read in place from a mapped file.

The protobuf library would copy a model's weights into memory, even with a schema that omits them.
Here a field is only a pair of offsets until its content is asked for:

    with open_message(path) as model:
        for graph in model.find(ModelProto.GRAPH_FIELD_NUMBER):
            name = graph.text(GraphProto.NAME_FIELD_NUMBER)
"""

import mmap
from collections.abc import Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmark.core.errors import UserError
from benchmark.graphs.graph import refuse_above

# What reading an unchecked upload may cost.
MAX_FIELDS = 1_000_000
MAX_COPIED_BYTES = 10_000_000

_VARINT = 0
_SIZED = 2
_FIXED_SIZES = {1: 8, 5: 4}
_LONGEST_VARINT = 10


class DamagedMessage(UserError):
    """The bytes are not a whole protobuf message."""

    def __init__(self) -> None:
        super().__init__("it is cut short, damaged or in another format")


class _Source:
    """The bytes of the outermost message, and how much of them has been looked at."""

    def __init__(self, data: bytes | mmap.mmap, limited: bool) -> None:
        self._data = data
        self._limited = limited
        self._fields = 0
        self._copied = 0

    def count_field(self) -> None:
        self._fields += 1
        if self._limited:
            refuse_above(MAX_FIELDS, self._fields, "fields")

    def copy(self, start: int, end: int) -> bytes:
        self._copied += end - start
        if self._limited:
            refuse_above(MAX_COPIED_BYTES, self._copied, "bytes besides its weights")
        return self._data[start:end]

    def varint(self, start: int) -> tuple[int, int]:
        """The number that starts here, and the offset after it."""
        value = 0
        for position, byte in enumerate(self._data[start : start + _LONGEST_VARINT]):
            value |= (byte & 0x7F) << 7 * position
            if byte < 0x80:
                return value, start + position + 1
        raise DamagedMessage


@dataclass(slots=True)
class Field:
    """One field. The methods that take a field's number look into the message that it holds."""

    number: int
    _source: _Source
    _tag_start: int
    _content_start: int
    _end: int

    @property
    def size(self) -> int:
        return self._end - self._content_start

    def content(self) -> bytes:
        return self._source.copy(self._content_start, self._end)

    def encoded(self) -> bytes:
        """The field with its tag and length, as it stands in its parent."""
        return self._source.copy(self._tag_start, self._end)

    def fields(self) -> Iterator["Field"]:
        source = self._source
        start = self._content_start
        while start < self._end:
            source.count_field()
            tag, content_start = source.varint(start)
            number, wire_type = divmod(tag, 8)
            if wire_type == _SIZED:
                size, content_start = source.varint(content_start)
                end = content_start + size
            elif wire_type == _VARINT:
                _, end = source.varint(content_start)
            elif wire_type in _FIXED_SIZES:
                end = content_start + _FIXED_SIZES[wire_type]
            else:
                raise DamagedMessage
            if number == 0 or end > self._end:
                raise DamagedMessage
            yield Field(number, source, start, content_start, end)
            start = end

    def find(self, number: int) -> Iterator["Field"]:
        for field in self.fields():
            if field.number == number:
                yield field

    def only(self, numbers: Container[int]) -> bytes:
        """The message with just these fields, for the protobuf library to parse."""
        return b"".join(field.encoded() for field in self.fields() if field.number in numbers)

    def texts(self, number: int) -> list[str]:
        try:
            return [field.content().decode() for field in self.find(number)]
        except UnicodeDecodeError:
            raise DamagedMessage from None

    def text(self, number: int) -> str:
        """The first value of a string field, or "" if it has none."""
        return next(iter(self.texts(number)), "")

    def integers(self, number: int) -> list[int]:
        """The values of an int64 field, whether or not they are packed."""
        values = []
        for field in self.find(number):
            start = field._content_start
            while start < field._end:
                value, start = self._source.varint(start)
                if value >= 2**63:
                    value -= 2**64
                values.append(value)
        return values


def read_message(data: bytes | mmap.mmap, *, limited: bool = False) -> Field:
    """The outermost message. With `limited`, reading past MAX_FIELDS or MAX_COPIED_BYTES fails."""
    return Field(0, _Source(data, limited), 0, 0, len(data))


@contextmanager
def open_message(path: Path, *, limited: bool = False) -> Iterator[Field]:
    """As `read_message`, for a file. Its fields cannot be read after the block."""
    if path.stat().st_size == 0:
        # An empty file cannot be mapped.
        raise DamagedMessage
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if hasattr(mmap, "MADV_RANDOM"):
            # Reading ahead would load the weights that are stepped over.
            data.madvise(mmap.MADV_RANDOM)
        yield read_message(data, limited=limited)


def encode_field(number: int, content: bytes) -> bytes:
    """A field that holds a string, a message or a packed list."""
    return encode_varint(number << 3 | _SIZED) + encode_varint(len(content)) + content


def encode_varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
