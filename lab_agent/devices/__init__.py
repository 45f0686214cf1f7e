"""The devices that an agent can serve: a folder for each platform, and what they share."""

from pathlib import Path
from pkgutil import resolve_name

from benchmark.core.errors import UserError, did_you_mean
from lab_agent.config.platforms import PLATFORMS
from lab_agent.config.schema import RackConfig
from lab_agent.devices.base import Platform


def open_platform(name: str, config: RackConfig, home: Path) -> Platform:
    if name not in PLATFORMS:
        known = ", ".join(PLATFORMS)
        advice = did_you_mean(name, PLATFORMS)
        raise UserError(f'"{name}" is not a platform. Known: {known}.{advice}')
    platform_class: type[Platform] = resolve_name(PLATFORMS[name])
    return platform_class(config, home)
