"""Wake-ups between the processes of one machine. Each listener has a named pipe in one folder."""

import errno
import os
import threading
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path


class Fifos:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listening = False
        folder.mkdir(exist_ok=True)

    def send(self, topics: Collection[str]) -> None:
        for name in os.listdir(self._folder):
            if name.endswith(".fifo"):
                _write(self._folder / name, topics)

    def listen(self, deliver: Callable[[Collection[str]], None]) -> None:
        """Start passing topics on, unless that has been started."""
        if self._listening:
            return
        self._listening = True
        path = self._folder / uuid.uuid4().hex
        os.mkfifo(path, 0o600)
        # It is open for writing too, so that it never reads as ended.
        descriptor = os.open(path, os.O_RDWR)
        # It gets its suffix only once it has a reader, so that no sender takes it for dead.
        path.rename(path.with_suffix(".fifo"))
        threading.Thread(
            target=_relay, args=[descriptor, deliver], name="wake", daemon=True
        ).start()


def _write(path: Path, topics: Collection[str]) -> None:
    try:
        pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        # It has no reader, so its process has died.
        if error.errno == errno.ENXIO:
            path.unlink(missing_ok=True)
        return
    # A full pipe belongs to a stopped process, which must not stop this one.
    with suppress(OSError):
        for topic in topics:
            # Writes this short are never mixed with those of other processes.
            os.write(pipe, f"{topic}\n".encode())
    os.close(pipe)


def _relay(descriptor: int, deliver: Callable[[Collection[str]], None]) -> None:
    with open(descriptor, encoding="utf-8", errors="replace", newline="\n") as pipe:
        for line in pipe:
            deliver([line.removesuffix("\n")])
