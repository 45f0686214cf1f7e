"""Runs scripts in a device's shell, and tells a whole answer from one that was cut short."""

import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass

from benchmark.core.errors import AilabError
from lab_agent.deadline import Deadline, Expired
from lab_agent.devices.base import STDOUT, DeviceError, Output, Printed, capture

# The longest that a transport blocks before the deadline is looked at again.
TICK = 0.05
# After this many seconds of silence a device is asked whether it is alive.
PATIENCE = 20.0
# A device that takes longer to start a shell, or to take the next bytes of a file, is hung.
ANSWER_SECONDS = 30.0
# Seconds past its deadline that a script is given to end its processes.
GRACE = 2.0


class Session(ABC):
    """One `sh` on a device, reading its input.

    Every method raises DeviceError once the device is lost.
    """

    @abstractmethod
    def send(self, data: bytes, deadline: Deadline) -> None:
        """Raises Expired or Stopped if the device does not take it in time."""

    @abstractmethod
    def end_input(self, deadline: Deadline) -> None: ...

    @abstractmethod
    def receive(self, output: Output) -> bool:
        """Pass on what arrives within a tick. False once the shell has ended."""

    @abstractmethod
    def close(self) -> None: ...


@dataclass(frozen=True)
class Answer:
    """The script's exit status, and what the epilogue printed."""

    status: int
    report: bytes


class _Frame:
    """Finds a script's stdout between two marks.

    A login's greeting comes before the first, and the exit status after the second.
    """

    def __init__(self, output: Output) -> None:
        self.mark = f"@ailab-{secrets.token_hex(12)}"
        self.marks_seen = 0
        self.heard_at = time.monotonic()
        self.rest = bytearray()
        self.output = output

    def __call__(self, stream: int, data: bytes) -> None:
        self.heard_at = time.monotonic()
        if stream != STDOUT:
            self.output(stream, data)
            return
        self.rest += data
        mark = f"{self.mark}\n".encode()
        while self.marks_seen < 2:
            text, found, after = bytes(self.rest).partition(mark)
            if not found:
                text, after = _split_off_partial_mark(text, mark)
            inside = self.marks_seen == 1
            self.rest[:] = after
            if found:
                self.marks_seen += 1
            if text and inside:
                self.output(STDOUT, text)
            if not found:
                return


def _split_off_partial_mark(text: bytes, mark: bytes) -> tuple[bytes, bytes]:
    """What may be the beginning of a mark is held back until more arrives."""
    start = text.rfind(b"@", -len(mark))
    if start >= 0 and mark.startswith(text[start:]):
        return text[:start], text[start:]
    return text, b""


class Shell:
    """Each script takes one round trip.

    It travels on the shell's input, so its length has no limit.
    """

    def __init__(self, open_session: Callable[[Deadline], Session], watchful: bool = True) -> None:
        self._open = open_session
        self._watchful = watchful

    def text(self, script: str, deadline: Deadline) -> str:
        """What a script prints on stdout, whatever its exit status."""
        return self._collect(script, deadline, None).stdout

    def check(
        self, doing: str, script: str, deadline: Deadline, feed: Iterable[bytes] | None = None
    ) -> str:
        """The same for a script that must succeed. `doing` completes "Could not ..."."""
        status, out, err = self._collect(script, deadline, feed)
        if status:
            first_lines = err.strip().splitlines()[:3]
            cause = "; ".join(first_lines)[:500] or f"exit status {status}"
            raise DeviceError(f"Could not {doing}: {cause}")
        return out

    def stream(
        self, script: str, deadline: Deadline, output: Output, feed: Iterable[bytes] | None = None
    ) -> int:
        """Run a script with `feed` for its input, and give its exit status."""
        subshell = f"(:\n{script}\n)"
        if feed is None:
            subshell += " </dev/null"
        return self._exchange(subshell, "", deadline, output, feed).status

    def supervise(self, script: str, epilogue: str, deadline: Deadline, output: Output) -> Answer:
        """Run a script that takes the end of its input as the sign to stop.

        It is given that sign if this fails.
        """
        return self._exchange(script, epilogue, deadline, output, None, stoppable=True)

    def _collect(self, script: str, deadline: Deadline, feed: Iterable[bytes] | None) -> Printed:
        return capture(lambda output: self.stream(script, deadline, output, feed))

    def _exchange(
        self,
        script: str,
        epilogue: str,
        deadline: Deadline,
        output: Output,
        feed: Iterable[bytes] | None,
        stoppable: bool = False,
    ) -> Answer:
        frame = _Frame(output)
        mark = frame.mark
        # The shell reads all that is within the braces before it runs any, so the rest of its input
        # is the script's.
        whole = (
            f"{{ echo {mark}\n"
            f"{script}\n"
            f'set -- $?; echo {mark}; echo "$1"\n'
            f"{epilogue}\n"
            f"echo {mark}; exit; }}\n"
        )
        with _promptly(deadline) as soon:
            session = self._open(soon)
        with closing(session):
            try:
                _send(session, [whole.encode()], deadline)
                if feed is not None:
                    self._receive(session, frame, deadline, until=lambda: frame.marks_seen > 0)
                    _send(session, feed, deadline)
                    with _promptly(deadline) as soon:
                        session.end_input(soon)
                self._receive(session, frame, deadline)
            except BaseException:
                if stoppable:
                    _stop(session)
                raise
        status, _, report = bytes(frame.rest).partition(b"\n")
        last_line = f"{mark}\n".encode()
        if frame.marks_seen < 2 or not report.endswith(last_line):
            raise DeviceError(
                "The device's shell ended in the middle of a command. "
                "The device may have restarted."
            )
        return Answer(int(status), report.removesuffix(last_line))

    def _receive(
        self,
        session: Session,
        frame: _Frame,
        deadline: Deadline,
        until: Callable[[], bool] = lambda: False,
    ) -> None:
        while not until() and session.receive(frame):
            deadline.remaining()
            # A long time-out is for a slow program; a hung device should not get to use it up.
            if self._watchful and time.monotonic() - frame.heard_at > PATIENCE:
                with _promptly(deadline) as soon:
                    Shell(self._open, watchful=False).text("", soon)
                frame.heard_at = time.monotonic()


@contextmanager
def _promptly(deadline: Deadline) -> Iterator[Deadline]:
    """For a step that any living device does quickly, so that a failure is not the program's."""
    try:
        yield deadline.within(ANSWER_SECONDS)
    except Expired:
        deadline.remaining()
        raise DeviceError("The device has stopped answering.") from None


def _send(session: Session, chunks: Iterable[bytes], deadline: Deadline) -> None:
    for chunk in chunks:
        with _promptly(deadline) as soon:
            session.send(chunk, soon)


def _stop(session: Session) -> None:
    grace = Deadline(GRACE)
    with suppress(AilabError):
        session.end_input(grace)
        while session.receive(lambda stream, data: None):
            grace.remaining()
