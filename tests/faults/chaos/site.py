"""The lab that a chaos run works on.

It has two nodes behind a proxy, and agents that each serve their host and a phone.
"""

import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil

from ailab.client.remote import Client
from tests.faults.chaos.disks import Disk, keep_mounts_private
from tests.faults.chaos.proxy import Proxy
from tests.rig.lab import Lab, wait_for
from tests.rig.namespace import can_unshare
from tests.rig.needs import need
from tests.rig.postgres import Postgres, query
from tests.rig.rack import open_rack

HOST_KIND, PHONE_KIND = "box", "Rig-14-34"
_CLOCK = "sys/devices/system/cpu/cpu0/cpufreq"
_POLICY = {
    "scaling_governor": "schedutil",
    "scaling_min_freq": "300000",
    "scaling_max_freq": "1800000",
}


def give_clocks(phone):
    for name, value in (_POLICY | {"cpuinfo_max_freq": "1800000"}).items():
        phone.write(f"{_CLOCK}/{name}", f"{value}\n")


def leftovers(phone, home):
    """What an idle lab should not have left on a phone, or on the host of this home's agent."""
    found = [f"{phone.serial} runs {program}" for program in phone.programs()]
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("BENCHMARK_FOLDER", "").startswith(f"{home}/"):
                found.append(f"the host runs {process.name()}")
    for name, value in _POLICY.items():
        if (now := (phone.root / _CLOCK / name).read_text().strip()) != value:
            found.append(f"{phone.serial} has {name} at {now}")
    files = [*home.glob("spool/*/*"), *home.glob("devices/*")]
    files += [
        *phone.root.glob("data/local/tmp/ailab/job"),
        *phone.root.glob("data/local/tmp/.ailab*"),
    ]
    return found + [f"{path} is still there" for path in files]


class Station:
    """An agent with a disk and a clock of its own."""

    def __init__(self, lab, phone):
        self.lab, self.phone, self.name = lab, phone, lab.folder.name
        self.disk = Disk(lab.home, 16)
        self.ledgers = {
            self.name: lab.folder / "ledger",
            phone.serial: phone.root / "data/local/tmp/ledger",
        }
        self.process = None
        for ledger in self.ledgers.values():
            ledger.touch()
        give_clocks(phone)
        self.set_clock(0)

    def set_clock(self, seconds):
        draft = self.lab.folder / "clock.new"
        draft.write_text(str(seconds))
        draft.replace(self.lab.folder / "clock")

    def start(self):
        config = self.lab.folder / "lab.toml"
        only = f'only = ["{self.name}", "{self.phone.serial}"]'
        config.write_text(f'{only}\n[host]\nkind = "{HOST_KIND}"\nhash = "{self.name}"\n')
        self.process = self.lab.start(
            "agent",
            *(
                "agent",
                "--name",
                self.name,
                "--platform",
                "host",
                "--platform",
                "android",
                "--config",
                config,
            ),
            prefix=[
                sys.executable,
                "-P",
                Path(__file__).with_name("skewed.py"),
                self.lab.folder / "clock",
            ],
            CHAOS_LEDGER=str(self.ledgers[self.name]),
        )

    def is_launching(self, device):
        return (
            self.ledgers[device].read_text()[-100:].rstrip().rpartition("\n")[2].startswith("start")
        )


class Site:
    def __init__(self, stack, folder, agents, database, lease):
        self.folder, self.lease = folder, lease
        rack = stack.enter_context(open_rack(folder))
        self.disk = Disk(folder / "server", 192)
        self.postgres = stack.enter_context(Postgres()) if database == "postgresql" else None
        self._sqlite = self.disk.folder / "ailab.sqlite3"
        self._url = self.postgres.database() if self.postgres else f"sqlite:///{self._sqlite}"
        shared = {
            "DATABASE_URL": self._url,
            "AILAB_STORAGE_URL": f"file://{self.disk.folder}/files",
        }
        self.nodes = []
        for name in ("node-0", "node-1"):
            # Processes that share SQLite wake each other through their home.
            home = self.disk.folder / name if self.postgres else self.disk.folder
            node = Lab(
                folder / name, AILAB_HOME=str(home), AILAB_LEASE_SECONDS=str(lease), **shared
            )
            node.home = home
            self.nodes.append(stack.enter_context(node))
        with ThreadPoolExecutor() as pool:
            starts = pool.map(self.start_node, self.nodes)
            phones = [rack.phone() for _ in range(agents)]
            list(starts)
        self.proxy = stack.enter_context(Proxy([node.port for node in self.nodes]))
        self.client = Client(self.proxy.url, self.nodes[0].token())
        reach = {"AILAB_SERVER": self.proxy.url, "AILAB_TOKEN": self.nodes[0].token("agent")}
        self.stations = [
            Station(stack.enter_context(Lab(folder / f"agent-{number}", **reach)), phone)
            for number, phone in enumerate(phones)
        ]
        for station in self.stations:
            station.start()
        wait_for(self.is_idle, what="the devices")

    def start_node(self, node):
        node.start_server("--workers", "1")

    def is_idle(self):
        return sum(device.status == "idle" for device in self.client.devices()) == 2 * len(
            self.stations
        )

    def rows(self, sql):
        """Read from the database itself, waiting for it if it is away."""
        return wait_for(lambda: self._try(sql), what="the database")[0]

    def _try(self, sql):
        if self.postgres:
            import psycopg

            with suppress(psycopg.OperationalError):
                return [query(self._url, sql)]
        else:
            with (
                suppress(sqlite3.OperationalError),
                closing(sqlite3.connect(self._sqlite)) as session,
            ):
                return [session.execute(sql).fetchall()]
        return None


@contextmanager
def open_site(folder, agents, database, lease):
    """Call it in a thread that ends afterwards: that thread keeps the private mounts."""
    need(can_unshare(), "private namespaces need root")
    keep_mounts_private()
    with ExitStack() as stack:
        yield Site(stack, folder, agents, database, lease)
