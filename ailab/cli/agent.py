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
from lab_agent.devices.host.confinement.choice import CannotConfine, find_confinement
from lab_agent.devices.host.confinement.sandbox import Confinement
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
    "--unconfined",
    is_flag=True,
    help="Let jobs on this host reach all that this account can, the agent's token included.",
)
@click.option(
    "--share-home",
    is_flag=True,
    help="Run unconfined jobs although a public server has the same home.",
)
def agent(
    name: str | None,
    platforms: tuple[str, ...],
    config: Path | None,
    queue: str | None,
    host_commands: bool,
    unconfined: bool,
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
    served = platforms or rack.default_platforms()
    serve_devices(connect("agent"), rack, served, unconfined=unconfined, share_home=share_home)


def serve_devices(
    connection: Connection,
    rack: RackConfig,
    platforms: Sequence[str],
    *,
    unconfined: bool,
    share_home: bool,
) -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("lab_agent").setLevel(logging.INFO)
    runs_code = rack.host_commands or "host" in platforms
    confinement = None
    if runs_code and unconfined:
        _refuse_public_home(share_home)
    elif runs_code:
        confinement = _confinement(rack, platforms)
        if not confinement:
            runs_code = False
            platforms = [name for name in platforms if name != "host"]
    rack = rack.model_copy(update={"host_commands": runs_code})
    opened = {name: open_platform(name, rack, home()) for name in platforms}
    name = rack.name or socket.gethostname()
    running = Agent(name, connection, rack, opened, home(), confinement)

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


def _confinement(rack: RackConfig, platforms: Sequence[str]) -> Confinement | None:
    """None where the agent can go on only with its other devices."""
    try:
        confinement = find_confinement(home(), rack)
    except CannotConfine as causes:
        message = (
            f"This host takes no jobs or host commands, since nothing can confine them ({causes}). "
            "Install bubblewrap, or accept the risk with --unconfined."
        )
        if set(platforms) == {"host"}:
            raise UserError(message) from None
        say(f"Note: {message}")
        return None
    say(f"Jobs on this host are confined by {confinement.name}.")
    return confinement


def _refuse_public_home(share_home: bool) -> None:
    if public_marker().exists() and not share_home:
        raise UserError(
            "Unconfined jobs could read the secrets of the public server in "
            f"{home()}. Start the agent under another account with its own AILAB_HOME, "
            "or accept that with --share-home."
        )
