"""Finds the means by which this machine can confine a job, by trying each."""

import os
import shlex
import tempfile
from pathlib import Path

from benchmark.core.errors import AilabError
from lab_agent.config.schema import RackConfig
from lab_agent.deadline import Deadline
from lab_agent.devices.host.confinement import bubblewrap, landlock, seatbelt
from lab_agent.devices.host.confinement.method import Method
from lab_agent.devices.host.confinement.rules import agent_rules
from lab_agent.devices.host.confinement.sandbox import Confinement, Sandbox
from lab_agent.devices.host.process import process_text

METHODS: dict[str, Method] = {
    "landlock": landlock.confine,
    "bubblewrap": bubblewrap.confine,
    "sandbox-exec": seatbelt.confine,
}
_SECONDS = 30
# In a container the agent has one of the first numbers, as the sandbox's own processes may.
_OWN_PROCESSES = 2


class CannotConfine(Exception):
    """Its text says why each means failed."""


def find_confinement(home: Path, config: RackConfig) -> Confinement:
    rules = agent_rules(home, config)
    chosen = config.confinement.method
    faults = []
    for name in [chosen] if chosen else METHODS:
        confinement = Confinement(name, METHODS[name], rules)
        try:
            fault = _try_out(confinement, home)
        except OSError as error:
            fault = error.strerror or str(error)
        except AilabError as error:
            fault = str(error)
        if not fault:
            return confinement
        faults.append(f"{name}: {fault}")
    raise CannotConfine("; ".join(faults))


def _try_out(confinement: Confinement, home: Path) -> str:
    """What goes wrong, if a program cannot work in the sandbox or can reach out of it."""
    with tempfile.TemporaryDirectory(dir=home) as name:
        secret = Path(name, "secret")
        secret.write_text("secret\n")
        scratch = Path(name, "scratch")
        scratch.mkdir()
        lines = ['echo works >"$TMPDIR/own" && cat "$TMPDIR/own"']
        lines.append(f"cat {shlex.quote(str(secret))} 2>/dev/null")
        if os.getpid() > _OWN_PROCESSES:
            lines.append(f"kill -0 {os.getpid()} 2>/dev/null && echo signal")
        argv = ["sh", "-c", "\n".join(lines)]
        sandbox = Sandbox(confinement, scratch, folders=[])
        with sandbox.entry() as entry:
            ended = process_text(argv, Deadline(_SECONDS), sandbox.environment, entry)
    words = ended.stdout.split()
    if "works" not in words:
        return ended.stderr.strip().partition("\n")[0] or "no program starts in it"
    if words != ["works"]:
        return "a program reaches out of it"
    return ""
