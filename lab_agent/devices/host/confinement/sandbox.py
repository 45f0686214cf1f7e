"""One job's sandbox on the agent's host."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from benchmark.core.errors import UserError
from lab_agent.devices.host.confinement.method import Entry, Method
from lab_agent.devices.host.confinement.rules import Access, Rules


@dataclass(frozen=True)
class Confinement:
    """What all of an agent's jobs are held by."""

    name: str
    method: Method
    rules: Rules


@dataclass(frozen=True)
class Sandbox:
    confinement: Confinement
    # The job reads all of it, and writes only to `temporary` and its `folders`.
    scratch: Path
    # Those in which its commands run. Not all need exist.
    folders: Sequence[Path]
    # Such as the libraries of runtimes.
    readable: Sequence[Path] = ()

    @property
    def temporary(self) -> Path:
        return self.scratch / "tmp"

    @property
    def environment(self) -> dict[str, str]:
        """The account's own temporary folder and cache are hidden."""
        return dict.fromkeys(("TMPDIR", "XDG_CACHE_HOME"), str(self.temporary))

    def entry(self, *readable: Path) -> AbstractContextManager[Entry]:
        """For one command, which may also read these."""
        self.temporary.mkdir(exist_ok=True)
        rules = dict(self.confinement.rules)
        rules |= dict.fromkeys([self.scratch, *self.readable, *readable], Access.READ)
        rules |= dict.fromkeys([self.temporary, *self.folders], Access.WRITE)
        return self.confinement.method(rules, self.temporary)

    def refuse_link_out(self, path: Path) -> None:
        """The agent is not confined, so it must not follow a link that the job has made."""
        for folder in self.folders:
            if not path.is_relative_to(folder):
                continue
            if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
                raise UserError(
                    f'"{path.relative_to(folder)}" is a link that leads out of the job\'s folder. '
                    "Make it a copy."
                )
