"""Gives each of a model's free dimensions a size, or asks the user for it."""

import difflib
import math
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from benchmark.core.errors import UserError
from benchmark.core.results.tokens import LENGTHS
from lab_agent.frameworks.inputs.expressions import compute, parts_of
from lab_agent.frameworks.inputs.signature import Input, listed, twins_of

SEQUENCE_LENGTH = 128
_IMAGE_SIDE = 224
# A setting that names no dimension may be one of these, misspelt.
_OPTIONS = (
    *("iter", "warmup", "launches", "timeout", "threads", "take_turns"),
    *("accelerator", "provider", "python", "runtime_version", "runtime_library"),
    *LENGTHS,
)
_SEQUENCE = re.compile(
    r"(?!.*(?:embed|hidden|vocab|feature)).*(?:seq|token|phoneme)", re.IGNORECASE
)
_BATCH = re.compile(r"batch", re.IGNORECASE)
# Exporters number the axes that nobody named, anew in each export.
_NUMBERED = re.compile(r"unk__\d+")
# Begins the key of an axis that has no name of its own.
_UNNAMED = "\0"

# For each axis, its size or the key of its free dimension.
Dims = list[int | str]


class Sizing:
    """Learns sizes from the user first, then from the other side of a comparison, then defaults."""

    def __init__(self, inputs: Sequence[Input], twin: Sequence[Input] = ()) -> None:
        self._inputs = {given.name: given for given in inputs}
        self._twin = twin
        self._dims = {given.name: _keyed(given) for given in inputs}
        self._sizes: dict[str, int] = {}
        declared: list[str] = []
        for dims in self._dims.values():
            declared += _free_in(dims)
        # For each dimension that is named by a formula, the dimensions that it is computed from.
        self._formulas: dict[str, list[str]] = {}
        free = list(declared)
        for dim in dict.fromkeys(declared):
            parts = parts_of(dim, declared)
            if parts:
                self._formulas[dim] = parts
                free += parts
        self._free = list(dict.fromkeys(free))

    def refuse_unknown(self, keys: Collection[str]) -> None:
        """In a comparison, a setting may be meant for the other side's model."""
        known = self._settable_names()
        known_to_twin = Sizing(self._twin)._settable_names()
        for key in keys:
            if key in known or key in known_to_twin:
                continue
            fault = f'"{key}" is set, but the model has no such dimension or input.'
            close = difflib.get_close_matches(key, [*known, *_OPTIONS], n=1)
            if close:
                fault += f' Did you mean "{close[0]}"?'
            raise UserError(f"{fault} It takes {listed(list(self._inputs.values()))}.")

    def take_settings(self, given: Mapping[str, str]) -> None:
        """Those whose key names a dimension or a whole input."""
        for key, text in given.items():
            if key not in self._free:
                continue
            sizes = _read_sizes(key, text)
            if len(sizes) != 1:
                raise UserError(f"{key}={text}: a dimension takes one size.")
            self._sizes[key] = sizes[0]
        for key, text in given.items():
            if key in self._inputs and key not in self._free:
                self.take_shape(key, _read_sizes(key, text))

    def take_shape(self, name: str, shape: Sequence[int]) -> None:
        """A whole shape also fixes the dimensions that other inputs share."""
        given = self._inputs[name]
        dims = self._dims[name]
        shape = list(shape)
        # A model may leave even the rank open, which reads like a scalar.
        takes_any_shape = given.resizable or not dims
        if takes_any_shape and dims == _keyed(given):
            self._replace_dims(name, shape)
            return
        if len(shape) != len(dims):
            raise UserError(
                f"The shape {shape} does not have the {len(dims)} dimensions of {given}."
            )
        for dim, size in zip(dims, shape, strict=True):
            conflict = self._take_axis(given, dim, size)
            if conflict:
                raise UserError(f"The shape {shape} does not fit {given}: {conflict}.")

    def take_count(self, name: str, layout: Sequence[int]) -> bool:
        """A list or a table of values may tell the sizes of an input's open axes.

        True if it did.
        """
        dims = self._known(name)
        unknown = _free_in(dims)
        known = math.prod(dim for dim in dims if isinstance(dim, int))
        if not unknown or not known:
            return False
        count, remainder = divmod(math.prod(layout), known)
        if remainder:
            return False
        if len(unknown) == 1:
            self._sizes[unknown[0]] = count
            return True
        if len(unknown) > 2 or unknown[0] != dims[0]:
            return False
        rows = 1
        # Rows are the first axis, unless each is only one step of the second.
        if len(layout) == 2 and layout[1] > known and layout[1] % known == 0:
            rows = layout[0]
        self._sizes[unknown[0]] = rows
        self._sizes[unknown[1]] = count // rows
        return True

    def so_far(self) -> list[Input]:
        """The inputs, with the sizes that the model and the user have fixed."""
        inputs = []
        for name, given in self._inputs.items():
            sizes = [_size_or_none(dim) for dim in self._known(name)]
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
            size = self._default(dim, other_names.get(dim, ""))
            if size is not None:
                self._sizes[dim] = size
        missing = [dim for dim in plain if dim not in self._sizes]
        if missing:
            raise self._asking(missing)
        for formula in self._formulas.keys() - self._sizes.keys():
            self._sizes[formula] = self._computed(formula)
        shapes = {}
        for name in self._inputs:
            shapes[name] = [int(size) for size in self._known(name)]
        return shapes

    def dimensions(self) -> dict[str, int]:
        """The size of each dimension that has a name."""
        sizes = {}
        for dim in self._free:
            if _is_named(dim) and dim not in self._formulas:
                sizes[dim] = self._sizes[dim]
        return sizes

    def _settable_names(self) -> list[str]:
        dimensions = [dim for dim in self._free if _is_settable(dim)]
        return [*self._inputs, *dimensions]

    def _known(self, name: str) -> Dims:
        """An input's axes, with the sizes that are known so far."""
        dims = list(self._dims[name])
        for axis, dim in enumerate(dims):
            if isinstance(dim, str):
                dims[axis] = self._sizes.get(dim, dim)
        return dims

    def _replace_dims(self, name: str, shape: Sequence[int]) -> None:
        for dim in _free_in(self._dims[name]):
            if not _is_settable(dim):
                self._free.remove(dim)
        self._dims[name] = list(shape)

    def _take_axis(self, given: Input, dim: int | str, size: int) -> str:
        """Gives what stands against this size, if anything does."""
        if isinstance(dim, int):
            who = "--set" if given.resizable else "the model"
            return "" if dim == size else f"{who} fixes {dim}"
        if self._sizes.setdefault(dim, size) == size:
            return ""
        what = dim if _is_settable(dim) else "that axis"
        return f"{what} is already {self._sizes[dim]}"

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
        if size >= 0:
            return size
        parts = ", ".join(f"{part}={self._sizes[part]}" for part in self._formulas[formula])
        raise UserError(f'The dimension "{formula}" has no size with {parts}. Choose with --set.')

    def _asking(self, missing: Sequence[str]) -> UserError:
        settings = []
        unnamed = set()
        for dim in missing:
            if _is_settable(dim):
                settings.append(f"{dim}={self._example(dim)}")
            else:
                unnamed.add(dim)
        open_inputs = []
        for name, given in self._inputs.items():
            dims = self._known(name)
            if _free_in(dims):
                open_inputs.append(given)
            # An axis with no name can be given only as part of its input's whole shape.
            if unnamed.intersection(dims):
                sizes = ",".join(str(self._example(dim)) for dim in dims)
                settings.append(f"{name}={sizes}")
        options = " ".join(f"--set {shlex.quote(setting)}" for setting in settings)
        return UserError(
            f"The model leaves sizes open that decide its speed: {listed(open_inputs)}. "
            f"Give those that you use, as in: {options}"
        )

    def _example(self, dim: int | str) -> int:
        """A size for the user to paste or to change."""
        if isinstance(dim, int):
            return dim
        if "channel" in dim.lower():
            return 3
        for dims in self._dims.values():
            if dim in dims and len(dims) >= 4:
                return _IMAGE_SIDE
        return SEQUENCE_LENGTH


def is_sequence(dim: str) -> bool:
    return _is_named(dim) and bool(_SEQUENCE.match(dim))


def _is_total(dim: str) -> bool:
    return is_sequence(dim) and "total" in dim.lower()


def _is_settable(dim: str) -> bool:
    return not dim.startswith(_UNNAMED)


def _is_named(dim: str) -> bool:
    return _is_settable(dim) and not _NUMBERED.fullmatch(dim)


def _free_in(dims: Dims) -> list[str]:
    return [dim for dim in dims if isinstance(dim, str)]


def _size_or_none(dim: int | str) -> int | None:
    return dim if isinstance(dim, int) else None


def _keyed(given: Input) -> Dims:
    dims = list(given.dims)
    for axis, dim in enumerate(dims):
        if dim == "":
            dims[axis] = f"{_UNNAMED}{given.name} {axis}"
    return dims


def _read_sizes(key: str, text: str) -> list[int]:
    sizes = []
    for part in re.split(r" *[,x×] *| +", text.strip("[]() ")):
        if not re.fullmatch(r"[0-9]{1,12}", part):
            raise UserError(f"{key}={text}: sizes are whole numbers, as in 8 or 1,3,224,224.")
        sizes.append(int(part))
    return sizes
