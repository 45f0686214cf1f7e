"""How a board is reached: by what lab.toml says, and else by ~/.ssh/config."""

import getpass
import re
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from shlex import join, quote

from lab_agent.config.schema import Board
from lab_agent.deadline import Deadline
from lab_agent.devices.host.process import process_text
from lab_agent.devices.remote.device import NotReady


@dataclass(frozen=True)
class Route:
    """`proxy` is shell text whose input and output lead to the board's ssh server."""

    host: str
    port: int
    user: str | None
    keys: list[Path]
    # A new host key is to be added to the first.
    known_hosts: list[Path]
    host_key_alias: str
    proxy: str

    @property
    def place(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def known_as(self) -> str:
        """How known_hosts names the board."""
        if self.host_key_alias:
            return self.host_key_alias
        if self.port == 22:
            return self.host
        return f"[{self.host}]:{self.port}"


def find_route(board: Board, deadline: Deadline) -> Route:
    config = Path.home() / ".ssh/config"
    settings: dict[str, list[str]] = defaultdict(list)
    has_config = config.is_file() and shutil.which("ssh")
    if has_config:
        settings = _ask_ssh(board, config, deadline)

    def setting(name: str) -> str:
        values = settings[name]
        return values[0] if values else ""

    host = setting("hostname") or board.address
    port = int(setting("port") or board.port)
    user = setting("user") or board.user
    tokens = {
        "%": "%",
        "d": str(Path.home()),
        "h": host,
        "n": board.address,
        "p": str(port),
        "r": user or "",
    }
    if has_config:
        tokens["u"] = getpass.getuser()
    proxy = _expand(setting("proxycommand"), tokens)
    jumps = setting("proxyjump")
    if jumps:
        proxy = _jump_command(jumps, config, f"[{host}]:{port}")
    keys = _existing(settings["identityfile"], tokens)
    known_hosts = _existing(setting("userknownhostsfile").split(), tokens)
    known_hosts.append(Path.home() / ".ssh/known_hosts")
    if board.key:
        keys = [board.key]
    if board.known_hosts:
        known_hosts = [board.known_hosts]
    return Route(
        host=host,
        port=port,
        user=user,
        keys=keys,
        known_hosts=known_hosts,
        host_key_alias=setting("hostkeyalias"),
        proxy=proxy,
    )


def _ask_ssh(board: Board, config: Path, deadline: Deadline) -> dict[str, list[str]]:
    """OpenSSH reads its own file, since paramiko's reader knows no Include."""
    argv = ["ssh", "-G", "-F", str(config)]
    if board.user:
        argv += ["-l", board.user]
    if "port" in board.model_fields_set:
        argv += ["-p", str(board.port)]
    status, printed, complaint = process_text([*argv, "--", board.address], deadline)
    if status:
        cause = complaint.strip().partition("\n")[0][:300]
        raise NotReady("unauthorized", f"{cause}. Check it with: ssh -G {quote(board.address)}")
    settings = defaultdict(list)
    for line in printed.splitlines():
        name, _, value = line.partition(" ")
        settings[name].append(value)
    return settings


def _expand(text: str, tokens: dict[str, str]) -> str:
    return re.sub(r"%(.)", lambda token: tokens.get(token[1], token[0]), text)


def _existing(names: list[str], tokens: dict[str, str]) -> list[Path]:
    paths = []
    for name in names:
        with_home = re.sub("^~/", "%d/", name)
        path = Path(_expand(with_home, tokens))
        if path.is_file():
            paths.append(path)
    return paths


def _jump_command(jumps: str, config: Path, place: str) -> str:
    earlier, _, last = jumps.rpartition(",")
    argv = ["ssh", "-F", str(config), "-o", "BatchMode=yes", "-W", place]
    if earlier:
        argv += ["-J", earlier]
    # Only a URI may have a port after the host.
    return join([*argv, f"ssh://{last.removeprefix('ssh://')}"])
