"""Confinement by macOS's sandbox-exec."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab_agent.devices.host.confinement.method import Entry
from lab_agent.devices.host.confinement.rules import Access, Rules, resolved

# Of two rules that match, the later holds.
_PROFILE = """(version 1)
(allow default)
(deny file-read-data file-write* file-link)
(allow file-read-data (literal "/"))
(deny signal process-info*)
(allow signal process-info* (target same-sandbox))
(deny job-creation lsopen appleevent-send)
(deny network-outbound (remote unix-socket))
(allow network-outbound (literal "/private/var/run/mDNSResponder"))
"""
_RULES = {
    Access.HIDDEN: "(deny file-read-data file-write* {0})\n",
    Access.READ: "(allow file-read-data {0})\n(deny file-write* {0})\n",
    Access.WRITE: "(allow file-read-data file-write* {0})\n",
}


@contextmanager
def confine(rules: Rules, temporary: Path) -> Iterator[Entry]:
    program = shutil.which("sandbox-exec")
    if not program:
        raise OSError(errno.ENOENT, "it is macOS's")
    words = [program]
    profile = _PROFILE
    for number, (path, access) in enumerate(resolved(rules).items()):
        # As a parameter, a path needs no quoting.
        words += ["-D", f"PATH{number}={path}"]
        profile += _RULES[access].format(f'(subpath (param "PATH{number}"))')
    yield Entry([*words, "-p", profile])
