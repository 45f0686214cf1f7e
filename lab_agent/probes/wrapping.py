"""Says where a probe that wraps a command cannot reach the program."""

from lab_agent.launch.launch import Launch
from lab_agent.probes.app import measured_app
from lab_agent.probes.sysfs import has_sysfs


def why_not_wrappable(launch: Launch) -> str | None:
    device = launch.context.device
    if not has_sysfs(device):
        return f"{device.info.facts.os} does not offer it"
    if measured_app(launch):
        return "an app is started by Android, not by the command"
    return None
