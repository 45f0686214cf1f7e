"""Records how hot, fast and charged a device was before and after every launch."""

from collections.abc import Iterator
from contextlib import contextmanager

from lab_agent.launch.launch import Launch
from lab_agent.probes.clocks import restore_clocks
from lab_agent.probes.cooldown import wait_until_fit
from lab_agent.probes.following import record_reading
from lab_agent.probes.sensors import State, sense
from lab_agent.probes.sysfs import is_android, megahertz

# Makers and power modes often keep the top step or two out of use, which is no throttling.
_CAPPED_BELOW = 0.85


@contextmanager
def record_conditions(launch: Launch) -> Iterator[None]:
    context = launch.context
    before = sense(context.device, context.deadline())
    if before.clocks_left_fixed:
        # The device was out of reach when the job that fixed them ended.
        restore_clocks(context.device, context.deadline())
        before = sense(context.device, context.deadline())
    if before.clocks_left_fixed:
        launch.conditions["clocks_note"] = (
            "An earlier job left clocks fixed, and they could not all be restored."
        )
    before = wait_until_fit(launch, before)
    record_reading(launch.recording, before)
    yield
    after = sense(context.device, context.deadline())
    record_reading(launch.recording, after)
    _record_state(launch, before, "before")
    _record_state(launch, after, "after")
    if is_android(context.device) and not after.has_thermal_sensor:
        stored = "The temperature is the battery's"
        if after.celsius is None:
            stored = "No temperature stored"
        launch.conditions["temperature_note"] = (
            f"{stored}: the phone does not let adb's shell read its thermal sensors."
        )
    cause = _throttled(before, after)
    if cause is not None:
        launch.conditions["throttled"] = bool(cause)
    if cause:
        launch.conditions["throttling_note"] = f"Taken while throttled: {cause}."


def _record_state(launch: Launch, state: State, when: str) -> None:
    if state.celsius is not None:
        launch.conditions[f"temperature_{when}"] = state.celsius
    if state.battery is not None:
        launch.conditions[f"battery_{when}"] = state.battery
    if state.clocks:
        launch.conditions[f"clocks_{when}"] = megahertz(state.clocks)


def _throttled(before: State, after: State) -> str | None:
    """Why the launch was slowed; "" if it was not, and None if the device does not tell."""
    cause = after.throttling or before.throttling
    if cause:
        return cause
    if (after.throttle_events or 0) > (before.throttle_events or 0):
        return "the processor reached its temperature limit"
    for state in (after, before):
        for core, limit in state.limits.items():
            top = state.top_clocks.get(core, 0)
            if limit < _CAPPED_BELOW * top:
                return f"core {core} was limited to {limit // 1000} of its {top // 1000} MHz"
    if after.throttling is None and after.throttle_events is None and not after.limits:
        return None
    return ""
