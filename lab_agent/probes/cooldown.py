"""Holds a launch back until its device is cool and charged enough, up to a limit."""

import time

from benchmark.core.jobs.progress import ProgressKind
from lab_agent.devices.base import Device
from lab_agent.devices.switches import set_charging
from lab_agent.launch.launch import UNSETTLED, Launch
from lab_agent.probes.sensors import State, sense

POLL_SECONDS = 1.0
# °C, where lab.toml gives no limit. A board with no fan idles much warmer than a phone.
_WARMEST = {"android": 55, "ssh": 70}


def wait_until_fit(launch: Launch, state: State) -> State:
    """The state in which the launch starts. No device is held back for a sensor that it lacks."""
    device = launch.context.device
    if not (device.settings.max_wait and _faults(device, state)):
        return state
    # A device that never gets there costs a job the limit once, not once for each launch.
    gave_up = launch.context.scratch / "cooldown-gave-up"
    if not gave_up.exists():
        state = _wait(launch, state)
    faults = _faults(device, state)
    if faults:
        gave_up.touch()
        launch.conditions[UNSETTLED] = f"Started although the device was {faults}."
    return state


def _wait(launch: Launch, state: State) -> State:
    context = launch.context
    device = context.device
    limit = device.settings.max_wait
    started = time.monotonic()
    line = f"Waiting up to {limit:g} s: the device is {_faults(device, state)}."
    context.announce(ProgressKind.WAITING, line)
    charging = False
    while _faults(device, state):
        left = started + limit - time.monotonic()
        if left <= 0:
            break
        if _is_low(device, state) and not charging:
            set_charging(device, True, context.deadline())
            charging = True
        context.sleep(min(POLL_SECONDS, left))
        state = sense(device, context.deadline())
    launch.conditions["waited_seconds"] = round(time.monotonic() - started, 1)
    return state


def _faults(device: Device, state: State) -> str:
    faults = []
    warmest = device.settings.max_temperature or _WARMEST.get(device.info.platform)
    if warmest:
        if state.celsius is not None and state.celsius > warmest:
            faults.append(f"at {state.celsius:.1f} °C, above {warmest:g} °C")
        elif state.throttling:
            faults.append(f"throttling ({state.throttling})")
    if _is_low(device, state):
        faults.append(f"{state.battery:.0f}% charged, below {device.settings.min_battery:g}%")
    return " and ".join(faults)


def _is_low(device: Device, state: State) -> bool:
    # The host may be someone's laptop, which waits only for limits that lab.toml sets.
    if device.info.platform == "host" and "min_battery" not in device.settings.model_fields_set:
        return False
    return state.battery is not None and state.battery < device.settings.min_battery
