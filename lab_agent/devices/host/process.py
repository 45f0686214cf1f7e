"""Runs a program on the agent's host, under a warden and a deadline."""

import os
import re
import selectors
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import psutil

from lab_agent.deadline import Deadline
from lab_agent.devices.base import STDERR, STDOUT, DeviceError, Exit, Output, Printed, capture
from lab_agent.devices.host.confinement.method import UNCONFINED, Entry

_WARDEN = Path(__file__).with_name("warden.py")
_SECRET_NAME = re.compile(
    r"^(AILAB_|AWS_|DJANGO_|DATABASE_URL$)|(^|_)(TOKEN|SECRET|PASSWORD|CREDENTIALS?|KEY)(_|$)"
)
_TOKEN = re.compile(r"ailab_[\w-]{43}")
_TICK = 0.05


def public_environment() -> dict[str, str]:
    """This process's environment, less the lab's settings and whatever looks like a secret."""
    public = {}
    for name, value in os.environ.items():
        is_secret = _SECRET_NAME.search(name.upper()) or _TOKEN.search(value)
        if not is_secret:
            public[name] = value
    return public


def run_process(
    argv: Sequence[str],
    deadline: Deadline,
    output: Output,
    env: Mapping[str, str] | None = None,
    entry: Entry = UNCONFINED,
) -> Exit:
    report, report_end = os.pipe()
    descriptors = [report_end] if entry.ruleset is None else [report_end, entry.ruleset]
    numbers = ",".join(str(descriptor) for descriptor in descriptors)
    with open(report, "rb") as reported:
        try:
            warden = subprocess.Popen(
                [sys.executable, "-I", "-S", _WARDEN, numbers, *entry.prefix, *argv],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=descriptors,
                env=public_environment() | dict(env or {}),
                start_new_session=True,
            )
        finally:
            os.close(report_end)
        assert warden.stdin and warden.stdout and warden.stderr
        memory = _TreeMemory(warden.pid)
        try:
            _pass_output_on(warden.stdout, warden.stderr, output, memory, deadline)
        finally:
            for pipe in (warden.stdin, warden.stdout, warden.stderr):
                pipe.close()
            with suppress(subprocess.TimeoutExpired):
                warden.wait(10)
        words = reported.read().split()
    if not words:
        raise DeviceError(
            f"The process that watches over {argv[0]} ended with status {warden.returncode}."
        )
    status, largest_peak = words
    return Exit(int(status), max(int(largest_peak), memory.peak))


def process_text(
    argv: Sequence[str],
    deadline: Deadline,
    env: Mapping[str, str] | None = None,
    entry: Entry = UNCONFINED,
) -> Printed:
    """Run a short-lived program to its end."""
    return capture(lambda output: run_process(argv, deadline, output, env, entry).status)


class _TreeMemory:
    """The most that a tree's processes held at one time.

    The kernel knows only the peak of each by itself.
    """

    def __init__(self, root: int) -> None:
        self.peak = 0
        self._root = root
        self._tree: list[psutil.Process] = []
        self._started = self._sampled = self._listed = time.monotonic()

    def sample(self) -> None:
        now = time.monotonic()
        if now - self._sampled < _TICK:
            return
        self._sampled = now
        # Listing a tree reads every process of the host, which would disturb a long benchmark if
        # done on each tick.
        if now - self._listed >= min((now - self._started) / 4, 1):
            self._listed = now
            with suppress(psutil.Error):
                self._tree = psutil.Process(self._root).children(recursive=True)
        held = 0
        for process in self._tree:
            with suppress(psutil.Error):
                held += process.memory_info().rss
        self.peak = max(self.peak, held)


def _pass_output_on(
    stdout: IO[bytes], stderr: IO[bytes], output: Output, memory: _TreeMemory, deadline: Deadline
) -> None:
    """Until both pipes close. The memory is sampled between reads."""
    with selectors.DefaultSelector() as streams:
        streams.register(stdout, selectors.EVENT_READ, STDOUT)
        streams.register(stderr, selectors.EVENT_READ, STDERR)
        while streams.get_map():
            for stream, _ in streams.select(min(_TICK, deadline.remaining())):
                data = os.read(stream.fd, 2**16)
                if data:
                    output(stream.data, data)
                else:
                    streams.unregister(stream.fileobj)
            memory.sample()
