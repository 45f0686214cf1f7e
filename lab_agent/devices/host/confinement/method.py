"""What each of the systems' means of confinement provides."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from lab_agent.devices.host.confinement.rules import Rules


@dataclass(frozen=True)
class Entry:
    """How one command gets into its sandbox."""

    # The program and the arguments that go before the command's own.
    prefix: Sequence[str] = ()
    # The descriptor of Landlock's rules, for the warden to apply.
    ruleset: int | None = None


UNCONFINED = Entry()
# Takes the rules and the job's temporary folder. Raises OSError where the system lacks the means.
Method = Callable[[Rules, Path], AbstractContextManager[Entry]]
