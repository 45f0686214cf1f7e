"""Private network and process namespaces, for services that only a test may reach."""

import ctypes
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil

CLONE_NEWNET = 0x40000000
UNSHARE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]


def wait_until(condition, seconds=30):
    """The first true value that `condition` gives."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, (
            f"Line {condition.__code__.co_firstlineno} was not true within {seconds} s."
        )
        time.sleep(0.02)
    return value


def can_unshare():
    return (
        os.geteuid() == 0
        and subprocess.run([*UNSHARE, "--net", "true"], capture_output=True).returncode == 0
    )


class Service:
    """A program in the namespaces, with all that it starts."""

    def __init__(self, holder, argv, log, env):
        enter = ["nsenter", f"--target={holder}", "--net", "--pid", "--mount"]
        with open(log, "ab") as output:
            self._process = subprocess.Popen(
                [*enter, *map(str, argv)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
            )

    def processes(self):
        """The living ones."""
        found = []
        if self._process.poll() is None:
            for process in psutil.Process(self._process.pid).children(recursive=True):
                with suppress(psutil.Error):
                    if process.status() != psutil.STATUS_ZOMBIE:
                        found.append(process)
        return found

    def signal(self, name, number):
        for process in self.processes():
            with suppress(psutil.Error):
                if process.name() == name:
                    process.send_signal(number)

    def kill(self):
        if self._process.poll() is None:
            for process in psutil.Process(self._process.pid).children():
                process.send_signal(signal.SIGKILL)
        self.wait()

    def wait(self):
        self._process.wait(30)


class Namespace:
    """Its first process waits on a pipe from this one, so all ends even if the tests are killed."""

    def __init__(self):
        self._unshare = subprocess.Popen(
            [*UNSHARE, "--net", "sh", "-c", "ip link set lo up && echo up && read -r _"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._unshare.stdout.readline() == b"up\n"
        self._holder = psutil.Process(self._unshare.pid).children()[0].pid
        self._services = []

    def start(self, argv, log, **env):
        self._services.append(Service(self._holder, argv, log, {"PATH": os.environ["PATH"], **env}))
        return self._services[-1]

    @contextmanager
    def joined(self):
        """Move the calling thread, and whatever it starts, into the private network."""
        with (
            open("/proc/thread-self/ns/net") as outside,
            open(f"/proc/{self._holder}/ns/net") as inside,
        ):
            _set_network(inside)
            try:
                yield
            finally:
                _set_network(outside)

    def close(self):
        self._unshare.communicate(timeout=30)
        for service in self._services:
            service.wait()


def _set_network(file):
    if ctypes.CDLL(None, use_errno=True).setns(file.fileno(), CLONE_NEWNET):
        raise OSError(ctypes.get_errno(), "setns failed")
