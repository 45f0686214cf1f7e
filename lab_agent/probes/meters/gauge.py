"""The fuel gauge of a device's battery."""

from statistics import median

from benchmark.core.results.energy import Meaningless, Sample, Trace, Window
from lab_agent.launch.launch import Launch
from lab_agent.probes.battery import GAUGE_FILES, Battery, battery_in
from lab_agent.probes.meters.base import PolledMeter

CHARGING = "the device was on its charger. Unplug it, or give it a charging switch in lab.toml"
# With fewer steps of a charge counter than this, one step more or less is over a tenth of the
# reading.
_LEAST_STEPS = 10

Readings = list[tuple[float, Battery]]


class GaugeMeter(PolledMeter):
    name = "battery"
    # Gauges report once every second or two.
    idle_seconds = 5
    shortest_run = 5
    needs_charger_off = True
    files = GAUGE_FILES
    dumps = ("battery",)
    interval = 0.25

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        _, seen = self.poll()
        battery = battery_in(seen)
        if not battery:
            raise Meaningless("the device has no battery gauge")
        has_flow = battery.current is not None or battery.coulombs
        if not (battery.watts or (battery.volts and has_flow)):
            raise Meaningless(
                "the battery's gauge gives neither current nor charge, or the lab may not read them"
            )

    def trace(self, idle: Window, run: Window) -> Trace:
        readings = []
        for time, seen in self.readings:
            battery = battery_in(seen)
            if battery:
                readings.append((time, battery))
        if any(battery.plugged for _, battery in readings):
            raise Meaningless(CHARGING)
        watts = [(time, battery.watts) for time, battery in readings if battery.watts]
        if watts:
            return Trace.of_power(watts)
        if any(battery.current for _, battery in readings):
            return _from_current(readings)
        trace = _from_charge(readings)
        if min(trace.steps(idle), trace.steps(run)) < _LEAST_STEPS:
            raise Meaningless(
                "the battery's charge counter moved too seldom. "
                'Run for longer, and raise "idle_time"'
            )
        return trace


def _from_current(readings: Readings) -> Trace:
    samples = []
    for time, battery in readings:
        if battery.current and battery.volts:
            samples.append((time, abs(battery.current), battery.volts))
    # The kernel's unit is µA, but some makers give mA.
    # A waking phone draws more than 10 mA and less than 10 A.
    units_per_ampere = 1e6
    if samples and median(current for _, current, _ in samples) < 10_000:
        units_per_ampere = 1e3
    watts = [(time, current / units_per_ampere * volts) for time, current, volts in samples]
    return Trace.of_power(watts)


def _from_charge(readings: Readings) -> Trace:
    charges: list[Sample] = []
    joules_per_step = []
    for time, battery in readings:
        if not (battery.coulombs and battery.volts):
            continue
        if charges:
            _, before = charges[-1]
            joules_per_step.append((before - battery.coulombs) * battery.volts)
        charges.append((time, battery.coulombs))
    return Trace.of_steps(charges, joules_per_step)
