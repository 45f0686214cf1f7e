"""Reads a recipe's options from a cell."""

import re
from collections.abc import Collection, Sequence

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.placeholders import Placeholders
from lab_agent.frameworks.command_line import path_of


class Options:
    """A cell's values by name: from --set, the matrix, the test or the model. Remembers which were asked for."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.asked: set[str] = set()

    def reads(self, name: str) -> bool:
        return name in self.asked

    def text(self, name: str, default: str = "") -> str:
        self.asked.add(name)
        value = self.cell.value(name)
        if value is None:
            return default
        if (text := Placeholders(self.cell, {}).text(f"{{{name}}}")) == f"{{{name}}}":
            raise UserError(f"{name} should be one value or a list of them (it is {value!r:.60}).")
        return text.strip()

    def count(self, name: str, least: int = 0, most: int = 10**6) -> int | None:
        """None if it is not given, or is FAI-PEP's -1."""
        if (text := self.text(name).removesuffix(".0")) in ("", "-1"):
            return None
        if not re.fullmatch(r"[0-9]{1,12}", text) or not least <= int(text) <= most:
            raise UserError(
                f'{name} should be a whole number from {least} to {most:,} (it is "{text:.60}").'
            )
        return int(text)

    def fraction(self, name: str) -> float:
        text = self.text(name, "0")
        if (
            not re.fullmatch(r"([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)(e-[0-9]{1,2})?", text)
            or float(text) > 1
        ):
            raise UserError(f'{name} should be a number from 0 to 1 (it is "{text:.60}").')
        return float(text)

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        if (text := (self.text(name) or default).lower()) and text not in choices:
            raise UserError(f'{name} should be one of {", ".join(choices)} (it is "{text:.60}").')
        return text

    def level(self, name: str, levels: Sequence[str]) -> int | None:
        """The position in `levels` of a value given by name or by that position."""
        positions = {
            text: number for number, level in enumerate(levels) for text in (level, str(number))
        }
        return positions.get(self.choice(name, sorted(positions, key=str.isdigit)))

    def switch(self, name: str, default: bool = False) -> bool:
        return self.choice(name, ("true", "false", "1", "0"), str(default)) in ("true", "1")

    def thread_variables(self, *names: str) -> dict[str, str]:
        """The environment that gives `threads` to a binary with no flag for it."""
        threads = self.count("threads", 1)
        return dict.fromkeys(names, str(threads)) if threads else {}

    def input_shapes(self) -> dict[str, str]:
        return {
            name: ",".join(map(str, given.shapes[0]))
            for name, given in self.cell.test.inputs.items()
        }

    def shapes(self, name: str) -> dict[str, str]:
        """A mapping of tensors' names to shapes, such as {"prob": [1, 1000]}. The form of `inputs` is taken too."""
        self.asked.add(name)
        given, shapes = self.cell.value(name) or {}, {}
        for tensor, shape in given.items() if isinstance(given, dict) else [("", None)]:
            text = (
                str(shape.get("shapes") if isinstance(shape, dict) else shape)
                .replace(" ", "")
                .strip("[]")
            )
            if not re.fullmatch(r"[0-9]+(,[0-9]+)*", text):
                raise UserError(
                    f'{name} should give each tensor one shape, as in {{"prob": [1, 1000]}}.'
                )
            shapes[tensor] = text
        return shapes

    def file(self, *keys: str) -> str | None:
        """The path of the first of these that model.files has."""
        files = self.cell.model.files
        return next((path_of(files[key]) for key in keys if key in files), None)

    def main_file(self, *keys: str) -> str:
        """The path of the model itself: one of `keys`, or else the only file."""
        files = self.cell.model.files
        if path := self.file(*keys, *(files if len(files) == 1 else ())):
            return path
        has = f" It has: {', '.join(files)}." if files else ""
        raise UserError(
            f'model.files needs an entry "{keys[0]}" for the format "{self.cell.model.format}".{has}'
        )

    def own_flags(self, framework: str) -> dict[str, object]:
        """What the test's `flags` give this framework's binary. They outrank those that the recipe builds."""
        given = self.cell.test.flags
        if given and framework not in given:
            raise UserError(f'flags should have the key "{framework}" (it has {", ".join(given)}).')
        return {name.lstrip("-"): value for name, value in given.get(framework, {}).items()}

    def wants_binary(self, framework: str) -> bool:
        """Flags mean nothing to a built-in runner, so a test that has them needs a program even if it names none."""
        return bool(self.cell.program or self.own_flags(framework))
