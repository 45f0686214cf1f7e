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


class Placeholders:
    """`given` holds what only the caller knows, such as paths; the cell answers for every other name."""

    def __init__(self, cell: Cell, given: Mapping[str, str]) -> None:
        self.cell = cell
        self.given = given

    def text(self, template: str) -> str:
        return "".join(self._fill(template))

    def shell(self, template: str) -> str:
        """Shell text in which every value stays text, wherever it stands."""
        return join_shell(self._fill(template))

    def _fill(self, template: str) -> list[str]:
        pieces, size = [], 0
        for piece in self._pieces(template, within=()):
            pieces.append(piece)
            size += len(piece) + 1
            if size > limits.SPEC_BYTES:
                raise UserError(f"The placeholders of {template!r:.60} expand to more than 1 MiB.")
        return pieces

    def _pieces(self, template: str, within: tuple[str, ...]) -> Iterator[str]:
        for index, part in enumerate(PLACEHOLDER.split(template)):
            if index % 2 == 0:
                yield part
            elif part in self.given:
                yield Value(self.given[part])
            elif (text := _text(self.cell.value(part))) is None:
                yield f"{{{part}}}"
            elif part in within or len(within) > 20:
                raise UserError(
                    f"The placeholder {{{part}}} refers to itself: {' → '.join((*within, part))}."
                )
            elif part in SHELL_PIECES:
                yield from self._pieces(text, (*within, part))
            elif part in self.cell.settings:
                yield Value(text)
            else:
                yield from (
                    map(Value, filter(None, self._pieces(text, (*within, part))))
                    if text
                    else [Value("")]
                )


def _text(value: JsonValue) -> str | None:
    """A scalar, or a list of them joined by commas. Anything else is no placeholder."""
    items = [as_text(item) for item in (value if isinstance(value, list) else [value])]
    texts = [item for item in items if isinstance(item, str)]
    return ",".join(texts) if len(texts) == len(items) else None
