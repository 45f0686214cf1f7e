"""Reads what limits a GGUF model's context from its header.

The makers' `gguf` package decodes the whole vocabulary first, which takes seconds.
"""

import os
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

# The struct format of each type of number, by GGUF's code for it.
_NUMBERS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_UINT32 = 4
_STRING = 8
_ARRAY = 9
_LONGEST_KEY = 2**16
# Entries, and strings of one array. The largest vocabularies have under a million.
_MOST_ITEMS = 2_000_000
# Every layer of these keeps every token. Others have windows, or states of a fixed size.
_FULL_ATTENTION = ("llama", "qwen2", "qwen2moe", "qwen3", "qwen3moe", "smollm3", "gpt2")
# llama.cpp's cache holds 16-bit floats, unless a flag says otherwise.
_CACHE_ITEM_BYTES = 2


@dataclass
class Header:
    architecture: str = ""
    # The architecture's own counts: "block_count" stands for llama.block_count.
    counts: dict[str, int] = field(default_factory=dict)

    @property
    def context_length(self) -> int | None:
        return self.counts.get("context_length")

    @property
    def cache_bytes_per_token(self) -> int:
        """Of the key-value cache, or 0 where that is not certain."""
        heads = self.counts.get("attention.head_count")
        if self.architecture not in _FULL_ATTENTION or not heads:
            return 0
        head_size = self.counts.get("embedding_length", 0) // heads
        key_size = self.counts.get("attention.key_length", head_size)
        value_size = self.counts.get("attention.value_length", head_size)
        cached_heads = self.counts.get("attention.head_count_kv", heads)
        layers = self.counts.get("block_count", 0)
        return layers * cached_heads * (key_size + value_size) * _CACHE_ITEM_BYTES


def read_header(path: Path) -> Header:
    """Empty for a damaged file. What is wrong with that is left for llama.cpp to tell."""
    with path.open("rb") as file:
        try:
            return _read(file)
        except (struct.error, KeyError, ValueError, OverflowError, OSError):
            return Header()


def _read(file: BinaryIO) -> Header:
    header = Header()
    magic, version, _, entries = struct.unpack("<4sIQQ", file.read(24))
    if magic != b"GGUF" or version not in (2, 3) or entries > _MOST_ITEMS:
        return header
    for _ in range(entries):
        key = _text(file)
        section, _, name = key.partition(".")
        # The vocabulary is most of a header, and comes after the architecture's entries.
        if section == "tokenizer" and header.context_length:
            break
        kind = _number(file, "I")
        if key == "general.architecture" and kind == _STRING:
            header.architecture = _text(file)
        elif section == header.architecture and kind == _UINT32:
            header.counts[name] = _number(file, "I")
        else:
            _skip(file, kind)
            if name == "attention.head_count_kv":
                # It differs from layer to layer.
                header.counts[name] = 0
    return header


def _text(file: BinaryIO) -> str:
    length = _number(file, "Q")
    if length > _LONGEST_KEY:
        raise ValueError
    return file.read(length).decode()


def _number(file: BinaryIO, code: str) -> int:
    (number,) = struct.unpack(f"<{code}", file.read(struct.calcsize(code)))
    return int(number)


def _skip(file: BinaryIO, kind: int) -> None:
    count = 1
    if kind == _ARRAY:
        kind = _number(file, "I")
        count = _number(file, "Q")
    if kind != _STRING:
        file.seek(count * struct.calcsize(_NUMBERS[kind]), os.SEEK_CUR)
        return
    if count > _MOST_ITEMS:
        raise ValueError
    for _ in range(count):
        file.seek(_number(file, "Q"), os.SEEK_CUR)
