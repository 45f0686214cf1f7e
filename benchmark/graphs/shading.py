"""The tone of each node: its heat in a profile, or its verdict in a comparison."""

from collections.abc import Container

from benchmark.core.units import format_quantity
from benchmark.graphs.timing import Timing

UNTIMED = "untimed"

# The share of the hottest node's time above which each tone starts.
_HEAT = {"heat-4": 0.6, "heat-3": 0.3, "heat-2": 0.1, "heat-1": 0.02}
_COLD = "heat-0"
_VERDICT_MEANINGS = {
    "slower": "slower",
    "faster": "faster",
    "new": "only in the treatment",
    "unchanged": "no significant change",
}


class Shading:
    """A tone is the name of a class in graph.css."""

    def __init__(self, hottest_time: float, is_comparison: bool) -> None:
        self._is_comparison = is_comparison
        # Rounded, so that the legend reads easily and is still exact.
        self._floors = {tone: float(f"{hottest_time * share:.2g}") for tone, share in _HEAT.items()}

    def tone(self, timing: Timing, time: float) -> str:
        if self._is_comparison:
            return str(timing.verdict) if timing.stands_out else "unchanged"
        for tone, floor in self._floors.items():
            if time > floor:
                return tone
        return _COLD

    def legend(self, used_tones: Container[str]) -> list[tuple[str, str]]:
        meanings = self._meanings() | {UNTIMED: "no time of its own"}
        return [(tone, meaning) for tone, meaning in meanings.items() if tone in used_tones]

    def _meanings(self) -> dict[str, str]:
        if self._is_comparison:
            return _VERDICT_MEANINGS
        meanings = {}
        for tone, floor in self._floors.items():
            meanings[tone] = f"over {format_quantity(floor, 'us')}"
        lowest = min(self._floors.values())
        meanings[_COLD] = f"up to {format_quantity(lowest, 'us')}"
        return meanings
