"""Finds braces that were meant for a placeholder, and would reach the program as they are."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from benchmark.core.errors import UserError, field_path
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.expand import SETTABLE
from benchmark.core.spec.node import Location, Node
from benchmark.core.spec.placeholders import PLACEHOLDER, SHELL_PIECES
from benchmark.core.spec.sections import Spec
from benchmark.core.spec.typos import placeholders_in

# These settable fields do nothing unless a command or a recipe takes them.
COUNTS = ("iter", "warmup")
_USED_BY_THE_LAB = {*SETTABLE, *SHELL_PIECES}.difference(COUNTS)
_LABS_OWN = (
    "program",
    "python",
    "TGTDIR",
    "BUILDDIR",
    "HOSTDIR",
    "TEMPDIR",
    "DEVICEHASH",
    "INDEX",
    "FAIPEPROOT",
)
_AWKS_OWN = ("print", "printf", "next", "nextfile", "exit", "getline")
_TEMPLATES = (
    "command",
    "commands",
    *SHELL_PIECES,
    "env",
    "flags",
    "platform_args",
    "preprocess",
    "postprocess",
)
# Shorter words are one letter apart by chance.
_SHORTEST = 4


def refuse_placeholder_typos(
    spec: Spec, cells: Sequence[Cell], read: Mapping[int, Collection[str]]
) -> None:
    """Refuse braces that are one letter away from a name that nothing uses.

    Any other braces may be another language's. `read` has the names that the recipes of each test
    take, by the test's position.
    """
    used_anywhere = placeholders_in(spec).union(*read.values())
    used_by_model = placeholders_in(spec.model)
    cell_of_each_test = {cell.position: cell for cell in cells}
    for position, cell in cell_of_each_test.items():
        test = spec.tests[position]
        used_here = placeholders_in(test).union(used_by_model, read[position])
        own = {*cell.params, *_names(test), *test.model_fields_set.intersection(COUNTS)}
        shared = _shared_names(spec, cell) - own
        unused = (own - used_here) | (shared - used_anywhere)
        unused -= _USED_BY_THE_LAB

        in_test = _braces(test, ("tests", position), used_here)
        in_model = _braces(spec.model, ("model",), used_here)
        for at, name in (*in_test, *in_model):
            if not _means_something(name, spec, cell):
                _refuse_near_miss(at, name, unused)


def _shared_names(spec: Spec, cell: Cell) -> set[str]:
    """The placeholders that every test of the spec has."""
    names = {*cell.settings, *_names(spec.model), *spec.programs}
    if spec.program:
        names.add("program")
    return names


def _means_something(name: str, spec: Spec, cell: Cell) -> bool:
    if name in _LABS_OWN or name in _AWKS_OWN or name in spec.programs:
        return True
    # Such as {3} in a regular expression, or {1..9} in the shell.
    if name[0].isdigit():
        return True
    return cell.value(name) is not None


def _refuse_near_miss(at: Location, name: str, unused: set[str]) -> None:
    for meant in sorted(unused):
        if _one_letter_off(name, meant):
            raise UserError(
                f"{field_path(at)}: {{{name}}} names nothing. Did you mean {{{meant}}}?"
            )


def _names(section: Node) -> Iterator[str]:
    """The placeholders of a section's files, and of the keys that its author added."""
    for field in ("files", "input_files", "output_files"):
        if field not in type(section).model_fields:
            continue
        for key in getattr(section, field):
            yield f"{field}.{key}"
    for at, _ in _leaves(section.model_extra or {}, ()):
        yield ".".join(part for part in at if isinstance(part, str))


def _braces(section: Node, at: Location, used: set[str]) -> Iterator[tuple[Location, str]]:
    """The names in braces that can reach a command, each with its place."""
    authors_keys = section.model_extra or {}
    for key, value in section.model_dump(exclude_unset=True).items():
        if key not in _TEMPLATES and not (key in authors_keys and key in used):
            continue
        for place, leaf in _leaves(value, (*at, key)):
            # A file's location is left out, since it may be waiting for a --set.
            if not isinstance(leaf, str) or "files" in place:
                continue
            for name in PLACEHOLDER.findall(leaf):
                yield place, name


def _leaves(value: object, at: Location) -> Iterator[tuple[Location, object]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*at, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _leaves(item, (*at, index))
    else:
        yield at, value


def _one_letter_off(typed: str, meant: str) -> bool:
    """Whether a letter was added, dropped, changed, or swapped with the next."""
    if min(len(typed), len(meant)) < _SHORTEST:
        return False
    # Once their common beginning is cut off, the slip must be in the first letter.
    while typed and typed[:1] == meant[:1]:
        typed = typed[1:]
        meant = meant[1:]
    added = typed[1:] == meant
    dropped = typed == meant[1:]
    changed = typed[1:] == meant[1:]
    swapped = typed[:2][::-1] + typed[2:] == meant
    return added or dropped or changed or swapped
