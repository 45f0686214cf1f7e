"""The conditions under which a result was measured, in words and with their units."""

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
# A file's facts share a line.
_SHOWN_APART = (
    "incomplete",
    *(f"{role}_{fact}" for role in ROLES for fact in ("file", "sha256", "bytes")),
)
_FIRST = ("os", "build", "temperature", "throttled", "battery", "clocks")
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
    notes = [_INCOMPLETE] if result.conditions.get("incomplete") else []
    values: dict[str, list[str]] = {name: [] for name in _FIRST}
    # A reading from before the launches and one from after them share a line, in that order.
    for key, value in sorted(
        result.conditions.items(), key=lambda item: item[0].endswith("_after")
    ):
        name = key.removesuffix("_before").removesuffix("_after")
        if key.endswith("note"):
            notes.append(str(value))
        elif value != "" and key not in _SHOWN_APART:
            values.setdefault(name, []).append(
                f"{_text(value, _UNITS.get(name, ''))}{key[len(name) :].replace('_', ' ')}"
            )
    device = f"{result.device} ({result.device_hash})" if result.device_hash else result.device
    facts = [("Device", device), ("Framework", result.framework)]
    facts += [
        (file.role.capitalize(), str(file))
        for file in Build.from_conditions(result.conditions).files
    ]
    facts += [(_title(name), ", ".join(texts)) for name, texts in values.items()]
    marks = {
        "throttled": "throttled",
        "unsettled_note": "unsettled",
        "incomplete": "incomplete",
        "asan": "ASan",
    }
    flags = [word for key, word in marks.items() if result.conditions.get(key)]
    return Conditions([(title, text) for title, text in facts if text], notes, flags)


def _title(name: str) -> str:
    return _TITLES.get(name) or name[:1].upper() + name[1:].replace("_", " ")


def _text(value: Scalar, unit: str) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    return (format_number(value) if isinstance(value, float) else str(value)) + unit
