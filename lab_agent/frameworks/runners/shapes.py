"""Gives each of a model's free dimensions a size, or asks the user for it."""

import difflib
import math
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from .expressions import compute, parts_of
from .refusal import Refusal
from .signature import Input, listed, twins_of

SEQUENCE_LENGTH = 128
_IMAGE_SIDE = 224
_OPTIONS = ("iter", "warmup", "launches", "timeout", "threads", "provider", "python", "take_turns")
_SEQUENCE = re.compile(
    r"(?!.*(?:embed|hidden|vocab|feature)).*(?:seq|token|phoneme)", re.IGNORECASE
)
_BATCH = re.compile(r"batch", re.IGNORECASE)
# Exporters number the axes that nobody named, anew in each export.
_NUMBERED = re.compile(r"unk__\d+")
# Begins the key of an axis that has no name of its own.
_UNNAMED = "\0"


class Sizing:
    """Learns sizes from the user first, then from the other side of a comparison, then defaults."""

    def __init__(self, inputs: Sequence[Input], twin: Sequence[Input] = ()) -> None:
        self._inputs = {given.name: given for given in inputs}
        self._twin = twin
        self._dims = {given.name: _keyed(given) for given in inputs}
        self._sizes: dict[str, int] = {}
        free = [dim for dims in self._dims.values() for dim in dims if isinstance(dim, str)]
        self._formulas: dict[str, list[str]] = {}
        for dim in dict.fromkeys(free):
            if parts := parts_of(dim, free):
                self._formulas[dim] = parts
        parts = [part for parts in self._formulas.values() for part in parts]
        self._free = list(dict.fromkeys(free + parts))

    def refuse_unknown(self, keys: Collection[str]) -> None:
        """In a comparison, a setting may be meant for the other side's model."""
        known = [*self._inputs, *filter(_is_settable, self._free)]
        other_side = Sizing(self._twin)
        for key in set(keys) - {*known, *other_side._inputs, *other_side._free}:
            close = difflib.get_close_matches(key, [*known, *_OPTIONS], n=1)
            hint = f' Did you mean "{close[0]}"?' if close else ""
            takes = f"It takes {listed(list(self._inputs.values()))}."
            raise Refusal(f"--set {key}: the model has no such dimension or input.{hint} {takes}")

    def take_settings(self, given: Mapping[str, str]) -> None:
        """Those whose key names a dimension or a whole input."""
        for key, text in given.items():
            if key not in self._free:
                continue
            sizes = _read_sizes(key, text)
            if len(sizes) != 1:
                raise Refusal(f"{key}={text}: a dimension takes one size.")
            self._sizes[key] = sizes[0]
        for key, text in given.items():
            if key in self._inputs and key not in self._free:
                self.take_shape(key, _read_sizes(key, text))

    def take_shape(self, name: str, shape: Sequence[int]) -> None:
        """A whole shape also fixes the dimensions that other inputs share."""
        given, dims, shape = self._inputs[name], self._dims[name], list(shape)
        # A model may leave even the rank open, which runtimes report as they do a scalar.
        if (given.resizable or not dims) and dims == _keyed(given):
            self._free = [dim for dim in self._free if dim not in dims or _is_settable(dim)]
            self._dims[name] = list(shape)
            return
        if len(shape) != len(dims):
            raise Refusal(f"The shape {shape} does not have the {len(dims)} dimensions of {given}.")
        for dim, size in zip(dims, shape, strict=True):
            if isinstance(dim, int) and dim != size:
                who = "--set" if given.resizable else "the model"
                raise Refusal(f"The shape {shape} does not fit {given}: {who} fixes {dim}.")
            if isinstance(dim, str) and self._sizes.setdefault(dim, size) != size:
                what = "that axis" if dim.startswith(_UNNAMED) else dim
                fault = f"{what} is already {self._sizes[dim]}"
                raise Refusal(f"The shape {shape} does not fit {given}: {fault}.")

    def take_count(self, name: str, layout: Sequence[int]) -> bool:
        """A list or a table of values may tell the sizes of an input's open axes.

        True if it did.
        """
        dims = self._known(name)
        unknown = [dim for dim in dims if isinstance(dim, str)]
        known = math.prod(dim for dim in dims if isinstance(dim, int))
        if not (unknown and known) or math.prod(layout) % known:
            return False
        count = math.prod(layout) // known
        if len(unknown) == 1:
            self._sizes[unknown[0]] = count
            return True
        if len(unknown) > 2 or unknown[0] != dims[0]:
            return False
        # Rows are the first axis, unless each is only one step of the second.
        has_rows = len(layout) == 2 and layout[1] > known and layout[1] % known == 0
        rows = layout[0] if has_rows else 1
        self._sizes |= {unknown[0]: rows, unknown[1]: count // rows}
        return True

    def so_far(self) -> list[Input]:
        """The inputs, with the sizes that the model and the user have fixed."""
        inputs = []
        for name, given in self._inputs.items():
            sizes = [dim if isinstance(dim, int) else None for dim in self._known(name)]
            inputs.append(replace(given, sizes=sizes))
        return inputs

    def settle(self) -> dict[str, list[int]]:
        """Each input's shape."""
        other_names = self._take_twin()
        plain = [dim for dim in self._free if dim not in self._formulas]
        # The total of a decoder's tokens follows from its parts, so it comes after them.
        for dim in sorted(plain, key=_is_total):
            if dim in self._sizes:
                continue
            if (size := self._default(dim, other_names.get(dim, ""))) is not None:
                self._sizes[dim] = size
        if missing := [dim for dim in plain if dim not in self._sizes]:
            raise self._asking(missing)
        for formula in self._formulas.keys() - self._sizes.keys():
            self._sizes[formula] = self._computed(formula)
        return {name: [int(size) for size in self._known(name)] for name in self._inputs}

    def dimensions(self) -> dict[str, int]:
        """The size of each dimension that has a name."""
        named = (dim for dim in self._free if _is_named(dim) and dim not in self._formulas)
        return {dim: self._sizes[dim] for dim in named}

    def _known(self, name: str) -> list[int | str]:
        return [
            self._sizes.get(dim, dim) if isinstance(dim, str) else dim for dim in self._dims[name]
        ]

    def _take_twin(self) -> dict[str, str]:
        """Take the other side's sizes. Gives its names for the axes that both leave free."""
        names = {}
        for name, twin in twins_of(list(self._inputs.values()), self._twin).items():
            if not len(twin.dims) == len(twin.sizes) == len(self._dims[name]):
                continue
            for dim, other_dim, size in zip(self._dims[name], twin.dims, twin.sizes, strict=True):
                if isinstance(dim, int):
                    continue
                if size is not None:
                    self._sizes.setdefault(dim, size)
                elif other_dim:
                    names[dim] = str(other_dim)
        return names

    def _default(self, dim: str, other_name: str) -> int | None:
        if _is_total(dim):
            lengths = [size for other, size in self._sizes.items() if self._is_part_of_total(other)]
            if len(lengths) == 2:
                return sum(lengths)
        if is_sequence(dim) or is_sequence(other_name):
            return SEQUENCE_LENGTH
        is_first = any(dims[:1] == [dim] for dims in self._dims.values())
        if is_first or (_is_named(dim) and _BATCH.match(dim)):
            return 1
        return None

    def _is_part_of_total(self, dim: str) -> bool:
        return is_sequence(dim) and not _is_total(dim) and dim not in self._formulas

    def _computed(self, formula: str) -> int:
        try:
            size = compute(formula, self._sizes)
        except ArithmeticError:
            size = -1
        if size < 0:
            parts = ", ".join(f"{part}={self._sizes[part]}" for part in self._formulas[formula])
            raise Refusal(f'The dimension "{formula}" has no size with {parts}. Choose with --set.')
        return size

    def _asking(self, missing: Sequence[str]) -> Refusal:
        settings = {dim: str(self._example(dim)) for dim in missing if _is_settable(dim)}
        open_inputs = []
        for name, given in self._inputs.items():
            dims = self._known(name)
            if any(isinstance(dim, str) for dim in dims):
                open_inputs.append(given)
            if any(dim in missing and not _is_settable(str(dim)) for dim in dims):
                sizes = (dim if isinstance(dim, int) else self._example(dim) for dim in dims)
                settings[name] = ",".join(map(str, sizes))
        options = " ".join(
            f"--set {shlex.quote(f'{key}={size}')}" for key, size in settings.items()
        )
        return Refusal(
            f"The model leaves sizes open that decide its speed: {listed(open_inputs)}. "
            f"Give those that you use, as in: {options}"
        )

    def _example(self, dim: str) -> int:
        """A size for the user to paste or to change."""
        if "channel" in dim.lower():
            return 3
        in_image = any(dim in dims and len(dims) >= 4 for dims in self._dims.values())
        return _IMAGE_SIDE if in_image else SEQUENCE_LENGTH


def is_sequence(dim: str) -> bool:
    return _is_named(dim) and bool(_SEQUENCE.match(dim))


def _is_total(dim: str) -> bool:
    return is_sequence(dim) and "total" in dim.lower()


def _is_settable(dim: str) -> bool:
    return not dim.startswith(_UNNAMED)


def _is_named(dim: str) -> bool:
    return _is_settable(dim) and not _NUMBERED.fullmatch(dim)


def _keyed(given: Input) -> list[int | str]:
    dims = list(given.dims)
    for axis, dim in enumerate(dims):
        if dim == "":
            dims[axis] = f"{_UNNAMED}{given.name} {axis}"
    return dims


def _read_sizes(key: str, text: str) -> list[int]:
    parts = re.split(r" *[,x×] *| +", text.strip("[]() "))
    if not all(re.fullmatch(r"[0-9]{1,12}", part) for part in parts):
        raise Refusal(f"{key}={text}: sizes are whole numbers, as in 8 or 1,3,224,224.")
    return [int(part) for part in parts]
