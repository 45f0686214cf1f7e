"""The run and parse stages of a launch, which a sustained run repeats for its duration."""

import random
import time
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.jobs.progress import ProgressKind
from benchmark.core.results.energy import Window
from benchmark.core.results.keys import SubjectKey
from benchmark.core.results.measurement import Measurement
from benchmark.core.results.statistics import as_sample
from benchmark.core.results.timeline import LAUNCHES, TIMED_RUNS
from benchmark.core.units import format_duration
from benchmark.core.verdicts.subjects import usual_primaries
from lab_agent.frameworks.runner import OwnTimes, Task
from lab_agent.launch.launch import Launch
from lab_agent.launch.parse import has_samples, parse_launch
from lab_agent.launch.run import TimedOut, run_commands

# A model may have thousands of operators.
_MOST_OPERATOR_SAMPLES = 200
_MOST_DRAWN_STARTS = 200
# Times that add up to this share of a program's run can have been nowhere else in it.
_FILLING_SHARE = 0.9


def run_and_parse(launch: Launch) -> None:
    """A sustained run is within the probes and on one staging, so nothing lets the device cool."""
    if launch.duration:
        line = f"Keeping it running for {format_duration(launch.duration)}."
        launch.context.announce(ProgressKind.SUSTAINING, line)
    # A built-in runner is told the duration.
    if launch.duration and not launch.setup.runner:
        _restart_until_over(launch, launch.duration)
        return
    ran = _run_once(launch)
    name = "Profiled launch" if launch.task == Task.PROFILE else "Launch"
    launch.recording.add_span(LAUNCHES, name, ran)
    if launch.own_times:
        _place_own_times(launch, launch.own_times, ran)


def _run_once(launch: Launch) -> Window:
    started = time.monotonic()
    run_commands(launch)
    ended = time.monotonic()
    parse_launch(launch)
    return started, ended


def _place_own_times(launch: Launch, own: OwnTimes, ran: Window) -> None:
    zero = launch.recording.add_programs_own(own.timeline, ran)
    for span in own.timeline.spans:
        if span.name == TIMED_RUNS:
            launch.timed_from = zero + span.start / 1e6
    launch.runs_per_sample = own.runs_per_sample
    moments = [zero + moment / 1e6 for moment in own.moments]
    for measurement in launch.reported:
        if len(measurement.values) == len(moments):
            launch.moments[measurement.key] = moments


class _Sample(NamedTuple):
    number: int
    moment: float
    value: float


class _Reservoir:
    """One metric's samples. Past a limit, each has the same chance to be kept."""

    def __init__(self, first: Measurement) -> None:
        self._first = first
        self._most = limits.SUSTAINED_SAMPLES if first.scope == "net" else _MOST_OPERATOR_SAMPLES
        # With one seed, metrics that have a sample of each run keep the same runs.
        self._chance = random.Random(0)
        self._kept: list[_Sample] = []
        self._seen = 0
        self.runs = 0

    def add(self, measurement: Measurement, ran: Window) -> None:
        """A summary counts as one sample, as it does among launches."""
        values = measurement.values
        self.runs += len(values)
        if not values and measurement.summary:
            typical = as_sample(vars(measurement.summary))
            values = [] if typical is None else [typical]
            self.runs += measurement.summary.num_runs or 1

        for moment, value in zip(_moments(values, measurement.unit, ran), values, strict=True):
            self._seen += 1
            sample = _Sample(self._seen, moment, value)
            if len(self._kept) < self._most:
                self._kept.append(sample)
            elif (drawn := self._chance.randrange(self._seen)) < self._most:
                self._kept[drawn] = sample

    def moments(self) -> list[float]:
        return [sample.moment for sample in sorted(self._kept)]

    def measurement(self) -> Measurement:
        # A text, or an only summary, stays as the program gave it.
        if self._seen <= 1:
            return self._first
        values = [sample.value for sample in sorted(self._kept)]
        return self._first.replace(values=values, launches=[], summary=None)


# The unit is part of the key, so that one which changes is refused when they are pooled.
_Gathered = dict[tuple[SubjectKey, str], _Reservoir]


def _restart_until_over(launch: Launch, seconds: float) -> None:
    gathered: _Gathered = {}
    starts: list[Window] = []
    begun = time.monotonic()
    while ran := _start_again(launch, is_first=not starts):
        starts.append(ran)
        for measurement in launch.reported:
            key = measurement.key, measurement.unit
            if key not in gathered:
                gathered[key] = _Reservoir(measurement)
            gathered[key].add(measurement, ran)
        is_in_vain = launch.setup.batch.failures or not has_samples(launch.reported)
        _, ended = ran
        if is_in_vain or ended >= begun + seconds:
            break

    launch.timed_from = begun
    launch.seconds = [ended - begun]
    launch.starts = len(starts)
    launch.conditions["program_starts"] = len(starts)
    _hand_over(launch, gathered)
    if len(starts) > _MOST_DRAWN_STARTS:
        launch.recording.add_span(LAUNCHES, f"{len(starts):,} starts", (begun, ended))
        return
    for number, ran in enumerate(starts, start=1):
        launch.recording.add_span(LAUNCHES, f"Start {number}", ran)


def _start_again(launch: Launch, is_first: bool) -> Window | None:
    """None if it failed. The minutes before that were measured well, and are kept."""
    earlier_output = launch.output
    launch.output = ""
    launch.reported = []
    launch.seconds = []
    try:
        ran = _run_once(launch)
    except UserError as fault:
        if is_first or isinstance(fault, TimedOut):
            raise
        launch.setup.batch.failures.append(str(fault))
        launch.conditions["incomplete"] = True
        launch.output = earlier_output
        return None
    # Only the peak memory is read from these, and an hour may have a million.
    launch.exits = [max(launch.exits, key=lambda ended: ended.peak_memory or 0)]
    return ran


def _hand_over(launch: Launch, gathered: _Gathered) -> None:
    launch.reported = [samples.measurement() for samples in gathered.values()]
    launch.moments = {key: samples.moments() for (key, _), samples in gathered.items()}
    for primary in usual_primaries(launch.reported)[:1]:
        if primary.values:
            launch.runs_per_sample = gathered[primary.key, primary.unit].runs / len(primary.values)


def _moments(values: Sequence[float], unit: str, ran: Window) -> list[float]:
    """A program does not say when it took each sample, so they count for the middle of its run."""
    started, ended = ran
    seconds = sum(values) / 1e6
    is_filled = _FILLING_SHARE * (ended - started) <= seconds <= ended - started
    if unit != "us" or not is_filled or min(values, default=0) <= 0:
        return [(started + ended) / 2] * len(values)
    first = (started + ended - seconds) / 2
    ends = accumulate(values)
    return [first + (end - value / 2) / 1e6 for end, value in zip(ends, values, strict=True)]
