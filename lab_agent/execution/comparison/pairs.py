"""Launches one pair after another: in turns where both sides can, else one after the other."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from benchmark.core import limits
from benchmark.core.jobs.plan import USUAL_PAIRS, CompareOptions
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import Side
from benchmark.core.verdicts.comparison import DroppedPair
from benchmark.core.verdicts.readings import LaunchedPair, read_launch
from lab_agent.execution.comparison.rehearsal import Rehearsal, Sides, iteration_seconds
from lab_agent.execution.comparison.rounds import generations_for, plan_rounds
from lab_agent.execution.comparison.turns import CannotTakeTurns, launch_in_turns
from lab_agent.frameworks.options import Options
from lab_agent.frameworks.runner import Task
from lab_agent.launch.context import JobContext
from lab_agent.launch.launch import UNSETTLED
from lab_agent.launch.launcher import measure
from lab_agent.launch.setup import Setup
from lab_agent.probes import PROBES


class PairLauncher:
    """`found` gathers what the launches of each side have measured, less the dropped pairs."""

    def __init__(self, context: JobContext, sides: Sides, options: CompareOptions) -> None:
        self._context = context
        self._sides = sides
        self._coin = random.Random(f"{options.seed} {sides['treatment'].cell.label}")
        self._most_dropped = (options.max_pairs or USUAL_PAIRS) // 4
        self.rehearsal = Rehearsal()
        self.found: dict[Side, list[Measurement]] = {"control": [], "treatment": []}
        self.dropped: list[DroppedPair] = []
        self.launched = 0

    @property
    def is_full(self) -> bool:
        """Whether the samples of one more pair might be too many to store."""
        measurements = self.found["control"] + self.found["treatment"]
        samples = sum(len(measurement.values) for measurement in measurements)
        return samples + samples / self.launched > limits.SAMPLES_PER_RESULT

    def launch(self, task: Task = Task.MEASURE) -> LaunchedPair:
        """A pair for which the device was not fit is dropped, and launched again."""
        while True:
            starts = {side: len(found) for side, found in self.found.items()}
            order: list[Side] = ["control", "treatment"]
            if self._coin.random() >= 0.5:
                order.reverse()
            self.launched += 1
            with self._without_earlier_reasons():
                iterations = self._launch(order, task)
                reason = self._why_unsettled()

            # A device that never settles still gets a verdict. The coin keeps it fair.
            if not reason or len(self.dropped) >= self._most_dropped:
                break
            self.dropped.append(DroppedPair(number=self.launched, reason=reason))
            self._context.say(f"Dropped pair {self.launched}: {reason}")
            for side, start in starts.items():
                del self.found[side][start:]

        readings = {}
        for side, start in starts.items():
            readings[side] = read_launch(self._sides[side].cell, self.found[side][start:])
        return LaunchedPair(readings["control"], readings["treatment"], order[0], iterations)

    def _launch(self, order: list[Side], task: Task) -> int:
        """Gives how many iterations the sides made in turns."""
        if not self.rehearsal.obstacle:
            try:
                return self._in_turns(order, task)
            except CannotTakeTurns as fault:
                # Later on it is a real failure, since the two have been seen to work side by side.
                if self.launched > 1:
                    raise
                self._give_up_turns(fault)
        self._one_after_the_other(order, task)
        return 0

    def _one_after_the_other(self, order: list[Side], task: Task) -> None:
        for side in order:
            self._context.say(f"Pair {self.launched}: {side}")
            setup = self._sides[side]
            with setup.blame_on_error():
                self.found[side] += measure(setup, task, PROBES)

    def _in_turns(self, order: list[Side], task: Task) -> int:
        self._context.say(f"Pair {self.launched}: {order[0]} and {order[1]}, in turns")
        setups = [self._sides[side] for side in order]
        asked = _iterations_asked(setups)
        if self.rehearsal.generates and not asked:
            asked = generations_for(self.rehearsal.seconds)
        is_profiled = task == Task.PROFILE
        rounds = plan_rounds(self.rehearsal.seconds, asked, is_profiled, self._coin)

        taken = launch_in_turns(self._context, setups, task, rounds, self._coin)
        for side, measurements in zip(order, taken.measurements, strict=True):
            self.found[side] += measurements

        if not is_profiled:
            # A rehearsal is brief and may have met a busy spell, which would make all pairs short.
            seconds = min(self.rehearsal.seconds, iteration_seconds(taken.measurements))
            self.rehearsal = replace(self.rehearsal, seconds=seconds)
        return taken.iterations

    def _give_up_turns(self, fault: CannotTakeTurns) -> None:
        self._context.say(f"The sides cannot take turns. {fault}")
        self.rehearsal = Rehearsal(obstacle=fault.cause)
        for setup in self._sides.values():
            setup.is_at_fault = False

    def _why_unsettled(self) -> str:
        for setup in self._sides.values():
            reason = setup.batch.conditions.get(UNSETTLED)
            if reason:
                return str(reason)
        return ""

    @contextmanager
    def _without_earlier_reasons(self) -> Iterator[None]:
        """Hide why earlier pairs were unsettled. The stored results still get those reasons."""
        earlier = {}
        for side, setup in self._sides.items():
            earlier[side] = setup.batch.conditions.pop(UNSETTLED, "")
        try:
            yield
        finally:
            for side, reason in earlier.items():
                if reason:
                    self._sides[side].batch.conditions.setdefault(UNSETTLED, reason)


def _iterations_asked(setups: list[Setup]) -> int | None:
    """The larger of the sides' `iter`, if either gives one."""
    asked = []
    for setup in setups:
        iterations = Options(setup.cell).count("iter", 1, 10**7)
        if iterations:
            asked.append(iterations)
    return max(asked, default=None)
