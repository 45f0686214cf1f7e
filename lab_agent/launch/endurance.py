"""Follows a launch's speed over time, and makes a sustained run's four figures of it."""

import math
from collections.abc import Sequence

from benchmark.core import limits
from benchmark.core.results import sustained
from benchmark.core.results.keys import TestKey
from benchmark.core.results.measurement import NET, Measurement
from benchmark.core.results.metrics import SUSTAINED_RATIO, TIME_TO_THROTTLE, Better
from benchmark.core.results.sustained import Endurance, Level
from benchmark.core.units import format_duration
from benchmark.core.verdicts.subjects import named, usual_primaries
from lab_agent.launch.launch import Launch
from lab_agent.launch.recording import Quantity

# Whatever a program prints, its timeline keeps room for the device's sensors.
_MOST_CURVES = 8


def record_speed(launch: Launch) -> None:
    by_test: dict[TestKey, list[tuple[Measurement, list[Level]]]] = {}
    for number, speed in enumerate(_speeds(launch)):
        samples = _timed_samples(launch, speed)
        if launch.duration:
            samples = sustained.levels(samples, is_rate=_better(speed) == "higher")
        if number < _MOST_CURVES:
            quantity = Quantity(speed.metric, speed.unit, _part(speed))
            launch.recording.add_readings(quantity, samples)
        by_test.setdefault(speed.key.test, []).append((speed, samples))
    if not launch.duration:
        return

    if not by_test:
        _note_fault(launch, 'the program printed no time or rate above 0. Name a "primary_metric"')
    elif launch.setup.batch.failures:
        _note_fault(launch, "the run ended early")
    else:
        for speeds in by_test.values():
            _record_test(launch, speeds, launch.duration)


def _speeds(launch: Launch) -> list[Measurement]:
    """The metrics that a comparison would judge, where they are times or rates."""
    own_choice = named(launch.cell.test.primary_metric, launch.reported)
    for candidates in (own_choice, usual_primaries(launch.reported)):
        speeds = [speed for speed in candidates if _is_timed_speed(launch, speed)]
        if speeds:
            return speeds
    return []


def _is_timed_speed(launch: Launch, measurement: Measurement) -> bool:
    is_time_or_rate = measurement.unit == "us" or _better(measurement) == "higher"
    if not (is_time_or_rate and measurement.scope == "net" and measurement.key in launch.moments):
        return False
    return min(_values(measurement), default=0) > 0


def _better(speed: Measurement) -> Better:
    is_rate = speed.unit.endswith("/s") or "per_sec" in speed.metric
    return "higher" if is_rate else "lower"


def _values(speed: Measurement) -> list[float]:
    """A program that was started once may have given only a summary."""
    if speed.values:
        return speed.values
    typical = speed.statistics().typical
    return [] if typical is None else [typical]


def _timed_samples(launch: Launch, speed: Measurement) -> list[Level]:
    """A million runs would take seconds here, and give no finer a curve."""
    values = _values(speed)
    step = math.ceil(len(values) / limits.SUSTAINED_SAMPLES)
    pairs = zip(launch.moments[speed.key][::step], values[::step], strict=False)
    return [Level(moment, value) for moment, value in pairs]


def _part(speed: Measurement) -> str:
    """What tells it from the program's other benchmarks."""
    return speed.identifier if speed.type == NET else speed.type


def _record_test(
    launch: Launch, speeds: Sequence[tuple[Measurement, list[Level]]], duration: float
) -> None:
    """A test may have several speeds, such as those of prefill and decoding. The worst counts."""
    readings = min(len(levels) for _, levels in speeds)
    if readings < sustained.FEWEST_LEVELS:
        needed = f"it takes {sustained.FEWEST_LEVELS} readings over time, and there were {readings}"
        _note_fault(launch, f"{needed}. Raise duration, or make each run of the program shorter")
        return

    found: list[Endurance] = []
    for speed, levels in speeds:
        better = _better(speed)
        figures = sustained.endurance(levels, better)
        found.append(figures)
        peak = sustained.peak_name(speed.metric, better)
        _add(launch, speed, peak, figures.peak, better=better)
        level = sustained.sustained_name(speed.metric)
        _add(launch, speed, level, figures.sustained, better=better)

    speed, _ = speeds[0]
    ratio = min(figures.ratio for figures in found)
    _add(launch, speed, SUSTAINED_RATIO, ratio, type=NET, unit="")
    seconds = _seconds_to_throttle(launch, found, duration)
    _add(launch, speed, TIME_TO_THROTTLE, seconds * 1e6, type=NET, unit="us")


def _seconds_to_throttle(launch: Launch, found: Sequence[Endurance], duration: float) -> float:
    moments = [figures.throttled_at for figures in found if figures.throttled_at is not None]
    begun = launch.timed_from
    if moments and min(moments) - begun < duration:
        recording = launch.recording
        recording.throttled_at = min(*moments, recording.throttled_at or moments[0])
        return min(moments) - begun
    # It held for at least this long, which keeps every budget that the run could check.
    launch.conditions["endurance_note"] = (
        f"A {TIME_TO_THROTTLE} of {format_duration(duration)} is the whole duration: "
        "the speed never fell."
    )
    return duration


def _add(launch: Launch, speed: Measurement, metric: str, value: float, **fields: str) -> None:
    """Another metric of the same test."""
    subject = speed.subject_fields() | {"metric": metric, "better": "higher"} | fields
    launch.measurements.append(Measurement.model_validate(subject | {"values": [value]}))


def _note_fault(launch: Launch, fault: str) -> None:
    launch.conditions["sustained_note"] = f"No sustained speed stored: {fault}."
