"""What a comparison found, as jobs store it and as commands, pages and alerts read it."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

from pydantic import Field

from benchmark.core.fields import Count, Message, Name, Number, Text
from benchmark.core.results.facts import name_unless_in
from benchmark.core.results.measurement import Subject
from benchmark.core.results.metrics import direction
from benchmark.core.results.modules import folded, in_tree_order
from benchmark.core.results.result import Side
from benchmark.core.status import REGRESSED, UNDECIDED
from benchmark.core.verdicts.builds import Build
from benchmark.core.verdicts.kinds import Kind, kind_of
from benchmark.core.verdicts.rules import Rule


class Verdict(StrEnum):
    """`slower` is worse in the metric's own direction, such as more memory or a lower rate."""

    SLOWER = "slower"
    FASTER = "faster"
    SAME = "same"
    INCONCLUSIVE = "inconclusive"

    @property
    def is_change(self) -> bool:
        return self in (Verdict.SLOWER, Verdict.FASTER)


class Judgement(Message):
    """Changes are fractions of the control: 0.05 is 5% more, whether or not more is better."""

    verdict: Verdict
    change: Number
    low: Number | None = Field(None, description="With too few launches there is no interval")
    high: Number | None = None
    confidence: Number | None = Field(None, description="Of the interval")
    margin: Number
    pairs: Count = Field(description="For stored runs, the launches of the side that has fewer")
    pairs_needed: Count | None = Field(
        None, description="About how many would settle an inconclusive verdict"
    )
    control: Number | None = Field(description="The median of its launches, if there were any")
    treatment: Number | None
    note: Text = ""


class Pair(Message):
    """One launch of each side, each as one number."""

    control: Number
    treatment: Number
    first: Side
    change: Number | None = Field(None, description="Where they took turns: from turn to turn")

    @property
    def own_change(self) -> float | None:
        if self.change is not None:
            return self.change
        if self.control <= 0:
            return None
        return self.treatment / self.control - 1


class Outputs(Message):
    """How far the two sides' answers to the same inputs agree, for the output that agrees least."""

    cosine_similarity: Number
    max_abs_error: Number


class DroppedPair(Message):
    number: Count = Field(description="Among all the pairs that were launched, from 1")
    reason: Text


class OperatorChange(Message):
    """Times are in `us`. An operator that one side lacks has no time there, and no `change`."""

    name: Name
    op_type: Name = ""
    control: Number | None = None
    treatment: Number | None = None
    added: Number = Field(description="Negative where time was saved")
    change: Number | None = None
    p_value: Number | None = Field(None, description="Corrected for the number of operators")
    in_model: Name = Field("", description="The user's words for it, where they differ from `name`")
    module: Name = ""

    @property
    def called(self) -> str:
        return self.in_model or self.name

    @property
    def run_as(self) -> str:
        return name_unless_in(self.called, self.name)


class OperatorFindings(Message):
    """Each list is ranked by the time added or saved, and holds its first hundred."""

    pairs: Count
    tested: Count = Field(description="How many operators both sides have")
    changed: list[OperatorChange] = Field(default_factory=list)
    changed_types: list[OperatorChange] = Field(default_factory=list)
    changed_modules: list[OperatorChange] = Field(
        default_factory=list,
        description="Where the graphs differ. Another hundred may follow, of single blocks",
    )
    unmatched: list[OperatorChange] = Field(default_factory=list)

    @property
    def responsible(self) -> list[OperatorChange]:
        """Those that explain the change.

        A slow operator also cools the caches of others, which moves them a little.
        """
        total = sum(abs(change.added) for change in self.changed)
        return [change for change in self.changed if abs(change.added) >= total / 100]


def main_modules(changes: Sequence[OperatorChange], count: int) -> list[OperatorChange]:
    """The largest of ranked changes, with repeated blocks together, in the order of their tree."""
    whole = [change for change in changes if folded(change.name) == change.name]
    largest = {change.name: change for change in whole[:count]}
    sizes = {name: abs(change.added) for name, change in largest.items()}
    return [largest[name] for name in in_tree_order(sizes)]


class Comparison(Judgement, Subject):
    """One metric of one test on one device. The subject is the treatment's."""

    device: Name = ""
    primary: bool = Field(
        False, description="Only a primary metric gates, and only its error rate is promised"
    )
    interleaved: bool = True
    seed: Count | None = Field(None, description="Of the coin that ordered each pair")
    samples: list[Pair] = Field(
        default_factory=list, description="Of a primary metric, in the order launched"
    )
    dropped: list[DroppedPair] = Field(default_factory=list)
    operators: OperatorFindings | None = None

    control_build: Build | None = None
    treatment_build: Build | None = None
    identical: bool = Field(
        False, description="The sides have the same bytes and settings, and were not run"
    )
    turns: bool = Field(False, description="The two launches of each pair took turns")
    turns_note: Text = Field("", description="Why they did not")
    seconds_needed: Number | None = Field(
        None, description="For `pairs_needed`, where a time budget ended it"
    )
    undecided_passes: bool = False

    outputs: Outputs | None = None
    answers_differ: bool = False
    outputs_note: Text = Field("", description="Which output that is, or why none was compared")
    min_similarity: Number | None = None

    @property
    def is_regression(self) -> bool:
        return self.primary and self.verdict == Verdict.SLOWER

    @property
    def worst_change(self) -> float | None:
        """The end of the interval that lies towards `slower`."""
        return self.low if self._more_is_better else self.high

    @property
    def is_undecided(self) -> bool:
        """It gates, has no verdict, and may still be worse by the margin."""
        if not self.primary or self.verdict != Verdict.INCONCLUSIVE:
            return False
        return Rule(self.margin, not self._more_is_better).allows_loss(self.low, self.high)

    @property
    def is_dissimilar(self) -> bool:
        if not self.outputs or self.min_similarity is None:
            return False
        return self.outputs.cosine_similarity < self.min_similarity

    @property
    def exit_status(self) -> int:
        if self.is_regression or self.is_dissimilar:
            return REGRESSED
        if self.is_undecided and not self.undecided_passes:
            return UNDECIDED
        return 0

    @property
    def _more_is_better(self) -> bool:
        return direction(self.metric, self.unit, self.better) == "higher"


def severity_rank(comparison: Comparison) -> tuple[int, float]:
    """Sorts the worst first."""
    # Its rank is the place of the first of these that holds.
    worst_first = [
        comparison.is_regression,
        comparison.is_dissimilar,
        comparison.is_undecided,
        comparison.answers_differ,
        comparison.verdict == Verdict.INCONCLUSIVE,
        comparison.verdict == Verdict.FASTER,
        not comparison.identical,
        comparison.identical,
    ]
    return worst_first.index(True), -abs(comparison.change)


def most_severe(comparisons: Iterable[Comparison]) -> Comparison | None:
    primaries = (comparison for comparison in comparisons if comparison.primary)
    return min(primaries, key=severity_rank, default=None)


def with_lost_accuracy(primary: Comparison, others: Iterable[Comparison]) -> Comparison:
    """A worse accuracy in the same test shows that the answers differ, though it does not gate."""
    if primary.answers_differ:
        return primary
    for other in others:
        is_loss = other.verdict == Verdict.SLOWER and kind_of(other) == Kind.ACCURACY
        if is_loss and not other.primary and other.key.test == primary.key.test:
            note = f"The treatment's {other.metric} is worse."
            return primary.model_copy(update={"answers_differ": True, "outputs_note": note})
    return primary
