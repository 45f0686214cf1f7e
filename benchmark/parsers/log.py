"""A log's text, cleaned once of line endings, colour codes and the prefixes that loggers add."""

from collections.abc import Iterable, Iterator

from benchmark.parsers.cleaning.prefixes import clean
from benchmark.parsers.cleaning.streams import untangled

# A log is held in pieces of about this many characters, so that no step copies the whole of it.
PIECE = 2**20

# Repeats are bounded or possessive, here and in every parser, so that the time to read a line is
# linear in its length.
NUMBER = r"[-+]?+(?:\d{1,30}+(?:\.\d{0,30}+)?|\.\d{1,30}+)(?:[eE][-+]?\d{1,3}+)?"
COUNT = r"\d{1,18}+"


class Log:
    """A log's lines without their prefixes. They keep their numbers, unless they were mixed."""

    def __init__(self, pieces: Iterable[str]) -> None:
        """Each piece ends where a line does."""
        self._pieces = untangled(pieces, clean)
        self._outlines = [_outline(piece) for piece in self._pieces]

    @classmethod
    def of(cls, text: str) -> "Log":
        return cls(_cut(text))

    def holds(self, *marks: str) -> bool:
        for mark in marks:
            words = _without_digits(mark)
            for piece, outline in zip(self._pieces, self._outlines, strict=True):
                if (outline is None or words in outline) and mark in piece:
                    return True
        return False

    def lines(self) -> Iterator[str]:
        """Every line that is not blank, stripped."""
        for piece in self._pieces:
            # map and filter keep this, the hottest loop of all, out of the interpreter.
            yield from filter(None, map(str.strip, piece.split("\n")))

    def lines_with(self, mark: str) -> Iterator[tuple[int, str]]:
        """The lines that hold a mark, each after its number."""
        first = 1
        for piece in self._pieces:
            if mark in piece:
                for number, line in enumerate(piece.split("\n"), first):
                    if mark in line:
                        yield number, line
            first += piece.count("\n")

    def last_line(self) -> str:
        for piece in reversed(self._pieces):
            text = piece.rstrip()
            if text:
                return text.rpartition("\n")[2].strip()
        return ""

    def open_line(self) -> str:
        """The last line if no line feed ends it, as when output is cut or a log is pasted."""
        for piece in reversed(self._pieces):
            if piece:
                return piece.rpartition("\n")[2].strip()
        return ""

    def text(self) -> str:
        return "".join(self._pieces)


def _outline(piece: str) -> bytes | None:
    """A piece's different lines, less their digits, unless that is much of the piece.

    A long log repeats a few lines with other figures, so this is a quick place to rule a mark out.
    """
    different_lines = set(_without_digits(piece).split(b"\n"))
    outline = b"\n".join(different_lines)
    if len(outline) >= len(piece) / 8:
        return None
    return outline


def _without_digits(text: str) -> bytes:
    return text.encode(errors="replace").translate(None, b"0123456789")


def _cut(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + PIECE) + 1 or len(text)
        yield text[start:end]
        start = end
