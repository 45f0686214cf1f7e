"""Collects what a command prints, and passes it on to the job's log."""

from collections import defaultdict
from collections.abc import Callable

from benchmark.core import limits
from benchmark.core.errors import UserError
from lab_agent.devices.base import STDERR
from lab_agent.launch.diagnosis import SEARCHED_TAIL


class Transcript:
    """Merges the streams by whole lines, so that stderr cannot split a sample on stdout."""

    def __init__(self, log: Callable[[str], None]) -> None:
        self._log = log
        self._unfinished: dict[int, bytearray] = defaultdict(bytearray)
        self._lines: list[str] = []
        self._size = 0
        # A crash's cause is usually here, and any amount of buffered stdout may come after it.
        self.stderr_tail = ""

    def __call__(self, stream: int, data: bytes) -> None:
        self._size += len(data)
        if self._size > limits.OUTPUT_BYTES:
            most = f"{limits.OUTPUT_BYTES // 2**20} MiB"
            raise UserError(f"The program printed more than {most}. Make it print less.")
        whole, newline, rest = data.rpartition(b"\n")
        if newline:
            self._add(stream, self._unfinished.pop(stream, bytearray()) + whole)
        self._unfinished[stream] += rest

    def close(self) -> str:
        """All that was printed."""
        for stream, rest in self._unfinished.items():
            if rest:
                self._add(stream, rest)
        self._unfinished.clear()
        return "".join(self._lines)

    def _add(self, stream: int, lines: bytearray) -> None:
        text = lines.decode(errors="replace").replace("\0", "\ufffd") + "\n"
        self._lines.append(text)
        if stream == STDERR:
            self.stderr_tail = (self.stderr_tail + text)[-SEARCHED_TAIL:]
        self._log(text)
