"""A device's battery, as the kernel and Android describe it."""

from dataclasses import dataclass

from lab_agent.probes.sysfs import Folder, Snapshot, integer, paths

_SUPPLIES = "/sys/class/power_supply/*"
LEVEL_FILES = paths(_SUPPLIES, "type", "scope", "present", "online", "status", "capacity")
GAUGE_FILES = LEVEL_FILES + paths(
    _SUPPLIES, "current_now", "power_now", "voltage_now", "charge_counter"
)
_SOURCES = ("AC", "USB", "Wireless", "Dock")


@dataclass(frozen=True)
class Battery:
    """`level` is in percent.

    `plugged` means that a charger supplies some or all of the device's power.
    """

    level: float | None
    plugged: bool
    celsius: float | None
    volts: float | None
    # As the gauge gives it: its sign and its unit differ between makers.
    current: int | None
    watts: float | None
    coulombs: float | None


def battery_in(seen: Snapshot) -> Battery | None:
    supplies = _own_supplies(seen)
    gauge = _main_gauge(supplies)
    has_dump = integer(seen.dumped("level")) is not None
    if seen.dumped("present") == "false" or not (gauge or has_dump):
        return None
    return Battery(
        level=_level(seen, gauge),
        plugged=_is_plugged(seen, gauge, supplies),
        celsius=_celsius(seen),
        volts=_volts(seen, gauge),
        current=integer(gauge.get("current_now")),
        watts=_watts(seen, gauge),
        coulombs=_coulombs(seen, gauge),
    )


def _own_supplies(seen: Snapshot) -> dict[str, Folder]:
    """A supply whose scope is "Device" belongs to a mouse or a stylus."""
    supplies = seen.folders(_SUPPLIES)
    return {path: files for path, files in supplies.items() if files.get("scope") != "Device"}


def _main_gauge(supplies: dict[str, Folder]) -> Folder:
    """The supply named `battery`, or else the first that is one. Empty if there is none."""
    batteries = []
    for path, files in sorted(supplies.items()):
        if files.get("present") == "0":
            continue
        if path.endswith("/battery"):
            return files
        if files.get("type") == "Battery":
            batteries.append(files)
    return batteries[0] if batteries else {}


def _level(seen: Snapshot, gauge: Folder) -> float | None:
    level = integer(seen.dumped("level"))
    if level is None:
        return integer(gauge.get("capacity"))
    scale = integer(seen.dumped("scale")) or 100
    return 100 * level / scale


def _is_plugged(seen: Snapshot, gauge: Folder, supplies: dict[str, Folder]) -> bool:
    if gauge.get("status") in ("Charging", "Full"):
        return True
    if any(seen.dumped(f"{source} powered") == "true" for source in _SOURCES):
        return True
    return any(_is_live_charger(files) for files in supplies.values())


def _is_live_charger(files: Folder) -> bool:
    is_charger = files.get("type", "").startswith(("Mains", "USB", "Wireless"))
    return is_charger and bool(integer(files.get("online")))


def _celsius(seen: Snapshot) -> float | None:
    tenths = integer(seen.dumped("temperature"))
    if tenths is None:
        return None
    return tenths / 10


def _volts(seen: Snapshot, gauge: Folder) -> float | None:
    voltage = integer(gauge.get("voltage_now") or seen.dumped("voltage"))
    if not voltage:
        return None
    # The kernel's unit is µV. Android and a few drivers give mV.
    if voltage > 100_000:
        return voltage / 1e6
    return voltage / 1e3


def _watts(seen: Snapshot, gauge: Folder) -> float | None:
    # On Qualcomm's phones power_now can be what the battery could deliver. It is taken only from
    # a gauge that has no current, as a laptop's, and never from one of Android.
    if "current_now" in gauge or seen.dump.strip():
        return None
    microwatts = integer(gauge.get("power_now"))
    if not microwatts:
        return None
    return abs(microwatts) / 1e6


def _coulombs(seen: Snapshot, gauge: Folder) -> float | None:
    microamp_hours = integer(gauge.get("charge_counter") or seen.dumped("Charge counter"))
    if not microamp_hours:
        return None
    return microamp_hours * 3600e-6
