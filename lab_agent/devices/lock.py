"""The lock that agents and local runs share on a device."""

import errno
import fcntl
import hashlib
import logging
import os
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from lab_agent.deadline import Deadline
from lab_agent.devices.base import Device

logger = logging.getLogger(__name__)

_LONGEST_WAIT = 24 * 3600
_RETRY_SECONDS = 0.02
# The one folder that all accounts share on macOS, where TMPDIR is an account's own.
_SHARED_FOLDER = Path("/tmp")


class DeviceBusy(Exception):
    """Another run holds the device."""


def lock_device(home: Path, device: Device) -> ExitStack:
    """Hold a device until the stack is left, or raise DeviceBusy.

    The system frees the locks of a process that dies.
    """
    chosen_folder = os.environ.get("AILAB_LOCK_DIR")
    folder = home / (chosen_folder or "locks")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as locks:
        locks.enter_context(_file_lock(folder / f"{_digest(device.info.hash)}.lock"))
        if not chosen_folder:
            locks.enter_context(_machine_lock(f"ailab-device-{_digest(device.identity)}"))
        return locks.pop_all()


@contextmanager
def device_lock(
    home: Path,
    device: Device,
    stop: threading.Event,
    say: Callable[[str], None],
) -> Iterator[None]:
    """Hold a device, waiting for whoever has it."""
    deadline = Deadline(_LONGEST_WAIT, stop)
    has_waited = False
    while True:
        with suppress(DeviceBusy):
            locks = lock_device(home, device)
            break
        if not has_waited:
            say(f"Waiting for {device.info.hash}: another run on this machine holds it.")
            has_waited = True
        deadline.sleep(_RETRY_SECONDS)
    with locks:
        yield


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _machine_lock(name: str) -> ExitStack:
    """A lock that every account of this machine sees."""
    with ExitStack() as lock:
        if sys.platform == "linux":
            lock.enter_context(_socket_lock(name))
        else:
            try:
                lock.enter_context(_file_lock(_SHARED_FOLDER / f"{name}.lock"))
            except OSError as error:
                # What another account has put in the file's place must not stop this lab.
                logger.warning("Other accounts' runs are not waited for: %s", error)
        return lock.pop_all()


@contextmanager
def _socket_lock(name: str) -> Iterator[None]:
    """An abstract socket has a name but no file, so nobody can remove, replace or close it off."""
    with closing(socket.socket(socket.AF_UNIX)) as holder:
        try:
            holder.bind(f"\0{name}")
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise DeviceBusy from None
            raise
        yield


@contextmanager
def _file_lock(path: Path) -> Iterator[None]:
    """FileLock needs to write to its file, which one that another account made does not allow."""
    # A link is not followed, and a pipe in the file's place does not block.
    reading = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        descriptor = os.open(path, reading | os.O_CREAT | os.O_EXCL, 0o644)
        os.fchmod(descriptor, 0o644)
    except FileExistsError:
        descriptor = os.open(path, reading)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise DeviceBusy from None
        yield
    finally:
        os.close(descriptor)
