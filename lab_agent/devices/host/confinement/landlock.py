"""Confinement by Linux's Landlock, which needs no other program and no privilege."""

import ctypes
import errno
import os
import stat
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from lab_agent.devices.host.confinement.method import Entry
from lab_agent.devices.host.confinement.rules import (
    DEVICES,
    SHARED_TEMPORARY,
    Access,
    Rules,
    resolved,
)

# The numbers are those of linux/landlock.h, and the same on every processor.
_CREATE_RULESET = 444
_ADD_RULE = 445
_ASK_VERSION = 1
_PATH_BENEATH = 1
# An older Landlock lets a program reach named sockets, such as those of ssh-agent and Docker.
_OLDEST_VERSION = 9

_EXECUTE = 1 << 0
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_READ_FOLDER = 1 << 3
_TRUNCATE = 1 << 14
_CONTROL_DEVICE = 1 << 15
_REACH_SOCKET = 1 << 16
_EVERYTHING = (1 << 17) - 1
_OF_A_FILE = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONTROL_DEVICE | _REACH_SOCKET
_RIGHTS = {
    Access.HIDDEN: 0,
    Access.READ: _EXECUTE | _READ_FILE | _READ_FOLDER,
    Access.WRITE: _EVERYTHING,
}
# Abstract sockets and signals reach only the sandbox's own processes.
_SCOPES = 0b11


@contextmanager
def confine(rules: Rules, temporary: Path) -> Iterator[Entry]:
    if sys.platform != "linux":
        raise OSError(errno.ENOSYS, "it is Linux's")
    if _call(_CREATE_RULESET, None, 0, _ASK_VERSION) < _OLDEST_VERSION:
        raise OSError(errno.ENOSYS, f"this kernel's is older than version {_OLDEST_VERSION}")
    handled = struct.pack("=QQQ", _EVERYTHING, 0, _SCOPES)
    ruleset = _call(_CREATE_RULESET, handled, len(handled), 0)
    try:
        rights = _rights_by_path(rules)
        for path, granted in rights.items():
            for piece in _without_weaker(path, granted, rights):
                _allow(ruleset, piece, granted)
        yield Entry(ruleset=ruleset)
    finally:
        os.close(ruleset)


def _rights_by_path(rules: Rules) -> dict[Path, int]:
    rights = {path: _RIGHTS[access] for path, access in resolved(rules).items()}
    # Other programs keep their sockets there.
    for path in rights.keys() & {folder.resolve() for folder in (*SHARED_TEMPORARY, DEVICES)}:
        rights[path] &= ~_REACH_SOCKET
    return rights


def _without_weaker(path: Path, granted: int, rights: dict[Path, int]) -> Iterator[Path]:
    """A right holds for all below its path. So a folder is granted around what has fewer."""
    split: set[Path] = set()
    for other, own in rights.items():
        if granted & ~own and other != path and other.is_relative_to(path):
            split.update(other.parents)
    waiting = [path] if granted else []
    while waiting:
        piece = waiting.pop()
        if piece not in split:
            yield piece
            continue
        with suppress(OSError):
            waiting += [child for child in piece.iterdir() if child not in rights]


def _allow(ruleset: int, path: Path, granted: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        # It has gone since it was listed, or this account cannot reach it anyway.
        return
    try:
        mode = os.fstat(descriptor).st_mode
        # A link's target has the rights of its own place.
        if stat.S_ISLNK(mode):
            return
        if not stat.S_ISDIR(mode):
            granted &= _OF_A_FILE
        _call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", granted, descriptor), 0)
    finally:
        os.close(descriptor)


def _call(*arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(word) if isinstance(word, int) else word for word in arguments]
    result: int = _libc().syscall(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
