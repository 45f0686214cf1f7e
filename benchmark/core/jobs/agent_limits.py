"""The limits of agents that are not ailab's own, and so cannot run every plan.

Such an agent's devices carry a tag. The app that speaks the agent's protocol registers its limits
under that tag, and no plan that exceeds them is matched with those devices.
"""

from collections.abc import Callable

from benchmark.core.device import DeviceInfo
from benchmark.core.jobs.plan import Plan

# Gives the reason why the device's agent cannot run the plan, which begins with "needs", or None.
Check = Callable[[Plan, DeviceInfo], str | None]

_CHECKS: dict[str, Check] = {}


def register(tag: str, check: Check) -> None:
    _CHECKS[tag] = check


def exceeded_by(plan: Plan, device: DeviceInfo) -> str | None:
    """Why the device's agent cannot run the plan, if it cannot."""
    for tag in device.facts.tags:
        if tag not in _CHECKS:
            continue
        reason = _CHECKS[tag](plan, device)
        if reason:
            return reason
    return None
