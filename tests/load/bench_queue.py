"""Jobs claimed and finished a second, the server's cost of a job, and a claim in a long line.

Run from the project's root: python -m tests.load.bench_queue [sqlite] [postgresql]
"""

import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing

from benchmark.core.protocol.agent_messages import PROTOCOL
from tests.load.figures import report
from tests.load.traffic import PLAN, Caller, SimulatedAgent, cpu_seconds, device
from tests.rig.lab import Lab, wait_for
from tests.rig.postgres import Postgres, query

CLAIMERS, JOBS = 8, 800
SHORT, LONG, CLAIMS = 100, 100_000, 40


def submit(caller, name, jobs, devices):
    return caller.post("submissions", user_identifier=name, plans=[PLAN] * jobs, devices=[devices])


def throughput(lab, servers):
    given, finished = [], []
    agents = [
        SimulatedAgent(lab, f"claimer{n}", ["shared"], given, finished) for n in range(CLAIMERS)
    ]
    jobs = [job["id"] for job in submit(Caller(lab), "many", JOBS, "shared")["jobs"]]
    cpu, start = cpu_seconds(*servers), time.perf_counter()
    for agent in agents:
        agent.start()
    wait_for(lambda: len(finished) >= JOBS, 120, "the jobs")
    cpu = cpu_seconds(*servers) - cpu
    for agent in agents:
        agent.stop()
    ended = Caller(lab).get("submissions?user_identifier=many")["jobs"]
    assert {(job["status"], job["attempts"]) for job in ended} == {("DONE", 1)}
    assert sorted(job for job, _ in given) == jobs, "a job was given twice"
    rate = JOBS / (max(when for _, when in finished) - start)
    report(
        f"  Claimed, started and finished by {CLAIMERS} agents, none twice",
        rate,
        "jobs/s",
        200 if len(servers) > 1 else 150,
        at_least=True,
    )
    report("    server's CPU", cpu / JOBS * 1000, "ms a job")


def follow(client, submission):
    """As ailab.client.remote does."""
    seen = ""
    while True:
        progress = client.get(f"submissions/{submission}/progress?wait=20&seen={seen}")
        if all(job["status"] == "DONE" for job in progress["jobs"]):
            return
        seen = progress["version"]
        time.sleep(len(progress["jobs"]) / 1000)


def one_device(lab, servers, rounds=5, jobs=20):
    """Each job stores a result, and a client follows them."""
    agent, client = SimulatedAgent(lab, "alone", ["single"], [], [], results=True), Caller(lab)
    agent.start()
    cpu, start = cpu_seconds(*servers), time.perf_counter()
    for n in range(rounds):
        follow(client, submit(client, f"suite{n}", jobs, "single")["id"])
    report(
        "  Jobs in turn on one device, followed",
        (time.perf_counter() - start) / rounds / jobs * 1000,
        "ms a job",
    )
    report("    server's CPU", (cpu_seconds(*servers) - cpu) / rounds / jobs * 1000, "ms a job")
    agent.stop()


def lengthen(sql, job, length):
    """Copy a waiting job, in its place in the line, far faster than submitting would."""
    columns = (
        'submission_id, name, "user", "commit", branch, plan, time_limit, kind, narrowed, '
        "device_set, queue, priority,"
        " turn, status, attempt_count, device_hash, error, queued_at"
    )
    sql(f"""
        WITH RECURSIVE copies (n) AS (
            SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < {length}
        )
        INSERT INTO benchmark_job (digest, {columns})
        SELECT n, {columns} FROM copies, benchmark_job WHERE id = {job}""")
    sql(f"""
        INSERT INTO benchmark_job_devices (job_id, device_id) SELECT job.id, device_id
        FROM benchmark_job job, benchmark_job_devices WHERE job.id > {job} AND job_id = {job}""")


def claim_times(lab, sql, narrowed):
    """The median claim behind a short line and a long one. They take turns, to share the noise."""
    agent, client, taken = Caller(lab, "agent"), Caller(lab), {}
    for length in (SHORT, LONG):
        kind = f"line-{length}-{narrowed}"
        agent.post(
            "agent/report",
            name=f"{kind}-other",
            session="s",
            devices=[device(f"{kind}-other", kind)],
            protocol=PROTOCOL,
        )
        agent.post(
            "agent/report",
            name=kind,
            session="s",
            devices=[device(f"{kind}-own", kind)],
            protocol=PROTOCOL,
        )
        (head,) = submit(client, f"{kind}-head", 1, f"{kind}-other" if narrowed else kind)["jobs"]
        lengthen(sql, head["id"], length)
        submit(client, f"{kind}-tail", CLAIMS, kind)
        taken[kind] = []
    for _ in range(CLAIMS):
        for kind, seconds in taken.items():
            agent.post(
                "agent/report",
                name=kind,
                session="s",
                devices=[device(f"{kind}-own", kind)],
                protocol=PROTOCOL,
            )
            start = time.perf_counter()
            (assignment,) = agent.post("agent/claim", name=kind, session="s")["assignments"]
            seconds.append(time.perf_counter() - start)
            agent.post(f"attempts/{assignment['attempt']}", outcome={"status": "DONE"})
    short, long = map(statistics.median, taken.values())
    report(
        f"  A claim with {SHORT} jobs queued{' for another device' * narrowed}", short * 1000, "ms"
    )
    report(f"    with {LONG:,}", long / short, "times that", 2)


def measure(database):
    print(f"{database}:", flush=True)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        postgres = stack.enter_context(Postgres(fsync="on")) if database == "postgresql" else None
        url = postgres.database() if postgres else ""
        lab = stack.enter_context(Lab(folder, DATABASE_URL=url))
        servers = [lab.start_server(), *([postgres.process] if postgres else [])]

        def sql(statement):
            if postgres:
                query(url, statement)
                return
            with closing(
                sqlite3.connect(lab.home / "ailab.sqlite3", timeout=30, isolation_level=None)
            ) as file:
                file.execute(statement)

        throughput(lab, servers)
        one_device(lab, servers)
        for narrowed in (False, True):
            claim_times(lab, sql, narrowed)


def main():
    for database in sys.argv[1:] or ["sqlite", "postgresql"]:
        measure(database)


if __name__ == "__main__":
    main()
