"""What a confined program may do with each path of the host."""

import os
import site
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from lab_agent.config.schema import RackConfig


class Access(Enum):
    HIDDEN = auto()
    READ = auto()
    WRITE = auto()


# A path has the access of the deepest rule above it. With none, it is hidden.
Rules = Mapping[Path, Access]

_SYSTEM = (
    *("/bin", "/etc", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/sbin", "/sys", "/usr"),
    *("/nix", "/snap", "/run/opengl-driver"),
    *("/Applications", "/Library", "/System", "/private/var/db", "/private/var/select"),
    # This is often a link into /run.
    "/etc/resolv.conf",
)
SHARED_TEMPORARY = (Path("/tmp"), Path("/var/tmp"))
# A GPU is reached through the files here.
DEVICES = Path("/dev")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_SEARCH_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "FAIPEPROOT")


def agent_rules(home: Path, config: RackConfig) -> Rules:
    """Those that all of an agent's jobs share. Of two rules for one path, the later holds."""
    granted = config.confinement
    readable = [*map(Path, _SYSTEM), *_python(), *_programs()]
    for name in _SEARCH_PATHS:
        readable += _listed_in(name)
    rules = dict.fromkeys(readable, Access.READ)
    rules |= dict.fromkeys([*SHARED_TEMPORARY, DEVICES], Access.WRITE)
    rules |= dict.fromkeys([Path.home(), *_private_system_files()], Access.HIDDEN)
    rules |= dict.fromkeys(granted.read, Access.READ)
    rules |= dict.fromkeys(granted.write, Access.WRITE)
    secrets = [home, Path("/etc/ailab"), Path.home() / ".ssh", *config.secret_files()]
    return rules | dict.fromkeys([*secrets, *granted.hide], Access.HIDDEN)


def resolved(rules: Rules) -> dict[Path, Access]:
    """Of the paths that exist now, with no links in them, and each folder before what it holds."""
    real: dict[Path, Access] = {}
    for path, access in rules.items():
        with suppress(OSError):
            target = Path(os.path.realpath(path, strict=True))
            # Another name for a hidden path does not open it.
            if real.get(target) != Access.HIDDEN:
                real[target] = access
    return dict(sorted(real.items(), key=lambda rule: rule[0].parts))


def access_above(path: Path, rules: Rules) -> Access:
    """What a path would have with no rule of its own."""
    for folder in path.parents:
        if folder in rules:
            return rules[folder]
    return Access.HIDDEN


def _python() -> list[Path]:
    """The agent's own, whose packages hold the runtimes."""
    return [Path(sys.prefix), Path(sys.base_prefix), Path(site.getusersitepackages())]


def _programs() -> Iterator[Path]:
    """The folders of PATH, with the libraries that were installed beside them."""
    for folder in _listed_in("PATH"):
        yield folder
        prefix = folder.parent
        is_environment = any(os.path.exists(prefix / mark) for mark in _ENVIRONMENT_MARKS)
        # A version manager's shims start the programs that it keeps beside them.
        if is_environment or folder.name == "shims":
            yield prefix
        else:
            yield from (prefix / "lib", prefix / "lib64", prefix / "libexec")


def _listed_in(variable: str) -> list[Path]:
    folders = os.environ.get(variable, "").split(os.pathsep)
    return [Path(folder) for folder in folders if os.path.isabs(folder)]


def _private_system_files() -> Iterator[Path]:
    """Disks, and settings that are not for everyone, where this account could read them."""
    for folder, folders, files in os.walk("/etc"):
        for name in (*folders, *files):
            path = Path(folder, name)
            with suppress(OSError):
                if not path.lstat().st_mode & stat.S_IROTH and os.access(path, os.R_OK):
                    yield path
    for path in DEVICES.iterdir():
        if not path.is_symlink() and path.is_block_device() and os.access(path, os.R_OK):
            yield path
