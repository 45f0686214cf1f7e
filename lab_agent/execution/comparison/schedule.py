"""Compares two sides: rehearse, launch pairs until a verdict, then name the operators."""

import time

from benchmark.core.errors import UserError
from benchmark.core.jobs.plan import USUAL_PAIRS, CompareOptions
from benchmark.core.jobs.progress import ProgressKind
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.metrics import ask_for_direction
from benchmark.core.spec.cell import Cell
from benchmark.core.verdicts import paired
from benchmark.core.verdicts.builds import Build, own_settings
from benchmark.core.verdicts.comparison import Comparison, Verdict, with_lost_accuracy
from benchmark.core.verdicts.readings import Key, LaunchedPair
from benchmark.core.verdicts.stopping import analysis_due
from benchmark.core.verdicts.subjects import named
from benchmark.core.verdicts.wording import describe, label
from lab_agent.execution.comparison.answers import Agreement, compare_answers, read_answers
from lab_agent.execution.comparison.pairs import PairLauncher
from lab_agent.execution.comparison.rehearsal import Sides, rehearse
from lab_agent.frameworks.runner import Task
from lab_agent.launch.batch_builder import with_params
from lab_agent.launch.builds import build_files
from lab_agent.launch.context import JobContext
from lab_agent.launch.report import conclude_cell
from lab_agent.launch.run import TimedOut
from lab_agent.launch.setup import Setup
from lab_agent.launch.stage import prepare_cell

# With fewer, no operator can stand out among many.
_FEWEST_PROFILED_PAIRS = 8
_PROFILED_PAIRS_IN_TURNS = 10


