"""Runs a spec's preprocess and postprocess commands, on the agent's host."""

from benchmark.core.results.measurement import Measurement
from benchmark.core.spec.sections import HostCommands, PlatformArgs
from lab_agent.devices.base import Command
from lab_agent.launch.parse import parse_text
from lab_agent.launch.run import run_command
from lab_agent.launch.setup import Setup


def run_on_host(setup: Setup, section: HostCommands | None, name: str) -> list[Measurement]:
    """Gives what the commands reported. `name` is the section's place in the spec."""
    if not section:
        return []
    args = section.platform_args or PlatformArgs()
    placeholders = setup.workspace.placeholders(on_host=True)
    environment = {key: placeholders.text(value) for key, value in args.env.items()}

    output = ""
    for number, template in enumerate(section.own_commands):
        finished = run_command(
            setup.context,
            setup.workspace.host,
            Command(placeholders.shell(template), dict(environment)),
            f"{name}.commands[{number}]",
            setup.cell.timeout,
            args,
        )
        output += finished.output
    return parse_text(setup, output, converter=setup.cell.model.converter)
