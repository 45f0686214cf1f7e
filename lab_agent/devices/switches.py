"""Switches a device's power and its charger, by the commands that lab.toml gives."""

import os

from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device, DeviceError
from lab_agent.devices.host.process import process_text


def power_cycle(device: Device, deadline: Deadline) -> bool:
    """Switch the device off and on. False if the rack cannot."""
    return _switch(device, "power_cycle", device.settings.power_cycle, deadline)


def set_charging(device: Device, on: bool, deadline: Deadline) -> bool:
    """Switch the device's charger. False if the rack cannot."""
    if on:
        return _switch(device, "charging_on", device.settings.charging_on, deadline)
    return _switch(device, "charging_off", device.settings.charging_off, deadline)


def _switch(device: Device, key: str, command: str | None, deadline: Deadline) -> bool:
    if not command:
        return False
    # The operator's own command may need a secret, such as a power strip's, that is kept from
    # programs.
    env = {**os.environ, "SERIAL": device.info.hash, "OUTLET": device.settings.outlet or ""}
    status, out, err = process_text(["sh", "-c", command], deadline, env)
    if status:
        complaint = err.strip() or out.strip()
        ending = f"The {key} command of lab.toml ended with exit status {status}."
        raise DeviceError(f"{ending} {complaint[-300:]}".strip())
    return True
