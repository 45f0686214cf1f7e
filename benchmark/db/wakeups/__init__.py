"""Lets a request wait for an event in any server process, with no transaction and no polling.

A wake-up names a topic, carries no data and may be lost. So a waiter always checks the database,
at the latest when its time is up.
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

from benchmark.db import pool
from benchmark.db.wakeups.fifos import Fifos

# Waiting requests may take all of a process's threads but these, which serve pages and writes.
_RESERVED_THREADS = 24


class _Channel(Protocol):
    def send(self, topics: Collection[str]) -> None: ...

    def listen(self, deliver: Callable[[Collection[str]], None]) -> None: ...


class _Unsent(threading.local):
    """The topics that this thread will send once its transaction has committed."""

    def __init__(self) -> None:
        self.topics: set[str] = set()


_unsent = _Unsent()
# An ordered set, with the longest waiting first.
_waiters: dict["Waiter", None] = {}
_lock = threading.Lock()
# A logical clock, which tells whether a wake-up came before a waiter's check of the database.
_clock = itertools.count()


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
        _unsent.topics.update(topics)
        transaction.on_commit(_send, robust=True)


def _send() -> None:
    """Send a transaction's topics at once. Those of one that was rolled back go too, harmlessly."""
    topics = _unsent.topics
    if topics:
        _unsent.topics = set()
        _channel(os.getpid()).send(_keys(topics))


class Waiter:
    """A request that checks the database, waits, and checks again."""

    def __init__(self, request: HttpRequest, seconds: float, topics: Collection[str]) -> None:
        # Set when too many requests wait already. The caller then answers at once, and tells its
        # client to pause.
        self.crowded = False
        self.woken = threading.Event()
        self.keys = _keys(topics)
        self.shared_keys: frozenset[str] = frozenset()
        # When its latest check of the database began, by `_clock`.
        self.checked_at = next(_clock)
        # When each shared wake-up came that this waiter has yet to settle or pass on.
        self.news: dict[str, int] = {}
        self._socket: socket.socket | None = request.META.get("gunicorn.socket")
        self._deadline = time.monotonic() + seconds

    def subscribe(self, topics: Collection[str], shared: Collection[str]) -> None:
        """Replace the topics. Call this before a check, so that nothing after it goes unseen.

        A `shared` topic wakes one waiter of each process. Once that one has checked, the next is
        woken, and so on until one calls `settle`. So a job does not wake a hundred agents, and
        still finds the one that can take it.
        """
        self.keys = _keys(topics)
        self.shared_keys = _keys(shared)

    def has_news(self, topic: str) -> bool:
        return _key(topic) in self.news

    def settle(self, topic: str) -> None:
        """The current check has found nothing left for others, who need not be woken."""
        key = _key(topic)
        with _lock:
            if key in self.news and self.news[key] < self.checked_at:
                del self.news[key]

    def wait(self) -> bool:
        """Returns whether to check again: False once the time is up or the client has gone."""
        seconds_left = self._deadline - time.monotonic()
        if seconds_left <= 0 or self.crowded:
            return False
        pool.release_connection()
        with _lock:
            for key, sent_at in list(self.news.items()):
                if sent_at < self.checked_at:
                    del self.news[key]
                    _pass_on(key, sent_at)
        self.woken.wait(seconds_left)
        with _lock:
            self.woken.clear()
            self.checked_at = next(_clock)
        return not self._client_left()

    def _client_left(self) -> bool:
        if not self._socket:
            return False
        try:
            return self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
        except BlockingIOError:
            return False
        except OSError:
            return True


@contextmanager
def waiting(request: HttpRequest, seconds: float, topics: Collection[str] = ()) -> Iterator[Waiter]:
    waiter = Waiter(request, seconds, topics)
    if seconds > 0:
        _register(waiter)
    try:
        yield waiter
    finally:
        with _lock:
            _waiters.pop(waiter, None)
            for key, sent_at in waiter.news.items():
                _pass_on(key, sent_at)


def _register(waiter: Waiter) -> None:
    most_waiters = max(settings.AILAB_THREADS - _RESERVED_THREADS, settings.AILAB_THREADS // 2)
    with _lock:
        _channel(os.getpid()).listen(_deliver)
        if len(_waiters) >= most_waiters:
            waiter.crowded = True
        else:
            _waiters[waiter] = None


def release_all() -> None:
    """End every wait now, because this process is about to stop."""
    with _lock:
        for waiter in _waiters:
            waiter.crowded = True
            waiter.woken.set()


def _key(topic: str) -> str:
    """What is sent for a topic: short and plain, whatever a queue or a kind is called."""
    return hashlib.blake2b(topic.encode(), digest_size=8).hexdigest()


def _keys(topics: Collection[str]) -> frozenset[str]:
    return frozenset(_key(topic) for topic in topics)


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
            _pass_on(key, next(_clock))


def _pass_on(key: str, sent_at: int) -> None:
    """Wake the first waiter that shares a topic and has not checked since. Hold `_lock` for it."""
    for waiter in _waiters:
        if key in waiter.shared_keys and waiter.checked_at < sent_at:
            waiter.news[key] = max(sent_at, waiter.news.get(key, sent_at))
            waiter.woken.set()
            return


@cache
def _channel(pid: int) -> _Channel:
    """Cached by the process's id, so that a forked process makes its own."""
    if connection.vendor == "postgresql":
        # It imports psycopg, which only the extra `postgres` installs.
        from benchmark.db.wakeups.postgres import Notifications

        return Notifications(_wake_all)
    return Fifos(settings.AILAB_HOME / "wake")
