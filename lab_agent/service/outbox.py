"""Records an attempt's log, results and end in its spool, and sends them on in order."""

import logging
import threading
from contextlib import suppress
from pathlib import Path

from benchmark.core import limits
from benchmark.core.errors import UserError
from benchmark.core.jobs.outcome import Outcome
from benchmark.core.jobs.progress import ProgressEvent
from benchmark.core.protocol.addresses import STORE_RESULT_PATH
from benchmark.core.protocol.agent_messages import LEASE_LOST, LogChunk, NewArtifact, Update
from benchmark.core.results.batch import Batch
from benchmark.core.status import Status
from lab_agent.service.retries import Backoff
from lab_agent.service.server_api import Connection, Refused, ServerFault, Unreachable
from lab_agent.service.spool import Loss, Spool

logger = logging.getLogger(__name__)

_LOG_PAUSE = 0.25
# What is spooled then waits for an agent with a better token.
_TOKEN_REFUSED = (401, 403)
_CHUNK_LENGTH = 2**20
_CUT = (
    f"\n[ailab] The log stops here, at its limit of {limits.LOG_BYTES >> 20} MiB. "
    "Results are still read.\n"
)
_ENDINGS: dict[Loss, tuple[Status, str]] = {
    "faulted": (Status.FAILED, "Its output could not be stored"),
    "refused": (Status.USER_ERROR, "The server refused its output"),
}


