"""Confinement by bubblewrap, which gives a program its own view of the files and the processes."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab_agent.devices.host.confinement.method import Entry
from lab_agent.devices.host.confinement.rules import (
    DEVICES,
    SHARED_TEMPORARY,
    Access,
    Rules,
    access_above,
    resolved,
)

# With bubblewrap's own first process, the command's peak of memory would not reach the warden.
# The first process ignores signals, so a shell stands there and starts the command.
_FIRST_PROCESS = ("--as-pid-1", "--", "sh", "-c", '"$@"; exit', "sh")


@contextmanager
def confine(rules: Rules, temporary: Path) -> Iterator[Entry]:
    program = shutil.which("bwrap")
    if not program:
        raise OSError(errno.ENOENT, "bwrap is not installed")
    words = [program, "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"]
    real = resolved(rules)
    for path, access in real.items():
        words += _mount(path, access, real, temporary)
    # Where a rule's path is a link that no mount shows, as /bin often is, it is made anew.
    shown = {path: real.get(path, Access.READ) for path in rules if _is_link(path)}
    for path in sorted(shown):
        is_missing = access_above(path, real | shown) == Access.HIDDEN
        if is_missing and rules[path] != Access.HIDDEN:
            words += ["--symlink", os.path.realpath(path), str(path)]
    yield Entry([*words, "--chdir", "/", *_FIRST_PROCESS])


def _mount(path: Path, access: Access, rules: Rules, temporary: Path) -> list[str]:
    name = str(path)
    if access == Access.HIDDEN:
        if access_above(path, rules) == Access.HIDDEN:
            return []
        return ["--tmpfs", name] if path.is_dir() else ["--ro-bind", os.devnull, name]
    if name == "/proc":
        return ["--proc", name]
    if path in SHARED_TEMPORARY:
        # The host's own hold the sockets of other programs, such as ssh-agent.
        return ["--bind", str(temporary), name]
    if path == DEVICES:
        return ["--dev-bind", name, name]
    return ["--bind" if access == Access.WRITE else "--ro-bind", name, name]


def _is_link(path: Path) -> bool:
    """Or lies beyond one."""
    return os.path.exists(path) and os.path.realpath(path) != str(path)
