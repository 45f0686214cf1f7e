"""`ailab agent`."""

import logging
import signal
import socket
from collections.abc import Sequence
from pathlib import Path

import click

from ailab.cli.display.output import say
from ailab.cli.options.devices import config_option
from ailab.client.credentials import connect
from ailab.home import home, public_marker
from benchmark.core.errors import UserError
from lab_agent.config.files import load_config
from lab_agent.config.platforms import PLATFORMS
from lab_agent.config.schema import RackConfig
from lab_agent.devices import open_platform
from lab_agent.service.agent import Agent
from lab_agent.service.server_api import Connection


@click.command()
@click.option("--name", metavar="NAME", help="Unique in the lab. Default: this machine's name.")
@click.option(
    "--platform",
    "platforms",
    multiple=True,
    type=click.Choice(list(PLATFORMS)),
    help="What to serve. May be repeated. Default: android, and what --config lists.",
)
@config_option
@click.option("--queue", metavar="NAME", help="The queue to serve. Default: default.")
@click.option(
    "--host-commands",
    is_flag=True,
    help="Run specs' host-side commands here. --platform host implies it.",
)
@click.option(
    "--share-home",
    is_flag=True,
    help="Run code on this host although a public server has the same home.",
)
def agent(
    name: str | None,
    platforms: tuple[str, ...],
    config: Path | None,
    queue: str | None,
    host_commands: bool,
    share_home: bool,
) -> None:
    """Run jobs on this machine's devices until stopped.

    SIGTERM or Ctrl-C lets the jobs in hand finish. A second one ends them, and they run again
    elsewhere.
    """
    rack = load_config(config) if config else RackConfig()
    given = {"name": name, "queue": queue, "host_commands": host_commands}
    overrides = {key: value for key, value in given.items() if value}
    rack = RackConfig.model_validate(dict(rack) | overrides)
    serve_devices(connect("agent"), rack, platforms or rack.default_platforms(), share_home)


def serve_devices(
    connection: Connection, rack: RackConfig, platforms: Sequence[str], share_home: bool = False
) -> None:
    if "host" in platforms:
        rack = rack.model_copy(update={"host_commands": True})
    if rack.host_commands and public_marker().exists() and not share_home:
        raise UserError(
            "Jobs would run on this host and could read the secrets of the public server in "
            f"{home()}. Start the agent under another account with its own AILAB_HOME, "
            "or accept that with --share-home."
        )
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("lab_agent").setLevel(logging.INFO)
    opened = {name: open_platform(name, rack, home()) for name in platforms}
    running = Agent(rack.name or socket.gethostname(), connection, rack, opened, home())

    def abort(number: int, frame: object) -> None:
        running.abort()

    def drain(number: int, frame: object) -> None:
        say("Stopping once the jobs in hand have ended. Stop it again to end them now.")
        running.drain()
        signal.signal(signal.SIGTERM, abort)
        signal.signal(signal.SIGINT, abort)

    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
        signal.signal(number, drain)
    running.run()
