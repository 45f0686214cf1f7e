"""Reading a benchmark tool's log from a file."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from benchmark.core import limits
from benchmark.parsers import Parsed, ParseError
from benchmark.parsers.log import PIECE, Log
from benchmark.parsers.parsing import parse_log

_TOO_LARGE = (
    f"The log is larger than {limits.OUTPUT_BYTES // 2**20} MiB. "
    "Split it, or keep only the tool's lines."
)
_PACKED = (".gz", ".zip", ".xz", ".bz2", ".zst")


def read_log(path: Path | str, *, format: str | None = None, warmup: int = 0) -> Parsed:
    """What the log at `path` says, or the one on standard input for `-`.

    An error names the file.
    """
    piped = str(path) == "-"
    name = "standard input" if piped else path
    try:
        if str(path).lower().endswith(_PACKED):
            raise ParseError(
                "Its name says that it is compressed. Unpack it, and give the log itself."
            )
        if not piped and Path(path).stat().st_size > limits.OUTPUT_BYTES:
            raise ParseError(_TOO_LARGE)
        source = sys.stdin.fileno() if piped else path
        with open(
            source, encoding="utf-8", errors="replace", newline="", closefd=not piped
        ) as file:
            log = Log(_pieces(file))
        return parse_log(log, format, warmup)
    except OSError as error:
        raise ParseError(f"{name}: {error.strerror}. Give the path of a log file.") from None
    except ParseError as error:
        raise type(error)(f"{name}: {error}") from None


def _pieces(file: TextIO) -> Iterator[str]:
    length = 0
    while piece := file.read(PIECE) + file.readline(limits.OUTPUT_BYTES):
        if not length and piece.count("\0") > len(piece) / 3:
            raise ParseError(
                "It is not UTF-8 text. If PowerShell wrote it, it is UTF-16: save it as UTF-8."
            )
        length += len(piece)
        if length > limits.OUTPUT_BYTES:
            raise ParseError(_TOO_LARGE)
        yield piece
