"""Tries each side once, to give both the same work and to see whether they can take turns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchmark.core.results.measurement import Measurement
from benchmark.core.results.result import Side
from benchmark.core.results.tokens import GENERATE_TIME
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.shapes import require_same_lengths, require_same_shapes
from lab_agent.execution.comparison.rounds import times_iterations
from lab_agent.frameworks.runner import Task
from lab_agent.launch.context import JobContext
from lab_agent.launch.launch import Launch
from lab_agent.launch.launcher import launch_once
from lab_agent.launch.setup import Setup
from lab_agent.launch.stage import prepare_files
from lab_agent.probes import PROBES

Sides = Mapping[Side, Setup]

# For a program that reports no latency.
_USUAL_ITERATION_SECONDS = 0.02
_MEMORY_LIMITS = """
grep MemAvailable /proc/meminfo
cat /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes 2>/dev/null
"""
_USABLE_SHARE = 0.9


@dataclass(frozen=True)
class Rehearsal:
    # Why the sides cannot take turns, if they cannot.
    obstacle: str = ""
    # What an iteration of the slower side takes.
    seconds: float = _USUAL_ITERATION_SECONDS
    # Whether an iteration is a generation of tokens.
    generates: bool = False


def rehearse(context: JobContext, sides: Sides) -> Rehearsal:
    """The samples of a rehearsal are not kept. A program that cannot take turns has none."""
    control = sides["control"]
    treatment = sides["treatment"]
    obstacle = _obstacle(control) or _obstacle(treatment)
    if not obstacle and control.cell.test.fixed_clocks != treatment.cell.test.fixed_clocks:
        obstacle = "they need different clocks"

    are_built_in = all(setup.runner for setup in sides.values())
    if obstacle and not are_built_in:
        return Rehearsal(obstacle)
    if are_built_in and control.cell.model.files != treatment.cell.model.files:
        _exchange_sizes(control, treatment)

    launches = []
    for side, setup in sides.items():
        context.say(f"Rehearsal: {side}")
        with setup.blame_on_error():
            launches.append(launch_once(setup, Task.REHEARSE, PROBES))

    asked = _differing_settings(control.cell.settings, treatment.cell.settings)
    require_same_lengths(control.batch.params, treatment.batch.params, asked)
    require_same_shapes(control.batch.conditions, treatment.batch.conditions, asked)
    seconds = iteration_seconds(launch.reported for launch in launches)
    generates = any(found.metric == GENERATE_TIME for found in launches[0].reported)
    return Rehearsal(obstacle or _memory_obstacle(context, launches), seconds, generates)


def iteration_seconds(launches: Iterable[Sequence[Measurement]]) -> float:
    """What an undisturbed iteration takes, in the slower of these launches."""
    return max(_fastest_iteration(measurements) for measurements in launches)


def _fastest_iteration(measurements: Sequence[Measurement]) -> float:
    for measurement in measurements:
        if times_iterations(measurement) and measurement.values:
            return min(measurement.values) / 1e6
    return _USUAL_ITERATION_SECONDS


def _differing_settings(control: Mapping[str, str], treatment: Mapping[str, str]) -> set[str]:
    names = {*control, *treatment}
    return {name for name in names if control.get(name) != treatment.get(name)}


def _exchange_sizes(control: Setup, treatment: Setup) -> None:
    """Tell each side what the other's model takes, so that a free dimension can follow it."""
    assert control.runner and treatment.runner
    with control.blame_on_error():
        prepare_files(control)
        controls_sizes = control.runner.fixed_sizes()
    with treatment.blame_on_error():
        prepare_files(treatment)
        treatments_sizes = treatment.runner.fixed_sizes()
    control.runner.follow(treatments_sizes)
    treatment.runner.follow(controls_sizes)


def _obstacle(setup: Setup) -> str:
    cell = setup.cell
    recipe = setup.recipe
    if cell.test.take_turns is False:
        return "take_turns is off"
    if cell.duration:
        return "a sustained run must not rest"
    if recipe.app or recipe.platforms:
        return "an app cannot wait for its turn"
    if not (cell.test.take_turns or setup.runner):
        return "the program is not known to wait for its turn (take_turns)"
    if cell.test.meter:
        return "a meter cannot tell their energy apart"
    if cell.test.wants_system_trace:
        return "each needs a system trace of its own"
    if len(recipe.commands) > 1 or cell.platform_args.retry > 1:
        return "a launch is more than one try of one command"
    return ""


def _memory_obstacle(context: JobContext, launches: list[Launch]) -> str:
    needed = sum(launch.exits[0].peak_memory or 0 for launch in launches)
    available = _available_memory(context)
    if available is None or needed <= available * _USABLE_SHARE:
        return ""
    sizes = f"{format_quantity(needed, 'B')} of {format_quantity(available, 'B')}"
    return f"the two do not fit in memory together ({sizes})"


def _available_memory(context: JobContext) -> int | None:
    """The least of the device's memory, what is free of it, and its control group's limit."""
    sizes = [context.device.info.facts.memory or 0]
    said = context.device.query(_MEMORY_LIMITS, context.deadline())
    for number, in_kilobytes in re.findall(r"(\d+)( kB)?", said):
        unit = 1024 if in_kilobytes else 1
        sizes.append(int(number) * unit)
    known = [size for size in sizes if size]
    return min(known, default=None)
