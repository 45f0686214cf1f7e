"""A device's battery, as the kernel and Android describe it."""

from dataclasses import dataclass

from lab_agent.probes.sysfs import Snapshot, integer, paths

_SUPPLIES = "/sys/class/power_supply/*"
LEVEL_FILES = paths(_SUPPLIES, "type", "scope", "present", "online", "status", "capacity")
GAUGE_FILES = LEVEL_FILES + paths(
    _SUPPLIES, "current_now", "power_now", "voltage_now", "charge_counter"
)
_SOURCES = ("AC", "USB", "Wireless", "Dock")


@dataclass(frozen=True)
class Battery:
    """`level` is in percent. `plugged` means that a charger supplies some or all of the device's power."""

    level: float | None
    plugged: bool
    celsius: float | None
    volts: float | None
    # As the gauge gives it: its sign and its unit differ between makers.
    current: int | None
    watts: float | None
    coulombs: float | None


def battery_in(seen: Snapshot) -> Battery | None:
    # A supply whose scope is "Device" belongs to a mouse or a stylus.
    supplies = {
        path: files
        for path, files in seen.folders(_SUPPLIES).items()
        if files.get("scope") != "Device"
    }
    batteries = [
        path
        for path, files in supplies.items()
        if (files.get("type") == "Battery" or path.endswith("/battery"))
        and files.get("present") != "0"
    ]
    main = (
        supplies[min(batteries, key=lambda path: (not path.endswith("/battery"), path))]
        if batteries
        else {}
    )
    level = integer(seen.dumped("level"))
    if seen.dumped("present") == "false" or (not main and level is None):
        return None
    plugged = (
        main.get("status") in ("Charging", "Full")
        or any(seen.dumped(f"{source} powered") == "true" for source in _SOURCES)
        or any(integer(files.get("online")) for files in supplies.values() if _is_charger(files))
    )
    scale, tenths = integer(seen.dumped("scale")) or 100, integer(seen.dumped("temperature"))
    voltage = integer(main.get("voltage_now") or seen.dumped("voltage"))
    # On Qualcomm's phones power_now can be what the battery could deliver. It is taken only from
    # a gauge that has no current, as a laptop's, and never from one of Android.
    has_only_power = "current_now" not in main and not seen.dump.strip()
    microwatts = integer(main.get("power_now")) if has_only_power else None
    microamp_hours = integer(main.get("charge_counter") or seen.dumped("Charge counter"))
    return Battery(
        level=integer(main.get("capacity")) if level is None else 100 * level / scale,
        plugged=plugged,
        celsius=None if tenths is None else tenths / 10,
        # The kernel's unit is µV. Android and a few drivers give mV.
        volts=voltage / (1e6 if voltage > 100_000 else 1e3) if voltage else None,
        current=integer(main.get("current_now")),
        watts=abs(microwatts) / 1e6 if microwatts else None,
        coulombs=microamp_hours * 3600e-6 if microamp_hours else None,
    )


def _is_charger(files: dict[str, str]) -> bool:
    return files.get("type", "").startswith(("Mains", "USB", "Wireless"))
