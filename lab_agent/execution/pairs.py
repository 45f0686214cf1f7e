"""Launches one pair after another: in turns where both sides can, else one side after the other."""

import random
from collections.abc import Mapping

from benchmark.core import limits
from benchmark.core.jobs.plan import USUAL_PAIRS, CompareOptions
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import Side
from benchmark.core.verdicts.comparison import DroppedPair
from benchmark.core.verdicts.series import LaunchedPair, read_launch
from lab_agent.execution.rehearsal import Rehearsal, Trials, iteration_seconds
from lab_agent.execution.rounds import plan_rounds
from lab_agent.execution.turns import CannotTakeTurns, launch_in_turns
from lab_agent.frameworks.options import Options
from lab_agent.launch.context import JobContext
from lab_agent.launch.state import UNSETTLED, Task

Found = dict[Side, list[Measurement]]


class Pairs:
    """`found` gathers what the launches of each side have measured, less the dropped pairs."""

    def __init__(self, context: JobContext, trials: Trials, options: CompareOptions) -> None:
        self._context = context
        self._trials = trials
        self._coin = random.Random(f"{options.seed} {trials['treatment'].cell.label}")
        self._most_dropped = (options.max_pairs or USUAL_PAIRS) // 4
        self.rehearsal = Rehearsal()
        self.found: Found = {side: [] for side in trials}
        self.dropped: list[DroppedPair] = []
        self.launched = 0

    @property
    def is_full(self) -> bool:
        """Whether the samples of one more pair might be too many to store."""
        samples = sum(
            len(measurement.values) for found in self.found.values() for measurement in found
        )
        return samples * (1 + 1 / self.launched) > limits.SAMPLES_PER_RESULT

    def launch(self, task: Task = Task.MEASURE) -> LaunchedPair:
        while True:
            starts = {side: len(found) for side, found in self.found.items()}
            earlier = {
                side: trial.record.conditions.pop(UNSETTLED, "")
                for side, trial in self._trials.items()
            }
            order: list[Side] = ["control", "treatment"]
            if self._coin.random() >= 0.5:
                order.reverse()
            self.launched += 1
            iterations = self._launch(order, task)
            reason = self._unsettled(earlier)
            # A device that never settles still gets a verdict: the coin keeps it fair, if less
            # sharp.
            if not reason or len(self.dropped) >= self._most_dropped:
                break
            self.dropped.append(DroppedPair(number=self.launched, reason=reason))
            self._context.say(f"Dropped pair {self.launched}: {reason}")
            for side, start in starts.items():
                del self.found[side][start:]
        control, treatment = (
            read_launch(trial.cell, self.found[side][starts[side] :])
            for side, trial in self._trials.items()
        )
        return LaunchedPair(control, treatment, order[0], iterations)

    def _launch(self, order: list[Side], task: Task) -> int:
        """Gives how many iterations the sides made in turns."""
        if not self.rehearsal.obstacle:
            try:
                return self._in_turns(order, task)
            except CannotTakeTurns as fault:
                # Later on it is a result, since the two have been seen to work side by side.
                if self.launched > 1:
                    raise
                self._context.say(f"The sides cannot take turns. {fault}")
                self.rehearsal = Rehearsal(fault.cause)
                for trial in self._trials.values():
                    trial.is_at_fault = False
        for side in order:
            self._context.say(f"Pair {self.launched}: {side}")
            with self._trials[side].blamed():
                self.found[side] += self._trials[side].launch(task)
        return 0

    def _in_turns(self, order: list[Side], task: Task) -> int:
        self._context.say(f"Pair {self.launched}: {order[0]} and {order[1]}, in turns")
        trials = [self._trials[side] for side in order]
        asked = max(Options(trial.cell).count("iter", 1, 10**7) or 0 for trial in trials)
        rounds = plan_rounds(
            self.rehearsal.seconds, asked or None, task == Task.PROFILE, self._coin
        )
        taken = launch_in_turns(self._context, trials, task, rounds, self._coin)
        for side, measurements in zip(order, taken.measurements, strict=True):
            self.found[side] += measurements
        if task == Task.MEASURE:
            # A rehearsal is brief and may have met a busy spell, which would make all pairs short.
            seconds = min(self.rehearsal.seconds, iteration_seconds(taken.measurements))
            self.rehearsal = Rehearsal(seconds=seconds)
        return taken.iterations

    def _unsettled(self, earlier: Mapping[Side, object]) -> str:
        """Why the device was not fit for the last pair.

        The stored results keep any earlier reason.
        """
        reason = ""
        for side, trial in self._trials.items():
            conditions = trial.record.conditions
            reason = reason or str(conditions.get(UNSETTLED, ""))
            if earlier[side]:
                conditions.setdefault(UNSETTLED, str(earlier[side]))
        return reason
