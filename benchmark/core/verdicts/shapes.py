"""Refuses to compare two runs whose inputs had different shapes, unless that was the question."""

import re
import shlex
from collections.abc import Collection, Mapping
from typing import NamedTuple

from benchmark.core.errors import UserError
from benchmark.core.fields import Scalar
from benchmark.core.results.tokens import LENGTHS

Conditions = Mapping[str, Scalar]
# As a built-in runner lists tensors: `ids [1, 128], mask [1, 128]`.
_TENSOR = re.compile(r"(?:^|, )(.{1,1000}?) \[([^\]]{0,1000})\]")
_SHOWN = 3


class _Input(NamedTuple):
    name: str
    sizes: list[str]
    # As the model declares them: a size, or a dimension's name or formula.
    dims: list[str]

    def __str__(self) -> str:
        return f"{self.name} [{', '.join(self.sizes)}]"

    @property
    def setting(self) -> str:
        return shlex.quote(f"{self.name}={','.join(self.sizes)}")


def require_same_shapes(control: Conditions, treatment: Conditions, asked: Collection[str]) -> None:
    """`asked` has the keys that were set for one side alone."""
    differing = _differing(_inputs(control), _inputs(treatment), asked)
    if not differing:
        return
    before = []
    after = []
    options = []
    for old, new in differing[:_SHOWN]:
        before.append(str(old))
        after.append(str(new))
        options.append(f"--control-set {old.setting} --treatment-set {new.setting}")
    raise UserError(
        f"The two sides do different work: the control takes {', '.join(before)} "
        f"and the treatment {', '.join(after)}. "
        "Give both the same shapes or, if that difference is the question, "
        f"add: {' '.join(options)}"
    )


def require_same_lengths(
    control: Conditions, treatment: Conditions, asked: Collection[str]
) -> None:
    """Of the sides' params. A generation's default lengths follow its model's longest context."""
    # A prompt of the user's own decides its length too.
    if any(key.startswith("input.") for key in asked):
        return
    for name in LENGTHS:
        before = control.get(name)
        after = treatment.get(name)
        if before and after and before != after and name not in asked:
            raise UserError(
                f"The two sides do different work: {name} is {before} for the control and "
                f"{after} for the treatment. Give both the same with --set {name}=N."
            )


def have_same_shapes(control: Conditions, treatment: Conditions, asked: Collection[str]) -> bool:
    return not _differing(_inputs(control), _inputs(treatment), asked)


def tensors(listing: object) -> dict[str, list[str]]:
    return {name: sizes.split(", ") for name, sizes in _TENSOR.findall(str(listing or ""))}


def dimension_names(conditions: Conditions) -> set[str]:
    """The settings that do no more than choose shapes: inputs' names, and their dimensions'."""
    names = set()
    for given in _inputs(conditions):
        names |= {given.name, *_names_in(given.dims)}
    return names


def paired_names(control: Collection[str], treatment: Collection[str]) -> list[tuple[str, str]]:
    """Tensors of one name pair up.

    An exporter may have renamed the rest, which pair up in their order.
    """
    shared = [(name, name) for name in treatment if name in control]
    only_before = (name for name in control if name not in treatment)
    only_after = (name for name in treatment if name not in control)
    return shared + list(zip(only_before, only_after, strict=False))


def _inputs(conditions: Conditions) -> list[_Input]:
    declared = tensors(conditions.get("model_inputs"))
    fed = tensors(conditions.get("inputs"))
    return [_Input(name, sizes, declared.get(name, sizes)) for name, sizes in fed.items()]


def _differing(
    control: list[_Input], treatment: list[_Input], asked: Collection[str]
) -> list[tuple[_Input, _Input]]:
    # Data given to one side decides its shape too.
    chosen = {key.removeprefix("input.") for key in asked}
    for given in (*control, *treatment):
        if given.name in chosen:
            chosen |= _names_in(given.dims)
    return [pair for pair in _matched(control, treatment) if not _is_explained(*pair, chosen)]


def _matched(control: list[_Input], treatment: list[_Input]) -> list[tuple[_Input, _Input]]:
    before = {given.name: given for given in control}
    after = {given.name: given for given in treatment}
    return [(before[old], after[new]) for old, new in paired_names(before, after)]


def _is_explained(control: _Input, treatment: _Input, chosen: set[str]) -> bool:
    if control.sizes == treatment.sizes or {control.name, treatment.name} & chosen:
        return True
    # The tokens of a generation are as many as its lengths say.
    if chosen.intersection(LENGTHS) and control.sizes[:-1] == treatment.sizes[:-1]:
        return True
    if len(control.sizes) != len(treatment.sizes):
        return False
    for axis, sizes in enumerate(zip(control.sizes, treatment.sizes, strict=True)):
        dims = control.dims[axis : axis + 1] + treatment.dims[axis : axis + 1]
        if sizes[0] != sizes[1] and not _follows_a_choice(dims, chosen):
            return False
    return True


def _follows_a_choice(dims: list[str], chosen: set[str]) -> bool:
    if _names_in(dims) & chosen:
        return True
    # A decoder's `total_sequence_length` is the sum of its other sequence lengths.
    is_total = any("total" in dim for dim in dims)
    return is_total and any("seq" in name for name in chosen)


def _names_in(dims: list[str]) -> set[str]:
    """A formula such as `past + 1` follows its parts."""
    names = {*dims, *re.findall(r"\w+", " ".join(dims))}
    return {name for name in names if not name.isdecimal()}
