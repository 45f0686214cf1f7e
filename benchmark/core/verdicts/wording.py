"""Verdicts in words, the same in a terminal, a summary, a page and an alert."""

import math
from typing import Protocol

from benchmark.core.results.measurement import Params
from benchmark.core.spec.cell import cell_label
from benchmark.core.units import format_number
from benchmark.core.verdicts.comparison import Comparison, Verdict
from benchmark.core.verdicts.kinds import Kind, kind_of
from benchmark.core.verdicts.stopping import MOST_PAIRS
from benchmark.core.verdicts.subjects import title

NOT_INTERLEAVED = (
    "These runs were not interleaved, so a device that drifted between them looks like a change."
)
IDENTICAL = (
    "The two sides are identical, in their bytes and their settings, so nothing was compared."
)
_MOST_STORED_LAUNCHES = 100
# For `slower`, and for `faster`.
_WORDS = {Kind.SPEED: ("slower", "faster"), Kind.SIZE: ("larger", "smaller")}


class Labelled(Protocol):
    """A result, a verdict, a budget or a cell's outcome."""

    @property
    def identifier(self) -> str: ...

    @property
    def params(self) -> Params: ...


def percent(fraction: float | None) -> str:
    if fraction is None:
        return "–"
    if abs(fraction) >= 1e7:
        return f"{fraction * 100:+.1e}%"
    if abs(fraction) >= 10:
        return f"{fraction:+,.0%}"
    # Adding zero turns a negative zero into a plain one.
    return f"{round(fraction, 3) + 0:+.1%}"


def label(subject: Labelled) -> str:
    return cell_label(subject.identifier, subject.params)


def word(comparison: Comparison) -> str:
    """The verdict in the word that fits its metric: less memory is `smaller`."""
    if not comparison.verdict.is_change:
        return comparison.verdict.value
    worse, better = _WORDS.get(kind_of(comparison), ("worse", "better"))
    if kind_of(comparison) == Kind.SIZE and comparison.better == "higher":
        worse, better = better, worse
    return worse if comparison.verdict == Verdict.SLOWER else better


def headline(comparison: Comparison) -> str:
    """The word with both of its caveats, as in `faster, but the answers differ`."""
    return gate_word(comparison) + _answers_caveat(comparison)


def gate_word(comparison: Comparison) -> str:
    """The word with what it means for the gate, as in `inconclusive (gate not passed)`."""
    return word(comparison) + _gate_caveat(comparison)


def _gate_caveat(comparison: Comparison) -> str:
    if comparison.is_undecided and not comparison.undecided_passes:
        return " (gate not passed)"
    if comparison.identical:
        return " (identical)"
    return ""


def _answers_caveat(comparison: Comparison) -> str:
    if comparison.answers_differ or comparison.is_dissimilar:
        return ", but the answers differ"
    return ""


def badge(comparison: Comparison) -> str:
    """The headline with its change, as in `faster -31.0%, but the answers differ`."""
    if comparison.identical:
        return headline(comparison)
    caveats = _gate_caveat(comparison) + _answers_caveat(comparison)
    return f"{word(comparison)} {change(comparison)}{caveats}"


def change(comparison: Comparison) -> str:
    if comparison.identical:
        return "–"
    return _amount(comparison.change, comparison)


def interval(comparison: Comparison) -> str:
    if comparison.low is None or comparison.high is None or comparison.identical:
        return "–"
    return f"{_amount(comparison.low, comparison)} to {_amount(comparison.high, comparison)}"


def describe(comparison: Comparison) -> str:
    """Such as `slower: latency +5.1% (+4.0% to +6.3%) in 10 pairs`."""
    if comparison.identical:
        return headline(comparison)
    verdict = word(comparison) + _answers_caveat(comparison)
    found = f"{title(comparison)} {change(comparison)}"
    if comparison.low is not None:
        found += f" ({interval(comparison)})"
    return f"{verdict}: {found} in {_launches(comparison.pairs, comparison)}"


