"""Lets a request wait for something to happen in any server process, holding no transaction and polling nothing.

A wake-up carries no data and may be lost, so a waiter always looks at the database, at the latest when its time is up.
"""

import hashlib
import itertools
import os
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Protocol

from django.conf import settings
from django.db import connection, transaction
from django.http import HttpRequest

from benchmark.db import connections
from benchmark.db.wakeups.fifos import Fifos

# Waiting requests may take all of a process's threads but these, which stay free for pages and writes.
_RESERVED_THREADS = 24

# The longest waiting first.
_waiters: dict["Waiter", None] = {}
_lock = threading.Lock()
# Tells which came first, a piece of news or a look at the database.
_moments = itertools.count()
_unsent = threading.local()


class _Channel(Protocol):
    def send(self, topics: Collection[str]) -> None: ...

    def listen(self, deliver: Callable[[Collection[str]], None]) -> None: ...


def job_topic(job: int) -> str:
    return f"job {job}"


def submission_topic(submission: int) -> str:
    return f"submission {submission}"


def agent_topic(agent: int) -> str:
    return f"agent {agent}"


def work_topic(queue: str, kind: str) -> str:
    return f"work {queue} {kind}"


def notify(*topics: str) -> None:
    """Wake those who wait for any of the topics, once the current transaction has committed."""
    if topics:
        vars(_unsent).setdefault("topics", set()).update(topics)
        transaction.on_commit(_send, robust=True)


def _send() -> None:
    """All of a transaction's topics at once. Those of one that was rolled back go along, and do no harm."""
    if topics := vars(_unsent).pop("topics", None):
        _channel(os.getpid()).send(_keys(topics))


class Waiter:
    """Set `topics` before looking at the database, so that nothing can happen unseen between the look and the wait.

    News of a `shared` topic wakes one waiter of each process. Once that one has looked, the next is woken, and so on
    until one calls `settle`. So a job does not wake a hundred agents, and still finds the one that can take it.
    """

    def __init__(self, request: HttpRequest, seconds: float, topics: Collection[str]) -> None:
        self.topics = frozenset(topics)
        # Set when too many requests wait already. The caller answers at once, and tells its client to pause.
        self.crowded = False
        self.woken = threading.Event()
        self._socket: socket.socket | None = request.META.get("gunicorn.socket")
        self._end = time.monotonic() + seconds
        self.shared_keys: frozenset[str] = frozenset()
        self.looked = next(_moments)
        # The moment of each piece of shared news that this waiter has to pass on.
        self.news: dict[str, int] = {}

    @property
    def topics(self) -> frozenset[str]:
        return self._topics

    @topics.setter
    def topics(self, topics: frozenset[str]) -> None:
        self._topics, self.keys = topics, _keys(topics)

    def share(self, topics: Collection[str]) -> None:
        self.shared_keys = _keys(topics)

    def has_news(self, topic: str) -> bool:
        return _key(topic) in self.news

    def settle(self, topic: str) -> None:
        """The look that is under way has found nothing left for others, who need not be woken."""
        with _lock:
            if self.news.get(key := _key(topic), self.looked) < self.looked:
                del self.news[key]

    def wait(self) -> bool:
        """Whether to look again. False once the time is up or the client has gone."""
        left = self._end - time.monotonic()
        if left <= 0 or self.crowded:
            return False
        connections.release()
        with _lock:
            for key in [key for key, moment in self.news.items() if moment < self.looked]:
                _pass_on(key, self.news.pop(key))
        self.woken.wait(left)
        with _lock:
            self.woken.clear()
            self.looked = next(_moments)
        return not self._client_left()

    def _client_left(self) -> bool:
        try:
            return bool(
                self._socket and self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
            )
        except BlockingIOError:
            return False
        except OSError:
            return True


@contextmanager
def waiting(request: HttpRequest, seconds: float, topics: Collection[str] = ()) -> Iterator[Waiter]:
    waiter = Waiter(request, seconds, topics)
    with _lock:
        if seconds > 0:
            _channel(os.getpid()).listen(_deliver)
            waiter.crowded = len(_waiters) >= max(
                settings.AILAB_THREADS - _RESERVED_THREADS, settings.AILAB_THREADS // 2
            )
            if not waiter.crowded:
                _waiters[waiter] = None
    try:
        yield waiter
    finally:
        with _lock:
            _waiters.pop(waiter, None)
            for key, moment in waiter.news.items():
                _pass_on(key, moment)


def release_all() -> None:
    """End every wait now, because this process is about to stop."""
    with _lock:
        for waiter in _waiters:
            waiter.crowded = True
            waiter.woken.set()


def _key(topic: str) -> str:
    """What travels in the topic's place: short and plain, whatever a queue or a kind of device is called."""
    return hashlib.blake2b(topic.encode(), digest_size=8).hexdigest()


def _keys(topics: Collection[str]) -> frozenset[str]:
    return frozenset(map(_key, topics))


def _wake_all() -> None:
    with _lock:
        for waiter in _waiters:
            waiter.woken.set()


def _deliver(keys: Collection[str]) -> None:
    with _lock:
        for waiter in _waiters:
            if not waiter.keys.isdisjoint(keys):
                waiter.woken.set()
        for key in keys:
            _pass_on(key, next(_moments))


def _pass_on(key: str, moment: int) -> None:
    """Wake the first waiter that shares a topic and has not looked since the news came. Call it with the lock held."""
    for waiter in _waiters:
        if key in waiter.shared_keys and waiter.looked < moment:
            waiter.news[key] = max(moment, waiter.news.get(key, moment))
            waiter.woken.set()
            return


@cache
def _channel(pid: int) -> _Channel:
    """One for each process, forked ones too."""
    if connection.vendor == "postgresql":
        from benchmark.db.wakeups.postgres import Notifications

        return Notifications(_wake_all)
    return Fifos(settings.AILAB_HOME / "wake")
