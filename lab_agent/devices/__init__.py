"""The platforms that an agent can serve."""

from importlib import import_module
from pathlib import Path

from benchmark.core.errors import UserError, did_you_mean
from lab_agent.config.schema import RackConfig
from lab_agent.devices.base import Platform

# Imported on demand: a host run should not wait for adb's and ssh's libraries to load.
PLATFORMS = {
    "host": "lab_agent.devices.host:HostPlatform",
    "android": "lab_agent.devices.android:AndroidPlatform",
    "ssh": "lab_agent.devices.ssh:SshPlatform",
    "ios": "lab_agent.devices.ios:IosPlatform",
}


def open_platform(name: str, config: RackConfig, home: Path) -> Platform:
    if name not in PLATFORMS:
        raise UserError(
            f'"{name}" is not a platform. Known: {", ".join(PLATFORMS)}.{did_you_mean(name, PLATFORMS)}'
        )
    module, _, attribute = PLATFORMS[name].partition(":")
    platform: Platform = getattr(import_module(module), attribute)(config, home)
    return platform
