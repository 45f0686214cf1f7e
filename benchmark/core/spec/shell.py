"""Joins an author's shell text and substituted values so that no value is ever read as shell syntax.

A value with special characters goes into a variable, and the command refers to that variable in the form that suits
the quotes around it. Were those quotes misjudged, the value would at worst be split into words, never run.
"""

import re
import shlex
from collections.abc import Iterable
from itertools import pairwise

from benchmark.core.errors import UserError

_PLAIN = re.compile(r"[\w@%+:,./-]+", re.ASCII)
_TOKEN = re.compile(
    r"""<<-?[ \t]*(?:'\w+'|"\w+"|\\?\w+)|\$\(\(?|(?<![^\s;&|(])#|\\.|['"`()\n]""", re.DOTALL
)
_ENDS_IN_VARIABLE = re.compile(r"\$[A-Za-z_]\w{0,100}\Z", re.ASCII)
_REFERENCE = {"'": "'\"${%s}\"'", '"': "${%s}", "<<": "${%s}", "((": "${%s}"}


class Value(str):
    """A substituted value, as opposed to the author's own text."""


class _Quoting:
    """Follows shell text far enough to know what encloses its end."""

    def __init__(self) -> None:
        self.open: list[str] = []
        self.documents: list[tuple[str, str]] = []
        self.line = ""

    @property
    def inside(self) -> str:
        return self.open[-1] if self.open else ""

    def read(self, text: str) -> None:
        at = 0
        while at < len(text):
            if self.inside in ("'", "#"):
                end = text.find("'" if self.inside == "'" else "\n", at)
                if end < 0:
                    return
                at = end + (self.open.pop() == "'")
            elif self.inside.startswith("<<"):
                at = self._read_document_line(text, at)
            elif token := _TOKEN.search(text, at):
                self._take(token[0])
                # Within double quotes "<<" is only text, and a quote that follows it counts.
                at = (
                    token.start() + 2
                    if token[0].startswith("<<") and self.inside == '"'
                    else token.end()
                )
            else:
                return

    def _take(self, token: str) -> None:
        if (token == self.inside and token in '"`') or (token, self.inside) == (")", "("):
            self.open.pop()
        elif token == "$((":
            self.open += ["(", "(("]
        elif token == ")" and self.inside == "((":
            self.open.pop()
        elif token in ("$(", "`") or (self.inside != '"' and token in "'\"(#"):
            self.open.append(token[-1])
        elif (
            self.inside != '"' and token.startswith("<<") and "((" not in self.open
        ):  # Else it is a shift.
            word = token.lstrip("<- \t")
            self.documents.append((word.strip("'\"\\"), "<<'" if word[0] in "'\"\\" else "<<"))
        elif self.inside != '"' and token == "\n" and self.documents:
            self.open.append(self.documents[0][1])

    def _read_document_line(self, text: str, at: int) -> int:
        end = text.find("\n", at)
        if end < 0:
            self.line += text[at:]
            return len(text)
        line, self.line = self.line + text[at:end], ""
        if line.lstrip("\t") == self.documents[0][0]:
            self.documents.pop(0)
            self.open.pop()
            self._take("\n")
        return end + 1


def _stands_as_it_is(value: str, before: str, after: str, quoting: _Quoting) -> bool:
    """Even a plain value would lengthen the name in `$dir{suffix}`, or be a file descriptor in `{count}>file`."""
    redirects = after.startswith(("<", ">")) and "((" not in quoting.open
    is_descriptor = redirects and value.isdecimal() and before[-1:].isspace()
    return (
        bool(_PLAIN.fullmatch(value))
        and not is_descriptor
        and not _ENDS_IN_VARIABLE.search(before[-102:])
    )


def join_shell(pieces: Iterable[str]) -> str:
    quoting = _Quoting()
    variables: dict[str, str] = {}
    joined: list[str] = []
    for piece, following in pairwise([*pieces, ""]):
        if not isinstance(piece, Value) or _stands_as_it_is(
            piece, joined[-1] if joined else "", following, quoting
        ):
            quoting.read(piece)
            joined.append(piece)
        elif quoting.inside == "<<'":
            # Nothing expands in a quoted here-document, and only its end marker is special.
            if quoting.documents[0][0] in piece.split():
                raise UserError(
                    f"The value {piece!r:.60} would end the here-document that it stands in."
                )
            joined.append(piece)
        else:
            name = variables.setdefault(piece, f"_{len(variables) + 1}")
            joined.append(_REFERENCE.get(quoting.inside, '"${%s}"') % name)
    return "".join(f"{name}={shlex.quote(value)}; " for value, name in variables.items()) + "".join(
        joined
    )
