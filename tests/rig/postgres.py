"""A real PostgreSQL on loopback, whose data is thrown away.

`python -m tests.rig.postgres COMMAND...` runs a command with AILAB_TEST_DATABASE_URL pointing at
one.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from importlib.util import find_spec
from pathlib import Path

from tests.rig.lab import free_port, wait_for
from tests.rig.needs import need


def _programs():
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).resolve().parent


def query(url, sql, parameters=None):
    import psycopg

    with psycopg.connect(url, autocommit=True) as session:
        cursor = session.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else None


def new_database(url, template="template1"):
    """The URL of a new database on the server that `url` names."""
    name = f"lab_{uuid.uuid4().hex[:12]}"
    query(url, f"CREATE DATABASE {name} TEMPLATE {template}")
    return f"{url.rpartition('/')[0]}/{name}"


class Postgres:
    """Use it in a `with`. Keywords are PostgreSQL's settings: benchmarks pass fsync="on".

    With `kept_in`, its data stays in that folder for the next time.
    """

    def __init__(self, kept_in=None, **settings):
        need(
            _programs() and find_spec("psycopg"),
            "PostgreSQL and the postgres extra are not both installed",
        )
        self.port = free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self._settings = {"fsync": "off", "max_connections": 200} | settings
        # It refuses to run as root, and its account cannot enter pytest's folders.
        self._account = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}
        self._kept_in = kept_in
        self.process = None

    def __enter__(self):
        self.folder = Path(self._kept_in or tempfile.mkdtemp(prefix="ailab-postgres-")).resolve()
        if not (self.folder / "data").exists():
            self._make_data()
        self.start()
        return self

    def _make_data(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        if self._account:
            shutil.chown(self.folder, "postgres")
        options = [
            "--auth=trust",
            "--username=postgres",
            "--encoding=UTF8",
            "--locale=C.UTF-8",
            "--no-sync",
        ]
        command = [_programs() / "initdb", *options, self.folder / "data"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._account)

    def __exit__(self, *error):
        self.stop(crash=not self._kept_in)
        if not self._kept_in:
            shutil.rmtree(self.folder)

    def database(self, name=None):
        """A DATABASE_URL for a new, empty database, or for the one that has this name."""
        if not name:
            return new_database(self.url)
        if not query(self.url, "SELECT 1 FROM pg_database WHERE datname = %s", [name]):
            query(self.url, f"CREATE DATABASE {name}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def start(self):
        settings = {
            "port": self.port,
            "listen_addresses": "127.0.0.1",
            "unix_socket_directories": "",
        } | self._settings
        command = [
            _programs() / "postgres",
            "-D",
            self.folder / "data",
            *(f"--{k}={v}" for k, v in settings.items()),
        ]
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self._account)
        wait_for(self._answers, what="PostgreSQL")

    def stop(self, crash=False):
        """With `crash` it writes nothing more, and has to recover at its next start."""
        self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.process.wait()

    def restart(self, crash=False):
        self.stop(crash)
        self.start()

    def _answers(self):
        import psycopg

        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return query(self.url, "SELECT 1")
        except psycopg.OperationalError:
            return False


def main():
    with Postgres() as postgres:
        # The test database goes with the server.
        # Django could not drop it while wake-ups are being listened for.
        options = f"{os.environ.get('PYTEST_ADDOPTS', '')} --reuse-db"
        env = os.environ | {"AILAB_TEST_DATABASE_URL": postgres.url, "PYTEST_ADDOPTS": options}
        return subprocess.run(sys.argv[1:], env=env).returncode


if __name__ == "__main__":
    sys.exit(main())
