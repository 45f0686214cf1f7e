"""A lab of real processes: a server under gunicorn, agents, and the `ailab` command."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from ailab.client.remote import Client
from benchmark.core.errors import AilabError
from lab_agent.config.schema import RackConfig
from lab_agent.devices.host.confinement.choice import CannotConfine, find_confinement

AILAB = [sys.executable, "-P", "-m", "ailab"]
SAMPLE = """echo 'PyTorchObserver {"type": "NET", "metric": "latency", "unit": "us", "value": 7}'"""


def wait_for(condition, seconds=60, what="the condition"):
    """The first true value of `condition`, which may raise the client's errors until then."""
    give_up = time.monotonic() + seconds
    while time.monotonic() < give_up:
        with suppress(AilabError):
            if value := condition():
                return value
        time.sleep(0.05)
    raise AssertionError(f"Waited {seconds} s in vain for {what}.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def write_spec(folder, *commands, name="tiny", model=None, **test):
    """A spec with one test for each command."""
    tests = [
        {"identifier": f"t{n}", "commands": [command], **test}
        for n, command in enumerate(commands or [SAMPLE])
    ]
    path = Path(folder, f"{name}.json")
    path.write_text(json.dumps({"model": {"name": name, **(model or {})}, "tests": tests}))
    return path


@cache
def _empty_database():
    """Making the tables is a third of a server's first start.

    The tests of the demo and of the docs start from none.
    """
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"AILAB_HOME": home, "DJANGO_SETTINGS_MODULE": "ailab.settings"}
        env.pop("DATABASE_URL", None)
        subprocess.run(
            [sys.executable, "-P", "-m", "django", "migrate", "-v0", "--skip-checks"],
            env=env,
            check=True,
        )
        return Path(home, "ailab.sqlite3").read_bytes()


@cache
def has_landlock():
    """Under it, a job still reaches the files in /tmp by which the tests follow and steer it."""
    with tempfile.TemporaryDirectory() as home, suppress(CannotConfine):
        return bool(find_confinement(Path(home), RackConfig(confinement={"method": "landlock"})))
    return False


class Lab:
    """`prefix` goes before every command, as `nsenter ...` would.

    Its `with` block ends all that it started.
    """

    def __init__(self, folder, prefix=(), **env):
        self.folder = Path(folder)
        self.home = self.folder / "home"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.prefix = list(prefix)
        self.env = os.environ | {"AILAB_HOME": str(self.home), "AILAB_SERVER": self.url} | env
        self.server = None
        self.confines = has_landlock()
        self._processes = []

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        return self

    def __exit__(self, *error):
        for process in reversed(self._processes):
            self.kill(process)

    def token(self, role="user"):
        return (self.home / f"{role}.token").read_text().strip()

    @property
    def client(self):
        return Client(self.url, self.token())

    def start(self, name, *arguments, prefix=None, **env):
        """A command in the background. Its output goes to `log(name)`."""
        if not self.confines and (arguments[0] == "agent" or "--lab" in arguments):
            arguments = (*arguments, "--unconfined")
        with (self.folder / f"{name}.log").open("ab") as log:
            process = subprocess.Popen(
                [*(self.prefix if prefix is None else prefix), *AILAB, *map(str, arguments)],
                env=self.env | env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._processes.append(process)
        return process

    def log(self, name):
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def start_server(self, *arguments, **env):
        database = self.home / "ailab.sqlite3"
        if not (database.exists() or (self.env | env).get("DATABASE_URL")):
            self.home.mkdir(mode=0o700, exist_ok=True)
            database.write_bytes(_empty_database())
        self.server = self.start(
            "server", "serve", "--bind", f"127.0.0.1:{self.port}", *arguments, **env
        )

        def answers():
            assert self.server.poll() is None, self.log("server")
            return (self.home / "user.token").exists() and self.client.whoami()

        wait_for(answers, what="the server")
        return self.server

    def start_agent(self, name="agent", *arguments, prefix=None, **env):
        """With no arguments it serves the host. Returns once one of its devices can take jobs."""
        (self.folder / f"{name}.log").touch()
        said = len(self.log(name))
        agent = self.start(
            name,
            "agent",
            "--name",
            name,
            *(arguments or ["--platform", "host"]),
            prefix=prefix,
            **env,
        )

        def serves():
            assert agent.poll() is None, self.log(name)
            return "is ready" in self.log(name)[said:]

        wait_for(serves, what=f"{name}'s devices")
        return agent

    def start_host(self, name, kind="box", tags=()):
        """An agent whose host passes for a device of its own, with `name` as its hash."""
        config = self.folder / f"{name}.toml"
        config.write_text(
            f'[host]\nkind = "{kind}"\nhash = "{name}"\ntags = {json.dumps(list(tags))}\n'
        )
        return self.start_agent(name, "--platform", "host", "--config", config)

    def kill(self, process):
        """kill -9 a process of this lab and its group, such as gunicorn's workers."""
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def ailab(self, *arguments, status=0, input=None, **env):
        """Run a command to its end, and check its exit status unless that is None."""
        done = subprocess.run(
            [*self.prefix, *AILAB, *map(str, arguments)],
            env=self.env | env,
            cwd=self.folder,
            input=input or "",
            capture_output=True,
            text=True,
            timeout=200,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert status in (None, done.returncode), (
            f"exit {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr}"
        )
        return done

    def json(self, *arguments, status=0, **env):
        return json.loads(self.ailab(*arguments, "--json", status=status, **env).stdout)
