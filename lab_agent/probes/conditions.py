"""Records how hot, fast and charged a device was before and after every launch."""

from collections.abc import Iterator
from contextlib import contextmanager

from lab_agent.launch.state import Launch
from lab_agent.probes.clocks import restore_clocks
from lab_agent.probes.cooldown import wait_until_fit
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
    yield
    after = sense(context.device, context.deadline())
    for state, when in ((before, "before"), (after, "after")):
        found = {
            "temperature": state.celsius,
            "battery": state.battery,
            "clocks": megahertz(state.clocks) or None,
        }
        launch.conditions |= {
            f"{name}_{when}": value for name, value in found.items() if value is not None
        }
    if is_android(context.device) and not after.has_thermal_sensor:
        stored = (
            "No temperature stored" if after.celsius is None else "The temperature is the battery's"
        )
        launch.conditions["temperature_note"] = (
            f"{stored}: the phone does not let adb's shell read its thermal sensors."
        )
    if (cause := _throttled(before, after)) is not None:
        launch.conditions["throttled"] = bool(cause)
    if cause:
        launch.conditions["throttling_note"] = f"Taken while throttled: {cause}."


def _throttled(before: State, after: State) -> str | None:
    """Why the launch was slowed; "" if it was not, and None if the device does not tell."""
    if cause := after.throttling or before.throttling:
        return cause
    if (after.throttle_events or 0) > (before.throttle_events or 0):
        return "the processor reached its temperature limit"
    for state in (after, before):
        for core, limit in state.limits.items():
            if limit < _CAPPED_BELOW * (top := state.top_clocks.get(core, 0)):
                return f"core {core} was limited to {limit // 1000} of its {top // 1000} MHz"
    tells = after.throttling is not None or after.throttle_events is not None or after.limits
    return "" if tells else None
