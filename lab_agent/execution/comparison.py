"""Compares two sides: rehearse, launch pairs until a verdict, then name the operators."""

import time
from contextlib import suppress

from benchmark.core.errors import UserError
from benchmark.core.jobs.plan import USUAL_PAIRS, CompareOptions
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.metrics import ask_for_direction
from benchmark.core.results.result import MaybeSide, Side
from benchmark.core.spec.cell import Cell
from benchmark.core.verdicts import series
from benchmark.core.verdicts.builds import Build, own_settings
from benchmark.core.verdicts.comparison import Comparison, Verdict, with_lost_accuracy
from benchmark.core.verdicts.series import Key, LaunchedPair
from benchmark.core.verdicts.stopping import look_at
from benchmark.core.verdicts.subjects import named
from benchmark.core.verdicts.wording import describe, label
from lab_agent.execution.answers import Agreement, compare_answers, read_answers
from lab_agent.execution.builds import build_files
from lab_agent.execution.pairs import Pairs
from lab_agent.execution.record import with_params
from lab_agent.execution.rehearsal import rehearse
from lab_agent.execution.trial import Trial
from lab_agent.launch.context import JobContext
from lab_agent.launch.state import Task

# With fewer, no operator can stand out among many.
_FEWEST_PROFILED_PAIRS = 8
_PROFILED_PAIRS_IN_TURNS = 10


