"""Launches both sides of a pair at once, and lets them take turns."""

import random
import signal
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple, NoReturn

from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Measurement
from lab_agent.deadline import Expired
from lab_agent.execution.conductor import Conducted, conduct, stalled
from lab_agent.execution.rounds import Rounds, Turn, keep_counted
from lab_agent.execution.trial import Trial, probed, staged
from lab_agent.frameworks.runners.options import TURNS_VARIABLE
from lab_agent.launch.commands import TimedOut, require_success, shown
from lab_agent.launch.context import JobContext
from lab_agent.launch.diagnosis import last_lines
from lab_agent.launch.state import Launch, Task
from lab_agent.probes import PROBES, Probe
from lab_agent.probes.clocks import fixed_clocks
from lab_agent.probes.conditions import record_conditions

# These concern the whole device, so they go once around both launches.
_DEVICE_PROBES: list[Probe] = [record_conditions, fixed_clocks]
_COMMAND_PROBES = [probe for probe in PROBES if probe not in _DEVICE_PROBES]
_KILLED = 128 + signal.SIGKILL


class CannotTakeTurns(UserError):
    """The launches failed in a way that they would not have apart.

    `cause` says so in a few words.
    """

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class TakenTurns(NamedTuple):
    # In the order of the trials.
    measurements: list[list[Measurement]]
    # How many iterations of each side count.
    iterations: int


def launch_in_turns(
    context: JobContext, trials: Sequence[Trial], task: Task, rounds: Rounds, coin: random.Random
) -> TakenTurns:
    """A coin has ordered the trials, so each gets its folder and its start by chance."""
    turns = list(rounds.turns(coin))
    launches, files = [], []
    for number, trial in enumerate(trials):
        with trial.blamed():
            launches.append(trial.begin(task, subfolder=str(number)))
            files += trial.workspace.device_files()
        launches[-1].commands[0].env[TURNS_VARIABLE] = "1"

    both = replace(launches[0], commands=[], conditions={})
    with staged(context, files):
        context.sleep(max(trial.cell.platform_args.sleep_before_run for trial in trials))
        with probed(both, _DEVICE_PROBES):
            _run(context, trials, launches, turns)
        for trial, launch in zip(trials, launches, strict=True):
            with trial.blamed():
                trial.collect(launch)

    made = [_iterations_made(launch, rounds) for launch in launches]
    counts = rounds.counts()[: min(made)]
    found = []
    for trial, launch, iterations in zip(trials, launches, made, strict=True):
        launch.conditions |= both.conditions | {"turns": True}
        launch.reported = keep_counted(launch.reported, counts, iterations)
        with trial.blamed():
            found.append(trial.finish(launch))
    return TakenTurns(found, sum(counts))


def _run(
    context: JobContext, trials: Sequence[Trial], launches: Sequence[Launch], turns: Sequence[Turn]
) -> None:
    with ExitStack() as stack:
        probes = [stack.enter_context(ExitStack()) for _ in launches]
        for trial, launch, own in zip(trials, launches, probes, strict=True):
            with trial.blamed():
                own.enter_context(probed(launch, _COMMAND_PROBES))
        seconds = sum(trial.cell.timeout for trial in trials)
        built_in = [bool(trial.recipe.describe_commands) for trial in trials]
        try:
            conducted = conduct(context, launches, turns, seconds, built_in)
        except Expired:
            _time_out(context, trials, seconds)

        for launch, ending in zip(launches, conducted.endings, strict=True):
            context.say(f"$ {shown(launch.commands[0])}")
            context.recorder.log(ending.output)
        _require_all_turns(trials, conducted)
        for trial, launch, ending, own in zip(
            trials, launches, conducted.endings, probes, strict=True
        ):
            assert ending.exit
            launch.exits.append(ending.exit)
            launch.output = ending.output
            with trial.blamed():
                trial.read(launch)
                own.close()


def _time_out(context: JobContext, trials: Sequence[Trial], seconds: float) -> NoReturn:
    # A hung device is the lab's fault, not the program's: this raises if it does not answer.
    number, output = stalled(context)
    with trials[number].blamed():
        raise TimedOut(
            f"{trials[number].name} was still at work when the pair's {seconds:g} s were over. "
            f'Raise "timeout" if it needs longer.{last_lines(output)}'
        ) from None


def _require_all_turns(trials: Sequence[Trial], conducted: Conducted) -> None:
    for trial, ending in zip(trials, conducted.endings, strict=True):
        if ending.exit:
            with trial.blamed():
                _require_success(trial, ending.exit.status, ending.output, conducted.turns_given)
    if conducted.is_complete:
        return
    trial = trials[conducted.last]
    with trial.blamed():
        cause = "the program ended without waiting for its turns"
        raise CannotTakeTurns(f"{trial.name} ended before its turns were over.", cause)


def _require_success(trial: Trial, status: int, output: str, turns_given: int) -> None:
    try:
        require_success(trial.name, status, output, trial.cell.platform_args)
    except UserError as fault:
        if status == _KILLED:
            raise CannotTakeTurns(str(fault), "the two do not fit in memory together") from None
        if not turns_given:
            raise CannotTakeTurns(str(fault), "one did not start beside the other") from None
        raise


def _iterations_made(launch: Launch, rounds: Rounds) -> int:
    if launch.task != Task.PROFILE:
        return len(rounds.counts())
    # A runner lets its turns pass once its profile is full.
    return max((len(measurement.values) for measurement in launch.reported), default=0)
