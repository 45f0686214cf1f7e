"""One reading of a device's temperature, throttling, clocks and battery."""

import re
from dataclasses import dataclass

from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device
from lab_agent.probes import battery, sysfs
from lab_agent.probes.clocks import journal_path
from lab_agent.probes.sysfs import CPU, Snapshot, core_of, integer, paths

_ZONES = "/sys/class/thermal/thermal_zone*"
_COOLERS = "/sys/class/thermal/cooling_device*"
_PI_FLAGS = "/sys/devices/platform/soc/soc:firmware/get_throttled"
_FILES = [
    *paths(_ZONES, "type", "temp"),
    *paths(_COOLERS, "type", "cur_state", "stats/total_trans"),
    *paths(f"{CPU}/cpufreq", "scaling_cur_freq", "scaling_max_freq", "cpuinfo_max_freq"),
    f"{CPU}/thermal_throttle/core_throttle_count",
    _PI_FLAGS,
    *battery.LEVEL_FILES,
]
_PROCESSOR_ZONE = re.compile(
    r"cpu|soc.thermal|x86_pkg|tsens|cluster|^(big|mid|little)", re.IGNORECASE
)
# Phones also list limits, currents and charge levels as thermal zones.
_NO_TEMPERATURE = re.compile(r"lmh|bcl|[iv]bat|vph|^soc$|trip", re.IGNORECASE)
# A fan is a cooling device too, but it slows nothing.
_SLOWS_DOWN = re.compile(r"cpu|gpu|devfreq|processor|powerclamp", re.IGNORECASE)
# Type 0 is the processor among temperatures, but a fan among the cooling devices that follow them.
_ANDROID_CPU = re.compile(r"Temperature\{mValue=(-?\d{1,4}(?:\.\d+)?), mType=0,")
# Capped, throttled or at the soft temperature limit, now.
_PI_SLOWED = 0b1110


@dataclass(frozen=True)
class State:
    """What a device does not tell is None, or empty."""

    celsius: float | None
    # If not, `celsius` is the battery's.
    has_thermal_sensor: bool
    battery: float | None
    # Why the device is slowing itself down now; "" if it is not.
    throttling: str | None
    # A count that rises whenever the device begins to throttle.
    throttle_events: int | None
    # kHz by core: now, and the most that is allowed now.
    clocks: dict[int, int]
    limits: dict[int, int]
    top_clocks: dict[int, int]
    clocks_left_fixed: bool


def sense(device: Device, deadline: Deadline) -> State:
    """Costs one round trip, and none on the host."""
    journal = journal_path(device)
    seen = sysfs.read(device, [*_FILES, journal], deadline, ["battery", "thermalservice"])
    celsius = _temperature(seen)
    has_thermal_sensor = celsius is not None
    level = None
    device_battery = battery.battery_in(seen)
    if device_battery:
        level = device_battery.level
        if not has_thermal_sensor:
            celsius = device_battery.celsius
    return State(
        celsius=celsius,
        has_thermal_sensor=has_thermal_sensor,
        battery=level,
        throttling=_throttling(seen),
        throttle_events=_throttle_events(seen),
        clocks=_by_core(seen, "cpufreq", "scaling_cur_freq"),
        limits=_by_core(seen, "cpufreq", "scaling_max_freq"),
        top_clocks=_by_core(seen, "cpufreq", "cpuinfo_max_freq"),
        clocks_left_fixed=journal in seen.files,
    )


def _by_core(seen: Snapshot, folder: str, name: str) -> dict[int, int]:
    values = {}
    for path, files in seen.folders(f"{CPU}/{folder}").items():
        value = integer(files.get(name))
        if value is not None:
            values[core_of(path)] = value
    return dict(sorted(values.items()))


def _throttle_events(seen: Snapshot) -> int | None:
    """The sum of x86 cores' throttle counts and each cooling device's changes of state."""
    counts = list(_by_core(seen, "thermal_throttle", "core_throttle_count").values())
    for path, cooler in seen.folders(_COOLERS).items():
        changes = integer(seen.files.get(f"{path}/stats/total_trans"))
        if changes is not None and _SLOWS_DOWN.search(cooler.get("type", "")):
            counts.append(changes)
    return sum(counts) if counts else None


def _temperature(seen: Snapshot) -> float | None:
    """The hottest sensor of the processor, or else of the whole device."""
    everywhere = []
    processor = []
    for zone in seen.folders(_ZONES).values():
        name = zone.get("type", "")
        raw = integer(zone.get("temp"))
        if not raw or _NO_TEMPERATURE.search(name):
            continue
        celsius = _in_degrees(raw)
        if -30 < celsius < 150:
            everywhere.append(celsius)
            if _PROCESSOR_ZONE.search(name):
                processor.append(celsius)
    # Most phones hide their zones from the shell.
    return max(processor or _dumped_temperatures(seen) or everywhere, default=None)


def _in_degrees(raw: int) -> float:
    """The kernel's unit is a thousandth of a degree. Older phones give tenths, or degrees."""
    if abs(raw) >= 1500:
        return raw / 1000
    if abs(raw) >= 150:
        return raw / 10
    return float(raw)


def _dumped_temperatures(seen: Snapshot) -> list[float]:
    """Those of the processor. The dump's earlier, cached temperatures may be hours old."""
    _, _, current = seen.dump.partition("Current temperatures from HAL")
    return [float(text) for text in _ANDROID_CPU.findall(current) if float(text) != 0]


def _throttling(seen: Snapshot) -> str | None:
    """Why the device slows itself down; "" if it does not, and None if it does not tell."""
    tells = False
    for cooler in seen.folders(_COOLERS).values():
        state = integer(cooler.get("cur_state"))
        if state is not None and _SLOWS_DOWN.search(cooler.get("type", "")):
            tells = True
            if state > 0:
                return f"{cooler['type']} is active"
    status = integer(seen.dumped("Thermal Status"))
    if status is not None:
        tells = True
        if status > 0:
            return f"Android's thermal status is {status}"
    flags = seen.files.get(_PI_FLAGS, "")
    if re.fullmatch(r"(0x)?[0-9a-f]{1,8}", flags):
        tells = True
        if int(flags, 16) & _PI_SLOWED:
            return "the firmware is holding the clock down"
    return "" if tells else None
