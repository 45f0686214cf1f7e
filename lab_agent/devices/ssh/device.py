"""A Linux board as a device, and the platform that serves the boards of lab.toml."""

import threading
from pathlib import Path

from benchmark.core.device import Facts, kind_name
from benchmark.core.errors import UserError
from lab_agent.config.schema import Board, RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device, Platform
from lab_agent.devices.remote.device import NotReady, RemoteDevice
from lab_agent.devices.remote.inspection import FIRST_WAIT, INSPECTION_SECONDS, Inspection, wait_for
from lab_agent.devices.remote.shell import Session
from lab_agent.devices.ssh.link import SshLink, SshSession

# Python counts from 3.8.
# The device tree's texts end in NUL. Its last "compatible" entry names the SoC, as in
# "rockchip,rk3399".
_FACTS = r"""
echo "home: $HOME"
python3 -S -c 'import os, resource; os.posix_spawnp' && echo "python: $(command -v python3)"
echo "system: $(uname -s)"
echo "kernel: $(uname -r)"
echo "machine: $(uname -m)"
echo "bits: $(getconf LONG_BIT)"
echo "model: $(tr -d '\000' </proc/device-tree/model)"
echo "soc: $(tr '\000' '\n' </proc/device-tree/compatible | tail -n 1)"
. /etc/os-release && echo "distribution: $PRETTY_NAME"
"""
# By what uname says. A spec may use any of an ABI's usual names.
_ABIS = {
    "aarch64": ["arm64", "aarch64"],
    "armv7l": ["armhf", "armv7l"],
    "armv8l": ["armhf", "armv7l"],
}


class SshDevice(RemoteDevice):
    def __init__(self, name: str, board: Board) -> None:
        super().__init__("ssh", name, board)
        # Boards that cannot say what they are must not pass for one kind.
        kind = board.kind or kind_name(board.model or name)
        self.info = self.info.model_copy(update={"kind": kind})
        self._board = board
        self._link: SshLink | None = None
        self._connecting = threading.Lock()

    @property
    def is_connected(self) -> bool:
        return bool(self._link and self._link.is_open)

    @property
    def identity(self) -> str:
        """A board's name is only that of one lab.toml."""
        if self._link:
            return self._link.route.place
        return self._board.address

    def open_session(self, deadline: Deadline) -> Session:
        while not self._connecting.acquire(timeout=min(0.05, deadline.remaining())):
            pass
        try:
            if not (self._link and self._link.is_open):
                if self._link:
                    self._link.close()
                self._link = SshLink(self._board, deadline)
            link = self._link
        finally:
            self._connecting.release()
        return SshSession(link, deadline)

    def inspect(self, deadline: Deadline) -> None:
        board = self._board
        answers = self._ask(_FACTS, deadline)
        system = answers.get("system") or "an unknown system"
        if system != "Linux":
            raise NotReady("offline", f"It runs {system}. A board needs Linux.")
        machine = answers["machine"]
        # Raspberry Pi OS of 32 bits runs on a kernel of 64.
        if machine == "aarch64" and answers["bits"] == "32":
            machine = "armv8l"
        model = board.model or answers["model"]
        _, _, soc = answers["soc"].rpartition(",")
        facts = Facts(
            model=model,
            soc=board.soc or soc,
            abis=_ABIS.get(machine, [machine]),
            os="Linux",
            os_version=answers["kernel"],
            build=answers.get("distribution", ""),
        )
        self._adopt(answers, kind_name(model or self.info.hash), facts, f"{answers['home']}/.cache")


class SshPlatform(Platform):
    def __init__(self, config: RackConfig, home: Path) -> None:
        super().__init__(config, home)
        if not config.boards:
            raise UserError(
                "No boards are listed. "
                "Give --config a lab.toml with [boards.NAME], or MACE's devices.yml."
            )
        self._boards = [SshDevice(name, config.board(name)) for name in config.boards]
        self._inspections = [Inspection(board) for board in self._boards]

    def discover(self, deadline: Deadline) -> list[Device]:
        for board, inspection in zip(self._boards, self._inspections, strict=True):
            if board.info.state == "ready" and not board.is_connected:
                board.set_state("offline", "Its connection was lost.")
            if board.info.state != "ready":
                inspection.start_if_due()
        wait_for(self._inspections, FIRST_WAIT, deadline)
        return list(self._boards)

    def survey(self, deadline: Deadline) -> list[Device]:
        found = self.discover(deadline)
        wait_for(self._inspections, INSPECTION_SECONDS + 2, deadline)
        return found
