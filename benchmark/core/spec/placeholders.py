"""Fills the `{name}` placeholders of a cell."""

import re
from collections.abc import Iterator, Mapping

from pydantic import JsonValue

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.node import as_text
from benchmark.core.spec.shell import Value, join_shell

# `${name}` belongs to the shell.
PLACEHOLDER = re.compile(r"(?<!\$)\{(\w[\w.-]*)\}")
SHELL_PIECES = ("command_args", "arguments", "pep_extra_args")
_DEEPEST_NESTING = 20


class Placeholders:
    """`given` holds what only the caller knows, such as paths. The cell knows every other name."""

    def __init__(self, cell: Cell, given: Mapping[str, str]) -> None:
        self.cell = cell
        self.given = given

    def text(self, template: str) -> str:
        return "".join(self._fill(template))

    def shell(self, template: str) -> str:
        """Shell text in which every value stays text, wherever it stands."""
        return join_shell(self._fill(template))

    def _fill(self, template: str) -> list[str]:
        pieces = []
        size = 0
        for piece in self._pieces(template, within=()):
            pieces.append(piece)
            size += len(piece) + 1
            if size > limits.SPEC_BYTES:
                raise UserError(f"The placeholders of {template!r:.60} expand to more than 1 MiB.")
        return pieces

    def _pieces(self, template: str, within: tuple[str, ...]) -> Iterator[str]:
        """`within` are the placeholders whose values have led to this template."""
        # Splitting gives the author's text and a placeholder's name in turn.
        for index, part in enumerate(PLACEHOLDER.split(template)):
            if index % 2 == 0:
                yield part
            else:
                yield from self._substituted(part, within)

    def _substituted(self, name: str, within: tuple[str, ...]) -> Iterator[str]:
        if name in self.given:
            yield Value(self.given[name])
            return
        text = _text(self.cell.value(name))
        if text is None:
            # The braces may be another language's.
            yield f"{{{name}}}"
            return
        chain = (*within, name)
        if name in within or len(within) > _DEEPEST_NESTING:
            raise UserError(f"The placeholder {{{name}}} refers to itself: {' → '.join(chain)}.")

        if name in SHELL_PIECES:
            yield from self._pieces(text, chain)
        elif name in self.cell.settings or not text:
            yield Value(text)
        else:
            for piece in self._pieces(text, chain):
                if piece:
                    yield Value(piece)


def _text(value: JsonValue) -> str | None:
    """A scalar, or a list of them joined by commas. Anything else is no placeholder."""
    items = value if isinstance(value, list) else [value]
    texts = []
    for item in items:
        text = as_text(item)
        if not isinstance(text, str):
            return None
        texts.append(text)
    return ",".join(texts)