class PairedTrial:
    """If `run` fails, the finished launches are stored and `failed` names the side at fault."""

    def __init__(
        self, context: JobContext, control: Cell, treatment: Cell, options: CompareOptions
    ) -> None:
        self.context = context
        self.options = options
        self.trials: dict[Side, Trial] = {
            "control": Trial(context, control, "control"),
            "treatment": Trial(context, treatment, "treatment"),
        }
        self.comparisons: list[Comparison] = []
        self._pairs = Pairs(context, self.trials, options)
        self._started = time.monotonic()

    @property
    def failed(self) -> MaybeSide:
        return next((side for side, trial in self.trials.items() if trial.is_at_fault), "")

    def run(self) -> list[Measurement]:
        """Fill `comparisons` and store both sides. Gives the treatment's results."""
        found = self._pairs.found
        try:
            for side, trial in self.trials.items():
                with trial.blamed():
                    found[side] += trial.prepare()
            self._compare()
            for side, trial in self.trials.items():
                with trial.blamed():
                    found[side] += trial.conclude()
        except UserError as fault:
            for side, trial in self.trials.items():
                trial.record.conditions["incomplete"] = True
                with suppress(UserError):
                    trial.record.store(found[side])
            if not self.failed:
                raise
            when = f" in pair {self._pairs.launched}" if self._pairs.launched else ""
            raise type(fault)(f"The {self.failed} failed{when}: {fault}") from None
        self.trials["control"].record.store(found["control"])
        return self.trials["treatment"].record.store(found["treatment"])

    def _compare(self) -> None:
        self._pairs.rehearsal = rehearse(self.context, self.trials)
        self._started = time.monotonic()
        pairs = [self._pairs.launch()]
        keys = series.primary_keys(self.trials["treatment"].cell, pairs[0].treatment)
        agreement = self._agreement()
        primaries, error = self._decide(keys, pairs)

        others = series.judge_others(keys, pairs, error, self.options.margins)
        others = [self._with_origin(other) for other in others]
        primaries = [self._gating(primary, agreement, pairs) for primary in primaries]
        self.comparisons = [with_lost_accuracy(primary, others) for primary in primaries] + others
        self._explain(keys, pairs)

    def _agreement(self) -> Agreement:
        agreement = compare_answers(*map(read_answers, self.trials.values()))
        if self.options.min_similarity is not None and not agreement.outputs:
            cure = "List a .npy file that the program writes in output_files."
            raise UserError(f"--min-similarity has no outputs to check. {agreement.note or cure}")
        return agreement

    def _decide(self, keys: list[Key], pairs: list[LaunchedPair]) -> tuple[list[Comparison], float]:
        """Add pairs until each key has its verdict.

        Also gives the error that the last look spent.
        """
        options = self.options
        judged: dict[Key, Comparison] = {}
        waiting = keys
        while True:
            series.require(keys, pairs[0], pairs[-1])
            # Neither time nor size depends on the coin, so they may decide the last look.
            is_last = options.is_spent(len(pairs), self._seconds)
            is_last |= len(pairs) >= USUAL_PAIRS and self._pairs.is_full
            if look := look_at(len(pairs), options.family * len(keys), is_last):
                for key in waiting:
                    judged[key] = series.judge_primary(key, pairs, look.error, options.margins)
                    self.context.say(f"Look: {label(judged[key])} is {describe(judged[key])}")
                waiting = [key for key in keys if judged[key].verdict == Verdict.INCONCLUSIVE]
                if is_last or not waiting:
                    return [judged[key] for key in keys], look.error
            pairs.append(self._pairs.launch())

    def _explain(self, keys: list[Key], pairs: list[LaunchedPair]) -> None:
        """Name the operators behind each change.

        With no change, profiled launches would only cost time.
        """
        changed = [
            number for number in range(len(keys)) if self.comparisons[number].verdict.is_change
        ]
        if all(trial.recipe.profile_commands for trial in self.trials.values()):
            budgets = self.trials["treatment"].cell.test.budget
            if changed:
                # Without turns, a change that took many pairs to see takes as many to find in its
                # parts.
                most = USUAL_PAIRS if self._pairs.rehearsal.obstacle else _PROFILED_PAIRS_IN_TURNS
                pairs = self._profile(min(len(pairs), most))
            elif not all(named(name, self._pairs.found["treatment"]) for name in budgets):
                # A budget may be an operator's.
                self._pairs.launch(Task.PROFILE)
        for number in changed:
            findings = series.judge_operators_of(keys[number], pairs, self.options.seed)
            self.comparisons[number] = self.comparisons[number].model_copy(
                update={"operators": findings}
            )

    def _profile(self, count: int) -> list[LaunchedPair]:
        self.context.say(f"Profiling {count} more pairs, to name the operators.")
        pairs: list[LaunchedPair] = []
        while len(pairs) < count:
            pairs.append(self._pairs.launch(Task.PROFILE))
            is_late = self.options.max_time and self._seconds > self.options.max_time
            if is_late and len(pairs) >= _FEWEST_PROFILED_PAIRS:
                break
        return pairs

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._started

    def _gating(
        self, primary: Comparison, agreement: Agreement, pairs: list[LaunchedPair]
    ) -> Comparison:
        options, obstacle = self.options, self._pairs.rehearsal.obstacle
        control, treatment = self.trials["control"].cell, self.trials["treatment"].cell
        seconds_needed = None
        if primary.pairs_needed and len(pairs) != options.max_pairs:
            seconds_needed = self._seconds / len(pairs) * primary.pairs_needed
        notes = [
            primary.note,
            *(ask_for_direction(metric) for metric in series.undirected(pairs)[:1]),
        ]
        details = {
            "dropped": self._pairs.dropped,
            "turns": not obstacle,
            "turns_note": obstacle,
            "seconds_needed": seconds_needed,
            "undecided_passes": options.undecided_passes,
            "outputs": agreement.outputs,
            "answers_differ": agreement.differ,
            "outputs_note": agreement.note,
            "min_similarity": options.min_similarity,
            "control_build": self._build(control, treatment),
            "treatment_build": self._build(treatment, control),
            "note": " ".join(filter(None, notes)),
        }
        return self._with_origin(primary).model_copy(update=details)

    def _with_origin(self, comparison: Comparison) -> Comparison:
        control, treatment = (trial.record.params for trial in self.trials.values())
        shared = {key: value for key, value in treatment.items() if control.get(key) == value}
        origin = {"device": self.context.device.info.kind, "seed": self.options.seed}
        return with_params(comparison, shared).model_copy(update=origin)

    def _build(self, cell: Cell, other: Cell) -> Build:
        return Build(
            files=build_files(self.context, cell),
            settings=own_settings(cell.settings, other.settings),
        )
