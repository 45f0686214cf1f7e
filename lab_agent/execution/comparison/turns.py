"""Launches both sides of a pair at once, and lets them take turns.

The stages are those of `launch/launcher.py`. Each is gone through for both sides before the next.
"""

import random
import signal
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple, NoReturn

from benchmark.core.errors import UserError
from benchmark.core.results.measurement import Measurement
from lab_agent.deadline import Expired
from lab_agent.execution.comparison.rounds import Rounds, Turn, keep_counted
from lab_agent.execution.comparison.turns_script import (
    ProgramResult,
    TurnsResult,
    find_stalled,
    run_turns,
)
from lab_agent.frameworks.runner import Task
from lab_agent.launch.collect import collect_files
from lab_agent.launch.context import JobContext
from lab_agent.launch.diagnosis import last_lines
from lab_agent.launch.launch import Launch
from lab_agent.launch.launcher import Probe, probed
from lab_agent.launch.parse import parse_launch
from lab_agent.launch.report import report_launch
from lab_agent.launch.run import TimedOut, advised, command_line, require_success
from lab_agent.launch.setup import Setup
from lab_agent.launch.stage import prepare_launch, staged
from lab_agent.probes import PROBES
from lab_agent.probes.clocks import fixed_clocks
from lab_agent.probes.conditions import record_conditions

# These concern the whole device, so they go once around both launches.
_DEVICE_PROBES: list[Probe] = [record_conditions, fixed_clocks]
_COMMAND_PROBES = [probe for probe in PROBES if probe not in _DEVICE_PROBES]
# Tells a program to wait for its turns.
_TURNS_VARIABLE = "AILAB_TURNS"
_KILLED = 128 + signal.SIGKILL


class CannotTakeTurns(UserError):
    """The launches failed as they would not have apart. `cause` says how, in a few words."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class TakenTurns(NamedTuple):
    # In the order of the setups.
    measurements: list[list[Measurement]]
    # How many iterations of each side count.
    iterations: int


def launch_in_turns(
    context: JobContext, setups: Sequence[Setup], task: Task, rounds: Rounds, coin: random.Random
) -> TakenTurns:
    """A coin has ordered the setups, so each side gets its folder and its start by chance."""
    turns = list(rounds.turns(coin))
    launches = []
    for number, setup in enumerate(setups):
        with setup.blame_on_error():
            launch = prepare_launch(setup, task, subfolder=str(number))
        launch.commands[0].env[_TURNS_VARIABLE] = "1"
        launches.append(launch)

    # The device's probes see the pair as one launch.
    pair = replace(launches[0], commands=[], conditions={})
    with staged(context, launches[0].files + launches[1].files):
        context.sleep(max(setup.cell.platform_args.sleep_before_run for setup in setups))
        with probed(pair, _DEVICE_PROBES):
            _run_and_parse(context, launches, turns)
        for launch in launches:
            with launch.setup.blame_on_error():
                collect_files(launch)

    iterations_made = [_iterations_made(launch, rounds) for launch in launches]
    is_counted = rounds.counts()[: min(iterations_made)]
    measurements = []
    for launch, iterations in zip(launches, iterations_made, strict=True):
        launch.conditions |= pair.conditions | {"turns": True}
        launch.reported = keep_counted(launch.reported, is_counted, iterations)
        with launch.setup.blame_on_error():
            measurements.append(report_launch(launch))
    return TakenTurns(measurements, sum(is_counted))


def _run_and_parse(context: JobContext, launches: Sequence[Launch], turns: Sequence[Turn]) -> None:
    with ExitStack() as first_probes, ExitStack() as second_probes:
        # Each side leaves its own probes, so that an error in one is blamed on that side.
        probes = [first_probes, second_probes]
        for launch, own_probes in zip(launches, probes, strict=True):
            with launch.setup.blame_on_error():
                own_probes.enter_context(probed(launch, _COMMAND_PROBES))

        _run(context, launches, turns)

        for launch, own_probes in zip(launches, probes, strict=True):
            with launch.setup.blame_on_error():
                parse_launch(launch)
                own_probes.close()


def _run(context: JobContext, launches: Sequence[Launch], turns: Sequence[Turn]) -> None:
    seconds = sum(launch.cell.timeout for launch in launches)
    try:
        result = run_turns(context, launches, turns, seconds)
    except Expired:
        _time_out(context, launches, seconds)

    for launch, program in zip(launches, result.programs, strict=True):
        context.say(f"$ {command_line(launch.commands[0])}")
        context.sink.log(program.output)
        launch.output = program.output
        if program.exit:
            launch.exits.append(program.exit)
    _require_all_turns(launches, result)


def _time_out(context: JobContext, launches: Sequence[Launch], seconds: float) -> NoReturn:
    # A hung device is the lab's fault, not the program's: this raises if it does not answer.
    number, output = find_stalled(context)
    setup = launches[number].setup
    with setup.blame_on_error():
        raise TimedOut(
            f"{setup.program_name} was still at work when the pair's {seconds:g} s were over. "
            f'Raise "timeout" if it needs longer.{last_lines(output)}'
        ) from None


def _require_all_turns(launches: Sequence[Launch], result: TurnsResult) -> None:
    for launch, program in zip(launches, result.programs, strict=True):
        with launch.setup.blame_on_error():
            _require_success(launch.setup, program, result.turns_given)
    if result.is_complete:
        return
    setup = launches[result.last].setup
    with setup.blame_on_error():
        cause = "the program ended without waiting for its turns"
        raise CannotTakeTurns(f"{setup.program_name} ended before its turns were over.", cause)


def _require_success(setup: Setup, program: ProgramResult, turns_given: int) -> None:
    if not program.exit:
        return
    status = program.exit.status
    try:
        with advised(setup):
            require_success(setup.program_name, status, program.output, setup.cell.platform_args)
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
