"""Which of a run's settings change the work that is measured, and so are its results' `params`."""

import re
from collections import Counter
from collections.abc import Callable, Mapping

from benchmark.core.fields import Scalar
from benchmark.core.results.measurement import Params
from benchmark.core.spec.cell import Cell
from benchmark.core.spec.duration import DURATION, duration_param
from benchmark.core.spec.expand import INPUT
from benchmark.core.spec.node import from_text
from benchmark.core.spec.placeholders import PLACEHOLDER, SHELL_PIECES

# These say how the work is measured, or where its program lies.
_OF_MEASURING = (
    "iter",
    "warmup",
    "launches",
    "timeout",
    "operators",
    "take_turns",
    "energy",
    "counters",
    "perfetto",
    "pin",
    "fixed_clocks",
    "python",
    "program",
    "runtime_library",
    "check_limits",
    "max_position_embeddings",
)
# A runner reports the size of each named dimension as a condition that begins so.
DIMENSION = "dimension."
_SETTING = re.compile(r"(?:^| )(\w[\w.-]*)=")
_PATH = re.compile(r"[/\\]|\.[A-Za-z]\w{0,9}$")


def work_params(
    cell: Cell, reads: Callable[[str], bool], conditions: Mapping[str, Scalar]
) -> Params:
    """The settings that the cell's commands or recipe use, and its runner's resolved dimensions."""
    used = {*_placeholders(cell), *SHELL_PIECES}
    params: Params = {}
    for name, text in cell.settings.items():
        if name in _OF_MEASURING:
            continue
        if name in used or reads(name) or name.startswith(INPUT):
            params[name] = from_text(text)
    if cell.duration:
        params[DURATION] = duration_param(cell.duration)
    return params | dimensions(conditions)


def dimensions(conditions: Mapping[str, Scalar]) -> Params:
    sizes: Params = {}
    for name, size in conditions.items():
        if name.startswith(DIMENSION):
            sizes[name.removeprefix(DIMENSION)] = size
    return sizes


def measuring_settings(cell: Cell) -> str:
    """The text of the condition `settings`."""
    names = sorted(cell.settings.keys() & _OF_MEASURING)
    return " ".join(f"{name}={cell.settings[name]}" for name in names)


def read_settings(conditions: Mapping[str, object]) -> dict[str, str]:
    """The condition `settings`, by name."""
    # Splitting gives what precedes the first name, and then names and values in turn.
    _, *parts = _SETTING.split(str(conditions.get("settings", "")))
    names = parts[::2]
    values = parts[1::2]
    return dict(zip(names, values, strict=True))


def params_among_settings(conditions: Mapping[str, Scalar]) -> Params:
    """A spool or an `--out` folder of the first release has all its settings in the condition."""
    params: Params = {}
    for name, text in read_settings(conditions).items():
        if name not in _OF_MEASURING and not _PATH.search(text):
            params[name] = from_text(text)
    return params


def _placeholders(cell: Cell) -> set[str]:
    """Those that do more than say where a file lies."""
    found = Counter(PLACEHOLDER.findall(cell.model_dump_json(exclude_unset=True)))
    for _, entry in cell.files():
        found -= Counter(PLACEHOLDER.findall(entry.model_dump_json(exclude_unset=True)))
    return set(found)
