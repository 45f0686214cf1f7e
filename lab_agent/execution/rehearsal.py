"""Tries each side once before a comparison, to give both the same work and to see if they
can take turns.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchmark.core.results.measurement import NET, Measurement
from benchmark.core.results.result import Side
from benchmark.core.units import format_quantity
from benchmark.core.verdicts.shapes import require_same_shapes
from lab_agent.execution.trial import Trial
from lab_agent.frameworks.builtin import DESCRIPTION, TWIN
from lab_agent.launch.context import JobContext
from lab_agent.launch.state import Launch, Task

Trials = Mapping[Side, Trial]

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


def rehearse(context: JobContext, trials: Trials) -> Rehearsal:
    """Nothing that is measured here is kept."""
    obstacle = _obstacle(trials)
    are_built_in = all(trial.recipe.describe_commands for trial in trials.values())
    if obstacle and not are_built_in:
        return Rehearsal(obstacle)
    if are_built_in and trials["control"].cell.model.files != trials["treatment"].cell.model.files:
        _introduce(context, trials)
    launches = []
    for side, trial in trials.items():
        context.say(f"Rehearsal: {side}")
        with trial.blamed():
            launches.append(trial.run(Task.REHEARSE))
    control, treatment = (trial.record.conditions for trial in trials.values())
    require_same_shapes(control, treatment, differing_settings(trials))
    seconds = iteration_seconds(launch.reported for launch in launches)
    return Rehearsal(obstacle or _memory_obstacle(context, launches), seconds)


def differing_settings(trials: Trials) -> set[str]:
    control, treatment = (trial.cell.settings for trial in trials.values())
    return {key for key in {*control, *treatment} if control.get(key) != treatment.get(key)}


def _introduce(context: JobContext, trials: Trials) -> None:
    """Tell each side what the other's model takes."""
    descriptions = []
    for side, trial in trials.items():
        context.say(f"Reading the inputs of the {side}")
        with trial.blamed():
            trial.run(Task.DESCRIBE)
        descriptions.append(trial.workspace.pulled(DESCRIPTION))
    for trial, description in zip(trials.values(), reversed(descriptions), strict=True):
        trial.workspace.lab_files[TWIN] = description


def _obstacle(trials: Trials) -> str:
    for trial in trials.values():
        cell, recipe = trial.cell, trial.recipe
        if cell.test.take_turns is False:
            return "take_turns is off"
        if recipe.app or recipe.platforms:
            return "an app cannot wait for its turn"
        if not (cell.test.take_turns or recipe.describe_commands):
            return "the program is not known to wait for its turn (take_turns)"
        if cell.test.meter:
            return "a meter cannot tell their energy apart"
        if len(recipe.commands) > 1 or cell.platform_args.retry > 1:
            return "a launch is more than one try of one command"
    if len({trial.cell.test.fixed_clocks for trial in trials.values()}) > 1:
        return "they need different clocks"
    return ""


def _memory_obstacle(context: JobContext, launches: list[Launch]) -> str:
    needed = sum(launch.exits[0].peak_memory or 0 for launch in launches)
    limits = [context.device.info.facts.memory]
    said = context.device.query(_MEMORY_LIMITS, context.deadline())
    for number, unit in re.findall(r"(\d+)( kB)?", said):
        limits.append(int(number) * (1024 if unit else 1))
    available = min(filter(None, limits), default=None)
    if available is None or needed <= available * _USABLE_SHARE:
        return ""
    sizes = f"{format_quantity(needed, 'B')} of {format_quantity(available, 'B')}"
    return f"the two do not fit in memory together ({sizes})"


def iteration_seconds(launches: Iterable[Sequence[Measurement]]) -> float:
    """What an undisturbed iteration takes, in the slower of these launches."""
    seconds = []
    for measurements in launches:
        times = [found.values for found in measurements if _is_latency(found) and found.values]
        seconds.append(min(times[0]) / 1e6 if times else _USUAL_ITERATION_SECONDS)
    return max(seconds)


def _is_latency(found: Measurement) -> bool:
    return (found.type, found.metric, found.unit) == (NET, "latency", "us")