def remarks(comparison: Comparison) -> list[str]:
    """All that a reader must know of a primary metric's verdict, the most severe first."""
    sentences = [
        answers(comparison),
        gate(comparison),
        advice(comparison),
        method(comparison),
        comparison.note,
    ]
    return [sentence for sentence in sentences if sentence]


def answers(comparison: Comparison) -> str:
    outputs = comparison.outputs
    if not outputs:
        opening = "The answers differ. " if comparison.answers_differ else ""
        return opening + comparison.outputs_note
    largest = format_number(outputs.max_abs_error)
    figures = f"cosine similarity {similarity(comparison)}, largest difference {largest}"
    if comparison.is_dissimilar:
        figures += f". That is below --min-similarity {comparison.min_similarity:g}"
    elif not comparison.answers_differ:
        return f"The answers agree: {figures}."
    return f"The answers differ: {figures}. {comparison.outputs_note}".strip()


def similarity(comparison: Comparison) -> str:
    if not comparison.outputs:
        return "–"
    return f"{comparison.outputs.cosine_similarity:.6g}"


def gate(comparison: Comparison) -> str:
    """What an inconclusive verdict means for the exit status."""
    if comparison.verdict != Verdict.INCONCLUSIVE:
        return ""
    loss = "slowdown" if kind_of(comparison) == Kind.SPEED else "change for the worse"
    feared = f"A {loss} of {comparison.margin * 100:g}%"
    if not comparison.is_undecided:
        return f"{feared} is ruled out, so the gate passes."
    if comparison.undecided_passes:
        return f"{feared} is not ruled out. The gate passes only because of --undecided pass."
    return f"{feared} is not ruled out, so the gate does not pass."


def advice(comparison: Comparison) -> str:
    """What would settle an inconclusive verdict."""
    needed = comparison.pairs_needed
    if comparison.verdict != Verdict.INCONCLUSIVE or not needed:
        return ""
    option = _option_for(needed, comparison)
    if comparison.low is None:
        made = _launches(comparison.pairs, comparison)
        return f"No verdict is possible with {made}: it takes at least {option}."
    most = MOST_PAIRS if comparison.interleaved else _MOST_STORED_LAUNCHES
    if needed > most:
        margin = f"{comparison.margin * 100:g}%"
        return f"It is too noisy to settle at a margin of {margin}: quiet it, or widen --margin."
    return f"About {_launches(needed, comparison)} would settle it ({option}), or a wider --margin."


def method(comparison: Comparison) -> str:
    """How the two sides were launched."""
    if comparison.identical:
        return IDENTICAL
    if not comparison.interleaved:
        return NOT_INTERLEAVED
    if comparison.turns:
        return "The two launches of each pair took turns."
    cause = f", since {comparison.turns_note}" if comparison.turns_note else ""
    return f"The two launches of each pair went one after the other{cause}."


def _amount(fraction: float, comparison: Comparison) -> str:
    """An accuracy changes by so much, not by so many percent: an error may grow from nothing."""
    if kind_of(comparison) != Kind.ACCURACY:
        return percent(fraction)
    size = abs(comparison.control or comparison.treatment or 0)
    difference = fraction * size
    sign = "-" if difference < 0 else "+"
    return sign + format_number(abs(difference))


def _option_for(launches: int, comparison: Comparison) -> str:
    if not comparison.interleaved:
        return f"--set launches={launches}"
    if comparison.seconds_needed is None:
        return f"--max-pairs {launches}"
    # With some to spare, since pairs differ in how long they take.
    seconds = 1.2 * comparison.seconds_needed
    if seconds < 120:
        return f"--max-time {math.ceil(seconds)}s"
    return f"--max-time {math.ceil(seconds / 60)}min"


def _launches(count: int, comparison: Comparison) -> str:
    if comparison.interleaved:
        return "1 pair" if count == 1 else f"{count} pairs"
    return "1 launch a side" if count == 1 else f"{count} launches a side"
