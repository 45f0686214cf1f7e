"""Wake-ups between the processes of one machine: each listener has a named pipe in a shared folder."""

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
        for path in [
            entry.path for entry in os.scandir(self._folder) if entry.name.endswith(".fifo")
        ]:
            try:
                pipe = os.open(path, os.O_WRONLY | os.O_NONBLOCK)
            except OSError as error:
                # No reader: its process has died.
                if error.errno == errno.ENXIO:
                    Path(path).unlink(missing_ok=True)
                continue
            # Writes this short are never mixed. A full pipe is a stopped process, which must not stop this one.
            with suppress(OSError):
                for topic in topics:
                    os.write(pipe, f"{topic}\n".encode())
            os.close(pipe)

    def listen(self, deliver: Callable[[Collection[str]], None]) -> None:
        """Start passing topics on, unless that has been started."""
        if self._listening:
            return
        self._listening = True
        path = self._folder / uuid.uuid4().hex
        os.mkfifo(path, 0o600)
        # Open for writing too, so that the pipe never reads as ended; and named last, so that it never looks dead.
        descriptor = os.open(path, os.O_RDWR)
        path.rename(path.with_suffix(".fifo"))

        def relay() -> None:
            with open(descriptor, encoding="utf-8", errors="replace", newline="\n") as pipe:
                for line in pipe:
                    deliver([line.removesuffix("\n")])

        threading.Thread(target=relay, name="wake", daemon=True).start()
