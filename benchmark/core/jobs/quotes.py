"""How an error quotes a program's output, and how the quoted line is found again in the log."""

import re
from collections.abc import Sequence

_LONGEST_LINE = 300
_QUOTE = re.compile(r"(?:\n  .+)+")
# A shell prints this after all that the program did, and it adds nothing to the signal's name.
_SHELLS_NOTICE = re.compile(
    r"(?:\S+: line \d+: +\d+ )?"
    r"(?:Aborted|Bus error|Floating point exception|Illegal instruction|Killed|Segmentation fault)"
    r"(?::? \d+| \(core dumped\)|  .*)?"
)


def quote(lines: Sequence[str]) -> str:
    """To follow a sentence of an error."""
    return "".join(f"\n  {line[:_LONGEST_LINE]}" for line in lines)


def quoted_cause(error: str) -> str:
    """The program's own last line in an error's first quote. It is empty if there is none."""
    found = _QUOTE.search(error)
    if not found:
        return ""
    for line in reversed(found[0].splitlines()):
        if not _SHELLS_NOTICE.fullmatch(line.strip()):
            return line.strip()
    return ""


def find_quoted(quoted: str, lines: Sequence[str]) -> int | None:
    """The index of the last line that would be quoted so."""
    for index in reversed(range(len(lines))):
        if lines[index][:_LONGEST_LINE].strip() == quoted:
            return index
    return None
