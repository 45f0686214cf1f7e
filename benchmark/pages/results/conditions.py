"""The conditions under which a result was measured, in words and with their units."""

from collections.abc import Mapping
from dataclasses import dataclass

from benchmark.core.fields import Scalar
from benchmark.core.results.result import Result
from benchmark.core.units import format_number
from benchmark.core.verdicts.builds import ROLES, Build

_UNITS = {"temperature": " °C", "battery": "%", "voltage": " V", "waited_seconds": " s"}
_TITLES = {
    "os": "System",
    "asan": "AddressSanitizer",
    "waited_seconds": "Waited to settle",
    "model_inputs": "Declared inputs",
    "made_up_inputs": "Made-up inputs",
    "turns": "Took turns",
}
# These facts of a program or a model share a line.
_FILE_FACTS = ("file", "sha256", "bytes")
_FIRST = ("os", "build", "temperature", "throttled", "battery", "clocks")
# The conditions that flag a result in a table, and the word for each.
_FLAGS = {
    "throttled": "throttled",
    "unsettled_note": "unsettled",
    "incomplete": "incomplete",
    "asan": "ASan",
}
_INCOMPLETE = (
    "The test failed before all its launches were made. These are the launches that finished."
)


@dataclass(frozen=True)
class Conditions:
    facts: list[tuple[str, str]]
    # Sentences that qualify the numbers.
    notes: list[str]
    # The same in a word, for a table's row.
    flags: list[str]


def read_conditions(result: Result) -> Conditions:
    conditions = result.conditions
    notes = []
    if conditions.get("incomplete"):
        notes.append(_INCOMPLETE)
    for key, value in conditions.items():
        if key.endswith("note"):
            notes.append(str(value))
    flags = [word for key, word in _FLAGS.items() if conditions.get(key)]
    return Conditions(_facts(result), notes, flags)


def _facts(result: Result) -> list[tuple[str, str]]:
    """A title and a text for each line."""
    device = result.device
    if result.device_hash:
        device += f" ({result.device_hash})"
    facts = [("Device", device), ("Framework", result.framework)]
    for file in Build.from_conditions(result.conditions).files:
        facts.append((file.role.capitalize(), str(file)))
    for name, readings in _readings(result.conditions).items():
        facts.append((_title(name), ", ".join(readings)))
    return [(title, text) for title, text in facts if text]


def _readings(conditions: Mapping[str, Scalar]) -> dict[str, list[str]]:
    """A reading from before the launches and one from after them share a name, in that order."""
    readings: dict[str, list[str]] = {name: [] for name in _FIRST}
    for key in sorted(conditions, key=lambda key: key.endswith("_after")):
        value = conditions[key]
        if value == "" or _is_shown_apart(key):
            continue
        name = key.removesuffix("_before").removesuffix("_after")
        when = key.removeprefix(name).replace("_", " ")
        readings.setdefault(name, []).append(_text(value, _UNITS.get(name, "")) + when)
    return readings


def _is_shown_apart(key: str) -> bool:
    if key == "incomplete" or key.endswith("note"):
        return True
    role, _, fact = key.partition("_")
    return role in ROLES and fact in _FILE_FACTS


def _title(name: str) -> str:
    return _TITLES.get(name) or name[:1].upper() + name[1:].replace("_", " ")


def _text(value: Scalar, unit: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return format_number(value) + unit
    return f"{value}{unit}"
