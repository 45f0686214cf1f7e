"""Reads a recipe's options from a cell."""

import re
from collections.abc import Collection, Sequence

from pydantic import JsonValue

from benchmark.core.errors import UserError
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.files import FileEntry
from benchmark.core.spec.placeholders import Placeholders
from lab_agent.frameworks.command_line import path_of

# The values of the option `accelerator`.
ACCELERATORS = ("cpu", "gpu", "npu")

_WHOLE_NUMBER = re.compile(r"[0-9]{1,12}")
_FRACTION = re.compile(r"([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)(e-[0-9]{1,2})?")
_SHAPE = re.compile(r"[0-9]+(,[0-9]+)*")


class Options:
    """A cell's values by name: from --set, the matrix, the test or the model.

    It remembers which were asked for, so that one which nothing reads can be refused.
    """

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.asked: set[str] = set()

    def reads(self, name: str) -> bool:
        return name in self.asked

    def value(self, name: str) -> JsonValue:
        self.asked.add(name)
        return self.cell.value(name)

    def text(self, name: str, default: str = "") -> str:
        value = self.value(name)
        if value is None:
            return default
        placeholder = f"{{{name}}}"
        text = Placeholders(self.cell, {}).text(placeholder)
        if text == placeholder:
            raise UserError(f"{name} should be one value or a list of them (it is {value!r:.60}).")
        return text.strip()

    def count(self, name: str, least: int = 0, most: int = 10**6) -> int | None:
        """None if it is not given, or is FAI-PEP's -1."""
        text = self.text(name).removesuffix(".0")
        if text in ("", "-1"):
            return None
        if not _WHOLE_NUMBER.fullmatch(text) or not least <= int(text) <= most:
            raise UserError(
                f'{name} should be a whole number from {least} to {most:,} (it is "{text:.60}").'
            )
        return int(text)

    def fraction(self, name: str) -> float:
        text = self.text(name, "0")
        if not _FRACTION.fullmatch(text) or float(text) > 1:
            raise UserError(f'{name} should be a number from 0 to 1 (it is "{text:.60}").')
        return float(text)

    def choice(self, name: str, choices: Collection[str], default: str = "") -> str:
        text = (self.text(name) or default).lower()
        if text and text not in choices:
            raise UserError(f'{name} should be one of {", ".join(choices)} (it is "{text:.60}").')
        return text

    def level(self, name: str, levels: Sequence[str]) -> int | None:
        """The position in `levels` of a value given by name or by that position."""
        numbers = [str(number) for number in range(len(levels))]
        text = self.choice(name, [*levels, *numbers])
        if not text:
            return None
        if text in levels:
            return levels.index(text)
        return int(text)

    def switch(self, name: str, default: bool = False) -> bool:
        return self.choice(name, ("true", "false", "1", "0"), str(default)) in ("true", "1")

    def thread_variables(self, *names: str) -> dict[str, str]:
        """The environment that gives `threads` to a binary with no flag for it."""
        threads = self.count("threads", 1)
        if not threads:
            return {}
        return dict.fromkeys(names, str(threads))

    def input_shapes(self) -> dict[str, str]:
        shapes = {}
        for name, given in self.cell.test.inputs.items():
            shapes[name] = ",".join(str(size) for size in given.shapes[0])
        return shapes

    def shapes(self, name: str) -> dict[str, str]:
        """Tensors' shapes by name, given as {"prob": [1, 1000]} or in the form of `inputs`."""
        fault = f'{name} should give each tensor one shape, as in {{"prob": [1, 1000]}}.'
        given = self.value(name) or {}
        if not isinstance(given, dict):
            raise UserError(fault)
        shapes = {}
        for tensor, shape in given.items():
            if isinstance(shape, dict):
                shape = shape.get("shapes")
            shapes[tensor] = str(shape).replace(" ", "").strip("[]")
            if not _SHAPE.fullmatch(shapes[tensor]):
                raise UserError(fault)
        return shapes

    def entry(self, *keys: str) -> FileEntry | None:
        """The first of these that model.files has."""
        for key in keys:
            if key in self.cell.model.files:
                return self.cell.model.files[key]
        return None

    def main_entry(self, *keys: str) -> FileEntry:
        """The model itself: one of `keys`, or else the only file."""
        model = self.cell.model
        if len(model.files) == 1:
            return next(iter(model.files.values()))
        entry = self.entry(*keys)
        if entry:
            return entry
        fault = f'model.files needs an entry "{keys[0]}" for the format "{model.format}".'
        if model.files:
            fault += f" It has: {', '.join(model.files)}."
        raise UserError(fault)

    def file(self, *keys: str) -> str | None:
        """The path of `entry` on the device."""
        entry = self.entry(*keys)
        return path_of(entry) if entry else None

    def main_file(self, *keys: str) -> str:
        """The path of `main_entry` on the device."""
        return path_of(self.main_entry(*keys))

    def own_flags(self, framework: str) -> dict[str, object]:
        """What the test's `flags` give this framework's binary. They outrank the recipe's."""
        given = self.cell.test.flags
        if given and framework not in given:
            raise UserError(f'flags should have the key "{framework}" (it has {", ".join(given)}).')
        return {name.lstrip("-"): value for name, value in given.get(framework, {}).items()}

    def wants_binary(self, framework: str) -> bool:
        """Flags mean nothing to a built-in runner, so a test that has them needs a program."""
        return bool(self.cell.program or self.own_flags(framework))
