"""Joins an author's shell text and substituted values so that no value is read as shell syntax.

A value with special characters goes into a variable, and the command refers to that variable in
the form that suits the quotes around it. Were those quotes misjudged, the value would at worst be
split into words, never run.
"""

import re
import shlex
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from benchmark.core.errors import UserError

_PLAIN = re.compile(r"[\w@%+:,./-]+", re.ASCII)
_TOKEN = re.compile(
    r"""<<-?[ \t]*(?:'\w+'|"\w+"|\\?\w+)|\$\(\(?|(?<![^\s;&|(])#|\\.|['"`()\n]""", re.DOTALL
)
_ENDS_IN_VARIABLE = re.compile(r"\$[A-Za-z_]\w{0,100}\Z", re.ASCII)
# How a variable is referred to, by what encloses it.
_REFERENCE = {"'": "'\"${%s}\"'", '"': "${%s}", "<<": "${%s}", "((": "${%s}"}
_UNQUOTED_REFERENCE = '"${%s}"'


class Value(str):
    """A substituted value, as opposed to the author's own text."""


class _HereDocument(NamedTuple):
    end_marker: str
    # "<<", or "<<'" if the marker is quoted, so that nothing in the document expands.
    opener: str


class _Quoting:
    """Follows shell text far enough to know what encloses its end."""

    def __init__(self) -> None:
        # What has been opened and not closed, outermost first. "#" is a comment.
        self.open: list[str] = []
        # Those that have been announced and have not ended.
        self.documents: list[_HereDocument] = []
        # As much as has been read of a here-document's current line.
        self.line = ""

    @property
    def inside(self) -> str:
        return self.open[-1] if self.open else ""

    def read(self, text: str) -> None:
        at = 0
        while at < len(text):
            if self.inside == "'":
                at = self._skip_to("'", text, at) + 1
            elif self.inside == "#":
                # The newline is read again as a token, since it may begin a here-document.
                at = self._skip_to("\n", text, at)
            elif self.inside.startswith("<<"):
                at = self._read_document_line(text, at)
            else:
                at = self._read_token(text, at)

    def _skip_to(self, closer: str, text: str, at: int) -> int:
        end = text.find(closer, at)
        if end < 0:
            return len(text)
        self.open.pop()
        return end

    def _read_token(self, text: str, at: int) -> int:
        token = _TOKEN.search(text, at)
        if not token:
            return len(text)
        self._take(token[0])
        # Within double quotes "<<" is only text, and a quote that follows it counts.
        if token[0].startswith("<<") and self.inside == '"':
            return token.start() + 2
        return token.end()

    def _take(self, token: str) -> None:
        if self._closes(token):
            self.open.pop()
        elif token == "$((":
            self.open += ["(", "(("]
        elif token in ("$(", "`"):
            self.open.append(token[-1])
        elif self.inside != '"':
            self._take_outside_quotes(token)

    def _closes(self, token: str) -> bool:
        if token == ")":
            return self.inside in ("(", "((")
        return token in ('"', "`") and token == self.inside

    def _take_outside_quotes(self, token: str) -> None:
        if token in ("'", '"', "(", "#"):
            self.open.append(token)
        # In arithmetic, "<<" is a shift.
        elif token.startswith("<<") and "((" not in self.open:
            word = token.lstrip("<- \t")
            opener = "<<'" if word[0] in "'\"\\" else "<<"
            self.documents.append(_HereDocument(word.strip("'\"\\"), opener))
        elif token == "\n" and self.documents:
            self.open.append(self.documents[0].opener)

    def _read_document_line(self, text: str, at: int) -> int:
        end = text.find("\n", at)
        if end < 0:
            self.line += text[at:]
            return len(text)
        line = self.line + text[at:end]
        self.line = ""
        if line.lstrip("\t") == self.documents[0].end_marker:
            self.documents.pop(0)
            self.open.pop()
            self._take("\n")
        return end + 1


def _stands_as_it_is(value: str, before: str, after: str, quoting: _Quoting) -> bool:
    """Whether a value can be written straight into the command."""
    if not _PLAIN.fullmatch(value):
        return False
    # Even a plain value would lengthen the variable's name in `$dir{suffix}`.
    if _ENDS_IN_VARIABLE.search(before[-102:]):
        return False
    # A number would be a file descriptor in `{count}>file`.
    redirects = after.startswith(("<", ">")) and "((" not in quoting.open
    return not (redirects and value.isdecimal() and before[-1:].isspace())


def join_shell(pieces: Iterable[str]) -> str:
    quoting = _Quoting()
    variables: dict[str, str] = {}
    joined = [""]
    for piece, following in pairwise([*pieces, ""]):
        if not isinstance(piece, Value) or _stands_as_it_is(piece, joined[-1], following, quoting):
            quoting.read(piece)
            joined.append(piece)
        elif quoting.inside == "<<'":
            # Nothing expands in a quoted here-document, and only its end marker is special.
            if quoting.documents[0].end_marker in piece.split():
                raise UserError(
                    f"The value {piece!r:.60} would end the here-document that it stands in."
                )
            joined.append(piece)
        else:
            name = variables.setdefault(piece, f"_{len(variables) + 1}")
            joined.append(_REFERENCE.get(quoting.inside, _UNQUOTED_REFERENCE) % name)
    assignments = [f"{name}={shlex.quote(value)}; " for value, name in variables.items()]
    return "".join(assignments + joined)