class Outbox:
    """The JobSink of an attempt.

    `stop` is set when the job should end, `closed` when it has, and `sent` when nothing is left to
    send.
    """

    def __init__(self, spool: Spool, connection: Connection) -> None:
        self.spool = spool
        self.stop = threading.Event()
        self.closed = threading.Event()
        self.sent = threading.Event()
        self._connection = connection
        self._path = f"/api/v1/attempts/{spool.attempt}"
        self._lock = threading.Lock()
        self._pending = threading.Event()
        self._log: list[str] = []
        self._log_room = limits.LOG_BYTES - len(_CUT)
        self._chunks = 0
        self._progress: ProgressEvent | None = None
        self._reasons: dict[Loss, str] = {}
        self._unspooled: Update | None = None
        self._backoff = Backoff()
        threading.Thread(
            target=self._send_all, name=f"attempt {spool.attempt}", daemon=True
        ).start()

    def is_stuck(self, seconds: float) -> bool:
        """Whether the job has ended, and the server has taken nothing of it for so long."""
        return self.closed.is_set() and self._backoff.seconds_failing > seconds

    def started(self) -> None:
        with self._lock:
            self.spool.add("log", Update())
        self._pending.set()

    def log(self, text: str) -> None:
        with self._lock:
            if self._log_room < 0:
                return
            encoded = text.encode(errors="replace")
            fitting = encoded[: self._log_room].decode(errors="ignore")
            self._log.append(fitting.replace("\0", " "))
            self._log_room -= len(encoded)
            if self._log_room < 0:
                self._log.append(_CUT)

    def progress(self, event: ProgressEvent) -> None:
        """Only the latest is sent, with the next piece of log, so the job waits for no write."""
        with self._lock:
            self._progress = event

    def store(self, batch: Batch) -> None:
        with self._lock:
            self.spool.add("batch", batch.model_copy(update={"attempt": self.spool.attempt}))
        self._pending.set()

    def keep(self, name: str, path: Path) -> str:
        if path.stat().st_size > limits.UPLOAD_BYTES:
            raise UserError(
                f"{name} is past the limit of {limits.UPLOAD_BYTES >> 30} GiB for an artifact."
            )
        with self._lock:
            sha256 = self.spool.add_file(path)
            artifact = NewArtifact(name=name[-limits.NAME_LENGTH :], sha256=sha256)
            self.spool.add("update", Update(artifacts=[artifact]))
        return sha256

    def close(self, outcome: Outcome | None) -> None:
        """With no outcome, the server learns from the next claim that the job was lost."""
        with self._lock:
            if outcome:
                last = Update(logs=self._unspooled_log(), outcome=outcome)
                try:
                    self.spool.add("outcome", last)
                except OSError as error:
                    logger.error(
                        "attempt=%s: its end cannot be spooled: %s", self.spool.attempt, error
                    )
                    self._unspooled = last
            self.closed.set()
        self._pending.set()

    def _unspooled_log(self) -> list[LogChunk]:
        text = "".join(self._log)
        chunks: list[LogChunk] = []
        for start in range(0, len(text), _CHUNK_LENGTH):
            piece = text[start : start + _CHUNK_LENGTH]
            chunks.append(LogChunk(sequence=self._chunks + len(chunks), text=piece))
        return chunks

    def _spool_log(self) -> None:
        """On a full disk the log stays in memory, for the next try."""
        with self._lock, suppress(OSError):
            if self.closed.is_set():
                return
            chunks = self._unspooled_log()
            if chunks or self._progress:
                self.spool.add("log", Update(logs=chunks, progress=self._progress))
                self._progress = None
                self._log.clear()
                self._chunks += len(chunks)

    def _send_all(self) -> None:
        try:
            self._send_until_closed()
        except (Refused, ServerFault) as refusal:
            # Nothing more is sent.
            # A lease can be extended after it ran out, and an outcome would then pass for whole.
            logger.warning("attempt=%s is given up: %s", self.spool.attempt, refusal)
        except Exception:
            logger.exception(
                "attempt=%s is given up: its spool cannot be read.", self.spool.attempt
            )
        if not self.closed.is_set():
            self.stop.set()
            self.closed.wait()
        with suppress(OSError):
            self.spool.discard()
        self.sent.set()

    def _send_until_closed(self) -> None:
        pause = _LOG_PAUSE
        while True:
            self._pending.wait(pause)
            self._pending.clear()
            closed = self.closed.is_set()
            self._spool_log()
            try:
                for entry in self.spool.entries():
                    self._send_entry(entry)
                    self._backoff.succeeded()
                if closed:
                    if self._unspooled:
                        self._send_outcome(self._unspooled)
                    return
                pause = _LOG_PAUSE
            except (Unreachable, Refused) as error:
                if isinstance(error, Refused) and error.status not in _TOKEN_REFUSED:
                    raise
                pause = self._backoff.failed(error)

    def _send_entry(self, entry: Path) -> None:
        try:
            if entry.suffix == ".file":
                _, _, sha256 = entry.stem.partition("-")
                self._connection.upload({sha256: entry})
            elif entry.suffix == ".outcome":
                self._send_outcome(Update.model_validate_json(entry.read_bytes()))
            elif entry.suffix == ".batch":
                self._connection.send(STORE_RESULT_PATH, entry.read_bytes())
            else:
                self._connection.send(self._path, entry.read_bytes())
        except (Refused, ServerFault) as error:
            loss = self._note_loss(error)
            # A piece of log, which a power cut may have emptied, is not worth failing the job for.
            if entry.suffix != ".log":
                self._reasons.setdefault(loss, str(error))
                self.spool.set_aside(entry, loss)
        entry.unlink(missing_ok=True)

    def _send_outcome(self, update: Update) -> None:
        # A job must not pass for done when some of what it measured could not be stored.
        is_done = update.outcome and update.outcome.status == Status.DONE
        losses = [loss for loss in _ENDINGS if self.spool.has(loss)]
        if is_done and losses:
            reason = self._reasons.get(losses[0], "see the agent's log.")
            update = _ending(losses[0], reason, update.logs)
        try:
            self._connection.send(self._path, update.model_dump_json().encode())
        except (Refused, ServerFault) as error:
            # Else the job would pass for lost, and run again to the same end.
            update = _ending(self._note_loss(error), str(error), [])
            self._connection.send(self._path, update.model_dump_json().encode())

    def _note_loss(self, error: Refused | ServerFault) -> Loss:
        """Raises the error if it is about the whole attempt, and not about what was sent."""
        loss: Loss = "faulted"
        if isinstance(error, Refused):
            if error.code == LEASE_LOST or error.status in _TOKEN_REFUSED:
                raise error
            loss = "refused"
        logger.warning(
            "attempt=%s: the server did not take its output: %s", self.spool.attempt, error
        )
        return loss


def _ending(loss: Loss, reason: str, logs: list[LogChunk]) -> Update:
    status, words = _ENDINGS[loss]
    return Update(logs=logs, outcome=Outcome(status=status, error=f"{words}: {reason}"), final=True)
