"""The faults.

Each strikes, checks that the lab felt it, and puts things right. It returns its name, or None if
it missed.
"""

import re
import signal
import time
from datetime import datetime

from tests.faults.chaos.proxy import REPLIES
from tests.rig.lab import wait_for

_FULL = "No space left|disk is full"


def _wait(condition, what):
    # Other faults are under way, and the machine may be busy.
    return wait_for(condition, 180, what)


def _attempts(site, station, condition):
    joined = "benchmark_attempt a JOIN benchmark_agent g ON g.id = a.agent_id"
    return site.rows(
        f"SELECT COUNT(*) FROM {joined} WHERE g.name = '{station.name}' AND {condition}"
    )[0][0]


def kill_agent(site, random):
    station = random.choice(site.stations)
    device = random.choice(sorted(station.ledgers))
    _wait(lambda: station.is_launching(device), "a launch")
    time.sleep(random.uniform(0, 0.3))
    assert station.process.poll() is None, station.lab.log("agent")
    station.lab.kill(station.process)
    station.start()
    return "agent killed"


def pause_agent(site, random):
    station, lapsed = random.choice(site.stations), "a.error LIKE 'The agent stopped answering%'"
    _wait(lambda: station.is_launching(station.name), "a launch")
    before = _attempts(site, station, lapsed)
    station.process.send_signal(signal.SIGSTOP)
    try:
        time.sleep(site.lease)
        _wait(lambda: not _attempts(site, station, "a.ended_at IS NULL"), "the leases to run out")
    finally:
        station.process.send_signal(signal.SIGCONT)
    return "agent paused past its lease" if _attempts(site, station, lapsed) > before else None


def fill_agents_disk(site, random):
    station = random.choice(site.stations)
    _wait(lambda: station.is_launching(station.name), "a launch")
    said = len(station.lab.log("agent"))
    with station.disk.full() as top_up:
        _wait(
            lambda: top_up() or re.search(_FULL, station.lab.log("agent")[said:]), "a write to fail"
        )
        time.sleep(random.uniform(0, site.lease / 2))
    return "agent's disk full"


def skew_clock(site, random):
    """The clock jumps by days or months while the agent runs, and stays wrong."""
    station, seconds = (
        random.choice(site.stations),
        random.choice([-1, 1]) * random.randrange(2, 365) * 86400,
    )
    station.set_clock(seconds)

    def logs_by_it():
        stamps = re.findall(r"^\d{4}-\S+ [\d:]+", station.lab.log("agent")[-2000:], re.MULTILINE)
        return (
            stamps
            and abs(datetime.fromisoformat(stamps[-1]).timestamp() - time.time() - seconds) < 7200
        )

    _wait(logs_by_it, "the agent's log to show the wrong time")
    return "agent's clock skewed"


def kill_node(site, random):
    node = random.choice(site.nodes)
    assert node.server.poll() is None, node.log("server")
    node.kill(node.server)
    site.start_node(node)
    return "node killed"


def restart_postgres(site, random):
    site.postgres.stop(crash=random.random() < 0.5)
    # Sometimes for longer than a lease.
    time.sleep(random.uniform(0, 1.5 * site.lease))
    site.postgres.start()
    return "PostgreSQL restarted"


def fill_servers_disk(site, random):
    def complaints():
        return sum(len(re.findall(_FULL, node.log("server"))) for node in site.nodes)

    before = complaints()
    with site.disk.full() as top_up:
        _wait(lambda: top_up() or complaints() > before, "a write to fail")
        time.sleep(random.uniform(0, site.lease / 2))
    return "server's disk full"


def lose_replies(site, random):
    site.proxy.doomed.update(REPLIES)
    _wait(lambda: not site.proxy.doomed, "a reply of each kind")
    return "a reply of each kind lost"


def unplug_phone(site, random):
    """In a launch, so that its clocks stay fixed until the lab puts them back."""
    station = random.choice(site.stations)
    _wait(lambda: station.is_launching(station.phone.serial), "a launch")
    station.phone.unplug()
    in_launch = station.is_launching(station.phone.serial)
    time.sleep(random.uniform(0, site.lease / 2))
    station.phone.plug()
    return "phone unplugged in a launch" if in_launch else None


def lanes(site):
    """Faults of one lane come one after another, and those of different lanes overlap."""
    return [
        [kill_agent, pause_agent, fill_agents_disk],
        [kill_node, fill_servers_disk, *([restart_postgres] if site.postgres else [])],
        [lose_replies, unplug_phone, skew_clock],
    ]
