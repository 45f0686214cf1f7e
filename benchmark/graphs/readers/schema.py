"""Protobuf messages with just the fields that a graph needs, and their text format."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path

from google.protobuf import descriptor_pool, message_factory, text_format
from google.protobuf.descriptor_pb2 import FieldDescriptorProto, FileDescriptorProto
from google.protobuf.message import Message

from benchmark.core.errors import UserError
from benchmark.graphs.graph import refuse_above

MAX_TEXT_BYTES = 2_000_000

_SCALARS = {"string": FieldDescriptorProto.TYPE_STRING, "int64": FieldDescriptorProto.TYPE_INT64}


def declare(
    messages: Mapping[str, Sequence[str]], enums: Mapping[str, Sequence[str]]
) -> type[Message]:
    """The class of the first message. Fields read `[repeated] TYPE NAME`, and count from 1."""
    file = FileDescriptorProto(name="graph.proto")
    for name, words in enums.items():
        enum = file.enum_type.add(name=name)
        for number, word in enumerate(words):
            enum.value.add(name=word, number=number)
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for number, declaration in enumerate(fields, start=1):
            message.field.append(_field(declaration, number, enums))
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    first = pool.FindMessageTypeByName(next(iter(messages)))
    return message_factory.GetMessageClass(first)


def _field(declaration: str, number: int, enums: Container[str]) -> FieldDescriptorProto:
    *repeated, type_name, name = declaration.split()
    field = FieldDescriptorProto(name=name, number=number)
    field.label = field.LABEL_REPEATED if repeated else field.LABEL_OPTIONAL
    if type_name in _SCALARS:
        field.type = _SCALARS[type_name]
    else:
        field.type = field.TYPE_ENUM if type_name in enums else field.TYPE_MESSAGE
        field.type_name = f".{type_name}"
    return field


def parse_text(path: Path, message: Message) -> None:
    """Fill the message from a text file, passing over the fields that it does not declare."""
    refuse_above(MAX_TEXT_BYTES, path.stat().st_size, "bytes of text")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise UserError("it is not UTF-8 text")
    try:
        text_format.Parse(text, message, allow_unknown_field=True)
    except text_format.ParseError as error:
        place = f" at line {error.GetLine()}" if error.GetLine() else ""
        # The library puts the place and the whole line before the cause.
        cause = str(error).rpartition("': ")[2].split(" : ", 1)[-1]
        raise UserError(f"its text is wrong{place} ({cause.removesuffix('.'):.200})") from None
    except RecursionError:
        raise UserError("its braces are nested too deeply") from None
