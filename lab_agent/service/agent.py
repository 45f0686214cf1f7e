"""The agent: it reports its devices, claims jobs for them, and keeps their leases alive."""

import hashlib
import logging
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from benchmark.core.device import DeviceInfo
from benchmark.core.errors import UserError
from benchmark.core.protocol.agent_messages import (
    PROTOCOL,
    UNREGISTERED,
    Assignment,
    Claim,
    Orders,
    Report,
)
from lab_agent.config.schema import RackConfig
from lab_agent.devices.base import Platform
from lab_agent.devices.host.confinement.sandbox import Confinement
from lab_agent.launch.file_cache import FileCache
from lab_agent.service.downloads import patient_downloads
from lab_agent.service.outbox import Outbox
from lab_agent.service.pool import WorkerPool
from lab_agent.service.retries import Backoff
from lab_agent.service.server_api import Connection, Refused, ServerFault, Unreachable
from lab_agent.service.spool import Spool
from lab_agent.service.worker import WorkerContext

logger = logging.getLogger(__name__)

_STOPPING = {"state": "offline", "advice": "Its agent was stopped."}


class Agent:
    def __init__(
        self,
        name: str,
        connection: Connection,
        config: RackConfig,
        platforms: Mapping[str, Platform],
        home: Path,
        confinement: Confinement | None,
    ) -> None:
        self.name = name
        self._connection = connection
        self._config = config
        self._platforms = platforms
        self._session = uuid.uuid4().hex
        # Attempts are numbered by their server, so each server has a spool of its own.
        identity = hashlib.sha256(f"{connection.url} {name}".encode()).hexdigest()
        self._spools = home / "spool" / identity[:16]
        self._changed = threading.Event()
        context = WorkerContext(
            home=home,
            cache=FileCache(home / "cache", config.cache_size, patient_downloads(connection)),
            host_commands=config.host_commands,
            confinement=confinement,
            quarantine_pause=lambda: self._lease,
            on_change=self._changed.set,
        )
        self._pool = WorkerPool(context, config.only)
        self._held: dict[int, Outbox] = {}
        self._inherited: set[int] = set()
        self._lease = 30.0
        self._registered = threading.Event()
        self._draining = False
        self._withdrawn = False
        self._reachable = True
        self._reported: dict[str, str] = {}
        self._fatal: Exception | None = None

    def run(self) -> None:
        """Serve until drained. Raises if the server will not have this agent."""
        self._spools.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._spools.with_suffix(".lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise UserError(
                f'An agent named "{self.name}" already runs from this home. '
                "Stop it first, or give each a --name."
            ) from None
        for folder in self._spools.glob("[0-9]*"):
            # What a predecessor measured is still sent, and counts if its lease has lasted.
            outbox = Outbox(Spool(folder), self._connection)
            outbox.close(None)
            self._held[outbox.spool.attempt] = outbox
        self._inherited = set(self._held)
        for name, platform in self._platforms.items():
            self._pool.watch(name, platform)
        for step in (self._report, self._claim):
            threading.Thread(
                target=self._repeat, args=[step], name=step.__name__, daemon=True
            ).start()
        while not (self._fatal or self._drained()):
            time.sleep(0.05)
        if self._fatal:
            self.abort()
            for outbox in self._outboxes():
                outbox.closed.wait(30)
            raise self._fatal
        lock.release()

    def drain(self) -> None:
        """Take no more jobs, and leave once those in hand have ended and been reported."""
        self._draining = True
        self._changed.set()

    def abort(self) -> None:
        """End the jobs in hand now. The server gives them to another device."""
        self.drain()
        for outbox in self._outboxes():
            outbox.stop.set()

    def _outboxes(self) -> list[Outbox]:
        return [outbox for outbox in list(self._held.values()) if not outbox.sent.is_set()]

    def _drained(self) -> bool:
        if not self._draining:
            return False
        # What is spooled waits for the next start, unless the server takes it within a lease.
        for outbox in self._outboxes():
            if not outbox.is_stuck(self._lease):
                return False
        return self._withdrawn or not self._reachable

    def _repeat(self, step: Callable[[], None]) -> None:
        backoff = Backoff()
        while True:
            try:
                step()
                backoff.succeeded()
            # An agent outlasts a faulty server too, since a new release of it may come at any time.
            except (Unreachable, ServerFault) as error:
                if self._reachable:
                    logger.warning("%s The agent goes on trying.", error)
                self._reachable = False
                # However short a lease is, it has to see several tries.
                time.sleep(min(backoff.failed(error), self._lease / 8))
                self._changed.set()
            except Exception as error:
                must_register = isinstance(error, Refused) and error.code == UNREGISTERED
                if not must_register:
                    self._fatal = error
                    return
                self._registered.clear()
                self._changed.set()

    def _note_answer(self, orders: Orders) -> None:
        if not self._reachable:
            logger.info("The server answers again.")
        self._reachable = True
        self._lease = orders.lease_seconds

    def _report(self) -> None:
        self._changed.wait(self._lease / 3)
        self._changed.clear()
        draining = self._draining
        devices = self._pool.infos()
        if draining:
            devices = [info.model_copy(update=_STOPPING) for info in devices]
        first = not self._registered.is_set()
        report = Report(
            name=self.name,
            session=self._session,
            queue=self._config.queue,
            devices=devices,
            first=first,
            protocol=PROTOCOL,
        )
        seconds = max(self._lease / 2, 5)
        orders = self._connection.post("/api/v1/agent/report", Orders, report, seconds=seconds)
        self._note_answer(orders)
        if first:
            logger.info(
                'Agent "%s" serves the queue "%s" of %s',
                self.name,
                self._config.queue,
                self._connection.url,
            )
        self._log_changes(devices)
        self._registered.set()
        self._withdrawn = draining

    def _log_changes(self, devices: list[DeviceInfo]) -> None:
        for info in devices:
            if self._reported.get(info.hash, "checking") != info.state:
                state = f"{info.state}. {info.advice}".strip()
                logger.info("device=%s (%s) is %s", info.hash, info.kind, state)
            self._reported[info.hash] = info.state

    def _claim(self) -> None:
        self._registered.wait()
        self._held = {outbox.spool.attempt: outbox for outbox in self._outboxes()}
        wait = self._lease / 3
        if not self._inherited.isdisjoint(self._held):
            # A predecessor's attempts may end with no word that would wake the server.
            wait = 0.2
        stopping = [attempt for attempt, outbox in self._held.items() if outbox.stop.is_set()]
        claim = Claim(
            name=self.name,
            session=self._session,
            holding=list(self._held),
            stopping=stopping,
            wait=wait,
        )
        seconds = wait + max(self._lease / 3, 5)
        orders = self._connection.post("/api/v1/agent/claim", Orders, claim, seconds=seconds)
        self._note_answer(orders)
        for attempt in orders.stop:
            self._held[attempt].stop.set()
        for assignment in orders.assignments:
            self._accept(assignment)
        time.sleep(orders.retry_after)

    def _accept(self, assignment: Assignment) -> None:
        outbox = Outbox(Spool(self._spools / str(assignment.attempt)), self._connection)
        self._held[assignment.attempt] = outbox
        self._pool.assign(assignment, outbox)