class ComparisonRun:
    """One cell's comparison on one device. If it fails, the finished launches are still stored."""

    def __init__(
        self, context: JobContext, control: Cell, treatment: Cell, options: CompareOptions
    ) -> None:
        self._context = context
        self._options = options
        self._control = Setup(context, control, "control")
        self._treatment = Setup(context, treatment, "treatment")
        self.sides: Sides = {"control": self._control, "treatment": self._treatment}
        self.comparisons: list[Comparison] = []
        self._launcher = PairLauncher(context, self.sides, options)
        self._started = 0.0

    def run(self) -> list[Measurement]:
        """Fill `comparisons` and store both sides. Gives the treatment's results."""
        found = self._launcher.found
        try:
            for side, setup in self.sides.items():
                with setup.blame_on_error():
                    found[side] += prepare_cell(setup)
            self._compare()
            for side, setup in self.sides.items():
                with setup.blame_on_error():
                    found[side] += conclude_cell(setup)
        except UserError as fault:
            for side, setup in self.sides.items():
                setup.batch.store_incomplete(found[side])
            raise self._naming_the_side(fault) from None
        self._control.batch.store(found["control"])
        return self._treatment.batch.store(found["treatment"])

    def _compare(self) -> None:
        self._launcher.rehearsal = rehearse(self._context, self.sides)
        # --max-time counts from here, so that a slow rehearsal leaves time for the pairs.
        self._started = time.monotonic()

        # The first pair shows which metrics gate, and whether the answers agree.
        pairs = [self._launcher.launch()]
        keys = paired.primary_keys(self._treatment.cell, pairs[0].treatment)
        agreement = self._compare_answers()

        primaries, error_rate = self._launch_until_decided(keys, pairs)

        others = paired.judge_others(keys, pairs, error_rate, self._options.margins)
        others = [self._with_origin(other) for other in others]
        for primary in primaries:
            gating = self._with_gate_details(primary, agreement, pairs)
            self.comparisons.append(with_lost_accuracy(gating, others))
        self.comparisons += others

        self._name_operators(keys, pairs)

    def _compare_answers(self) -> Agreement:
        agreement = compare_answers(read_answers(self._control), read_answers(self._treatment))
        if self._options.min_similarity is not None and not agreement.outputs:
            cure = "List a .npy file that the program writes in output_files."
            raise UserError(f"--min-similarity has no outputs to check. {agreement.note or cure}")
        return agreement

    def _launch_until_decided(
        self, keys: list[Key], pairs: list[LaunchedPair]
    ) -> tuple[list[Comparison], float]:
        """Add to `pairs`. Gives each key's verdict, and the error rate of the last analysis."""
        family = self._options.family * len(keys)
        judged: dict[Key, Comparison] = {}
        undecided = keys
        while True:
            paired.require_primaries(keys, pairs[0], pairs[-1])
            is_last = self._must_stop(len(pairs))
            analysis = analysis_due(len(pairs), family, is_last)
            if analysis:
                for key in undecided:
                    judged[key] = self._judge(key, pairs, analysis.error)
                undecided = [key for key in keys if judged[key].verdict == Verdict.INCONCLUSIVE]
                if is_last or not undecided:
                    return [judged[key] for key in keys], analysis.error
            pairs.append(self._launcher.launch())

    def _must_stop(self, pairs: int) -> bool:
        """Neither time nor size depends on the coin, so stopping for them keeps the error rate."""
        if self._options.is_spent(pairs, self._seconds):
            return True
        return pairs >= USUAL_PAIRS and self._launcher.is_full

    def _judge(self, key: Key, pairs: list[LaunchedPair], error_rate: float) -> Comparison:
        comparison = paired.judge_primary(key, pairs, error_rate, self._options.margins)
        line = f"So far, {label(comparison)} is {describe(comparison)}"
        self._context.announce(ProgressKind.INTERIM_VERDICT, line)
        return comparison

    def _name_operators(self, keys: list[Key], pairs: list[LaunchedPair]) -> None:
        """Only for a change: with none, profiled launches would only cost time."""
        # The comparisons begin with those of the keys, in their order.
        changed = []
        for number in range(len(keys)):
            if self.comparisons[number].verdict.is_change:
                changed.append(number)

        # A program that cannot be told to profile may print its operators' times anyway.
        can_profile = all(setup.can_profile for setup in self.sides.values())
        if can_profile and changed:
            pairs = self._profile(len(pairs))
        elif can_profile and self._a_budget_lacks_its_metric():
            self._launcher.launch(Task.PROFILE)

        for number in changed:
            operators = paired.judge_operators_of(keys[number], pairs, self._options.seed)
            comparison = self.comparisons[number]
            self.comparisons[number] = comparison.model_copy(update={"operators": operators})

    def _a_budget_lacks_its_metric(self) -> bool:
        """Such a budget may name an operator, which only a profiled launch times."""
        found = self._launcher.found["treatment"]
        return not all(named(name, found) for name in self._treatment.cell.test.budget)

    def _profile(self, pairs_for_verdict: int) -> list[LaunchedPair]:
        # Without turns, a change that took many pairs to see takes as many to find in its parts.
        most = USUAL_PAIRS if self._launcher.rehearsal.obstacle else _PROFILED_PAIRS_IN_TURNS
        count = min(pairs_for_verdict, most)
        line = f"Profiling {count} more pairs, to name the operators."
        self._context.announce(ProgressKind.PROFILING, line)
        max_time = self._options.max_time
        pairs: list[LaunchedPair] = []
        while len(pairs) < count:
            pairs.append(self._launcher.launch(Task.PROFILE))
            is_late = max_time and self._seconds > max_time
            if is_late and len(pairs) >= _FEWEST_PROFILED_PAIRS:
                break
        return pairs

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _with_gate_details(
        self, primary: Comparison, agreement: Agreement, pairs: list[LaunchedPair]
    ) -> Comparison:
        options = self._options
        obstacle = self._launcher.rehearsal.obstacle

        seconds_needed = None
        if primary.pairs_needed and len(pairs) != options.max_pairs:
            seconds_needed = self._seconds / len(pairs) * primary.pairs_needed

        note = primary.note
        undirected = paired.undirected_metrics(pairs)
        if undirected:
            note = f"{note} {ask_for_direction(undirected[0])}".strip()

        details = {
            "dropped": self._launcher.dropped,
            "turns": not obstacle,
            "turns_note": obstacle,
            "seconds_needed": seconds_needed,
            "undecided_passes": options.undecided_passes,
            "outputs": agreement.outputs,
            "answers_differ": agreement.differ,
            "outputs_note": agreement.note,
            "min_similarity": options.min_similarity,
            "control_build": self._build(self._control.cell, self._treatment.cell),
            "treatment_build": self._build(self._treatment.cell, self._control.cell),
            "note": note,
        }
        return self._with_origin(primary).model_copy(update=details)

    def _with_origin(self, comparison: Comparison) -> Comparison:
        """Add the device, the coin's seed, and the parameters that both sides share."""
        control = self._control.batch.params
        treatment = self._treatment.batch.params
        shared = {name: value for name, value in treatment.items() if control.get(name) == value}
        origin = {"device": self._context.device.info.kind, "seed": self._options.seed}
        return with_params(comparison, shared).model_copy(update=origin)

    def _build(self, cell: Cell, other: Cell) -> Build:
        return Build(
            files=build_files(self._context, cell),
            settings=own_settings(cell.settings, other.settings),
        )

    def _naming_the_side(self, fault: UserError) -> UserError:
        launched = self._launcher.launched
        when = f" in pair {launched}" if launched else ""
        kind = TimedOut if isinstance(fault, TimedOut) else UserError
        for side, setup in self.sides.items():
            if setup.is_at_fault:
                return kind(f"The {side} failed{when}: {fault}")
        return fault
