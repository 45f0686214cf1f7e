"""1,000 simulated devices on 100 agents, served by two nodes that share a PostgreSQL.

Run from the project's root: python -m tests.load.bench_fleet [KINDS]
"""

import random
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from tests.load.figures import report
from tests.load.traffic import PLAN, Caller, SimulatedAgent, cpu_seconds
from tests.rig.lab import Lab, wait_for
from tests.rig.postgres import Postgres

AGENTS, DEVICES_EACH = 100, 10
IDLE_SECONDS = 10
JOBS, JOBS_A_SECOND, JOB_SECONDS = 300, 10, 5
PAGES = ("visualize", "queue", "devices")


def submit_all(nodes, kinds):
    """When each job was submitted: at random times, without waiting for earlier answers.

    One job in five is for a single device, which no other job can be using: see `start_agents`.
    """
    chance = random.Random(0)
    reserved = chance.sample(range(AGENTS), JOBS // 5)

    def submit(n, selector):
        with closing(Caller(nodes[n % 2])) as caller:
            sent = time.perf_counter()
            (job,) = caller.post(
                "submissions", user_identifier=str(n), plans=[PLAN], devices=[selector]
            )["jobs"]
        return job["id"], sent

    with ThreadPoolExecutor(32) as pool:
        submitted = []
        for n in range(JOBS):
            time.sleep(chance.expovariate(JOBS_A_SECOND))
            selector = f"rack{reserved.pop()}-0" if n % 5 == 0 else f"kind{chance.randrange(kinds)}"
            submitted.append(pool.submit(submit, n, selector))
        return dict(future.result() for future in submitted)


def start_agents(nodes, kinds, given, finished):
    """Every rack has every kind, so that each job is news to all agents.

    Its first device is only asked for by hash.
    """
    agents = []
    for n in range(AGENTS):
        rack = ["reserved", *(f"kind{(n + place) % kinds}" for place in range(1, DEVICES_EACH))]
        agents.append(
            SimulatedAgent(nodes[n % 2], f"rack{n}", rack, given, finished, True, JOB_SECONDS)
        )
    for n, agent in enumerate(agents):
        agent.start(phase=n / AGENTS)
    return agents


def read_pages(reader, taken, done):
    while not done.is_set():
        for page in PAGES:
            start = time.perf_counter()
            reader.send("GET", f"/benchmark/{page}")
            taken[page].append(time.perf_counter() - start)
            done.wait(0.5)


def warm_up(nodes):
    """Each worker imports the pages and compiles their templates once."""
    for node in nodes * 6:
        with closing(Caller(node)) as reader:
            for page in PAGES:
                reader.send("GET", f"/benchmark/{page}")


def measure(nodes, servers, kinds):
    given, finished = [], []
    warm_up(nodes)
    agents = start_agents(nodes, kinds, given, finished)
    time.sleep(2)
    cpu = cpu_seconds(*servers)
    time.sleep(IDLE_SECONDS)
    report(
        "Idle, both nodes and PostgreSQL",
        (cpu_seconds(*servers) - cpu) / IDLE_SECONDS * 100,
        "% of a core",
        20,
    )

    pages, done = {page: [] for page in PAGES}, threading.Event()
    cpu, start = cpu_seconds(*servers), time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(read_pages, Caller(nodes[0]), pages, done)
        try:
            sent = submit_all(nodes, kinds)
        finally:
            done.set()
        reading.result()
    load = (cpu_seconds(*servers) - cpu) / (time.perf_counter() - start)
    wait_for(lambda: len(given) >= JOBS, what="the claims")
    for agent in agents:
        agent.stop()
    assert sorted(job for job, _ in given) == sorted(sent), "a job was given twice"
    waits = statistics.quantiles(
        [when - sent[job] for job, when in given], n=100, method="inclusive"
    )
    report(
        f"{JOBS} jobs at {JOBS_A_SECOND} a second, submit to claim, median", waits[49] * 1000, "ms"
    )
    report("  p99", waits[98] * 1000, "ms", 250)
    for page, taken in pages.items():
        report(f"  /benchmark/{page} meanwhile, median", statistics.median(taken) * 1000, "ms", 150)
        report(f"    slowest of {len(taken)}", max(taken) * 1000, "ms")
    report("  both nodes and PostgreSQL", load * 100, "% of a core")


def main():
    kinds = int(sys.argv[1]) if sys.argv[1:] else DEVICES_EACH - 1
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres(fsync="on") as postgres,
        ExitStack() as stack,
    ):
        shared = {
            "DATABASE_URL": postgres.database(),
            "AILAB_STORAGE_URL": Path(folder, "files").as_uri(),
        }
        nodes = [stack.enter_context(Lab(Path(folder, name), **shared)) for name in "ab"]
        measure(nodes, [postgres.process, *(node.start_server() for node in nodes)], kinds)


if __name__ == "__main__":
    main()
