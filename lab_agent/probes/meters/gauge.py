"""The fuel gauge of a device's battery."""

from itertools import pairwise
from statistics import median

from benchmark.core.results.energy import Meaningless, Trace, Window
from lab_agent.launch.state import Launch
from lab_agent.probes.battery import GAUGE_FILES, Battery, battery_in
from lab_agent.probes.meters.base import PolledMeter

CHARGING = "the device was on its charger. Unplug it, or give it a charging switch in lab.toml"
# With fewer steps of a charge counter than this, one step more or less is over a tenth of the reading.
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
        battery = battery_in(self.poll()[1])
        if not battery:
            raise Meaningless("the device has no battery gauge")
        if not (
            battery.watts or (battery.volts and (battery.current is not None or battery.coulombs))
        ):
            raise Meaningless(
                "the battery's gauge gives neither current nor charge, or the lab may not read them"
            )

    def trace(self, idle: Window, run: Window) -> Trace:
        readings = [
            (time, battery) for time, seen in self.readings if (battery := battery_in(seen))
        ]
        if any(battery.plugged for _, battery in readings):
            raise Meaningless(CHARGING)
        if watts := [(time, battery.watts) for time, battery in readings if battery.watts]:
            return Trace.of_power(watts)
        if any(battery.current for _, battery in readings):
            return _from_current(readings)
        trace = _from_charge(readings)
        if min(trace.steps(idle), trace.steps(run)) < _LEAST_STEPS:
            raise Meaningless(
                'the battery\'s charge counter moved too seldom. Run for longer, and raise "idle_time"'
            )
        return trace


def _from_current(readings: Readings) -> Trace:
    samples = [
        (time, abs(cell.current), cell.volts)
        for time, cell in readings
        if cell.current and cell.volts
    ]
    # The kernel's unit is µA, but some makers give mA. A waking phone draws more than 10 mA and less than 10 A.
    scale = 1e3 if samples and median(current for _, current, _ in samples) < 10_000 else 1e6
    return Trace.of_power([(time, current / scale * volts) for time, current, volts in samples])


def _from_charge(readings: Readings) -> Trace:
    known = [
        (time, cell.coulombs, cell.volts) for time, cell in readings if cell.coulombs and cell.volts
    ]
    steps = [(before - after) * volts for (_, before, _), (_, after, volts) in pairwise(known)]
    return Trace.of_steps([(time, coulombs) for time, coulombs, _ in known], steps)
