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


def refuse_misspelt(spec: Spec, cells: Sequence[Cell], read: Mapping[int, Collection[str]]) -> None:
    """Braces may be another language's, so they are an error only one letter away from a name that nothing uses.

    `read` has the names that the recipes of each test take, by its position.
    """
    anywhere, in_model = placeholders_in(spec).union(*read.values()), placeholders_in(spec.model)
    for position, cell in {cell.position: cell for cell in cells}.items():
        test = spec.tests[position]
        here = placeholders_in(test).union(in_model, read[position])
        own = {*cell.params, *_names(test), *test.model_fields_set.intersection(COUNTS)}
        shared = {
            *cell.settings,
            *_names(spec.model),
            *spec.programs,
            *(["program"] if spec.program else []),
        }
        unused = sorted(_unused(own, here) | _unused(shared - own, anywhere))
        for at, name in (
            *_braces(test, ("tests", position), here),
            *_braces(spec.model, ("model",), here),
        ):
            if (
                name in (*_LABS_OWN, *_AWKS_OWN, *spec.programs)
                or name[0].isdigit()
                or cell.value(name) is not None
            ):
                continue
            if meant := next((key for key in unused if _one_letter_off(name, key)), None):
                raise UserError(
                    f"{field_path(at)}: {{{name}}} names nothing. Did you mean {{{meant}}}?"
                )


def _unused(names: set[str], used: set[str]) -> set[str]:
    return names - used - _USED_BY_THE_LAB


def _names(section: Node) -> Iterator[str]:
    """The placeholders of a section's files, and of the keys that its author added."""
    for field in ("files", "input_files", "output_files"):
        if field in type(section).model_fields:
            yield from (f"{field}.{key}" for key in getattr(section, field))
    for at, _ in _leaves(section.model_extra or {}, ()):
        yield ".".join(part for part in at if isinstance(part, str))


def _braces(section: Node, at: Location, used: set[str]) -> Iterator[tuple[Location, str]]:
    """Those that can reach a command. A file's location is left out: it may be waiting for a --set."""
    for key, value in section.model_dump(exclude_unset=True).items():
        if key in _TEMPLATES or (key in used and key in (section.model_extra or ())):
            for place, leaf in _leaves(value, (*at, key)):
                if isinstance(leaf, str) and "files" not in place:
                    yield from ((place, name) for name in PLACEHOLDER.findall(leaf))


def _leaves(value: object, at: Location) -> Iterator[tuple[Location, object]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*at, key))
    else:
        yield at, value


def _one_letter_off(one: str, other: str) -> bool:
    """Whether a letter was added, dropped, changed, or swapped with the next."""
    if min(len(one), len(other)) < _SHORTEST:
        return False
    while one and one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    swapped = one[:2][::-1] + one[2:]
    return other in (one[1:], swapped) or other[1:] in (one, one[1:])
