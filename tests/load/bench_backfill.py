"""FAI-PEP's bodies through store-result, on SQLite, while an agent goes on calling.

Run from the project's root: python -m tests.load.bench_backfill
"""

import json
import random
import sqlite3
import statistics
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

from benchmark.core.protocol.agent_messages import PROTOCOL
from tests.load.figures import report
from tests.load.traffic import PLAN, Caller, device
from tests.rig.lab import Lab

SAMPLES, FULL_REPORT, ROUNDS = 50, 200, 5
_NUMBERS = ("mean", "stdev", "MAD", "p0", "p10", "p50", "p90", "p100")


def row(noise, report_number, name):
    values = [round(noise.gauss(1000, 30), 3) for _ in range(SAMPLES)]
    normal = {
        "type": name,
        "metric": "latency",
        "unit": "us",
        "net_name": f"net{report_number % 20}",
        "identifier": "0",
        "framework": "caffe2",
        "platform": "Pixel 8",
        "platform_hash": "serial",
        "commit": f"{report_number:040x}",
        "user_identifier": str(10**12 + report_number),
        "user": "ada",
    }
    numbers = dict.fromkeys(_NUMBERS, 1000) | {"time": 1_600_000_000 + 60 * report_number}
    return {"int": numbers, "normal": normal, "normvector": {"values": values}}


def body(first_report, reports, rows_each):
    noise = random.Random(first_report)
    names = ["NET", *(f"ID_{n}_Conv_out{n}" for n in range(1, rows_each))]
    entries = []
    for number in range(first_report, first_report + reports):
        entries += [{"message": json.dumps(row(noise, number, name))} for name in names]
    return json.dumps({"logs": json.dumps(entries)}).encode()


def store_bare(database, sent):
    """The floor: parse the body, and insert each row into one table with no index."""
    rows = []
    for entry in json.loads(json.loads(sent)["logs"]):
        parsed = json.loads(entry["message"])
        values = json.dumps(parsed["normvector"]["values"])
        rows.append((*parsed["normal"].values(), *parsed["int"].values(), values))
    with database:
        database.executemany(f"INSERT INTO rows VALUES ({', '.join('?' * len(rows[0]))})", rows)


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


@contextmanager
def working_agents(lab):
    """Gives the seconds that each call took. Each is on a new connection, to meet each worker."""
    me = {"name": "agent", "session": "s"}
    waits = []
    stop = threading.Event()

    def call(path, **fields):
        with closing(Caller(lab, "agent")) as agent:
            start = time.perf_counter()
            answer = agent.post(path, **fields)
            waits.append(time.perf_counter() - start)
            return answer

    def work():
        while not stop.wait(0.1):
            call("agent/report", **me, devices=[device("a", "box")], protocol=PROTOCOL)
            (assignment,) = call("agent/claim", **me)["assignments"]
            call("agent/claim", **me, holding=[assignment["attempt"]])
            call(f"attempts/{assignment['attempt']}", outcome={"status": "DONE"})

    call("agent/report", **me, devices=[device("a", "box")], protocol=PROTOCOL, first=True)
    Caller(lab).post("submissions", user_identifier="work", plans=[PLAN] * 1000)
    waits.clear()
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield waits
    finally:
        stop.set()
        thread.join()


def one_row_reports(lab, send, reports=20_000):
    first, *bodies = (body(n * reports, reports, 1) for n in range(ROUNDS + 1))
    send(first)
    with working_agents(lab) as waits:
        seconds = statistics.median(timed(send, sent) for sent in bodies)
    report(f"Bodies of {reports:,} one-row reports", reports / seconds, "rows/s", 5000, True)
    report(
        f"  the slowest of an agent's {len(waits)} calls meanwhile", max(waits) * 1000, "ms", 200
    )


def full_reports(lab, send, reports=10):
    first, *bodies = (body(10**6 + n * 20, reports, FULL_REPORT) for n in range(2 * ROUNDS + 1))
    send(first)
    with closing(sqlite3.connect(Path(lab.folder, "bare.sqlite3"))) as bare:
        bare.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
        columns = ", ".join(f"c{n}" for n in range(11 + len(_NUMBERS) + 2))
        bare.execute(f"CREATE TABLE rows ({columns})")
        pairs = [(timed(send, sent), timed(store_bare, bare, sent)) for sent in bodies]
    ours, floor = (statistics.median(side) for side in zip(*pairs, strict=True))
    report(f"Reports of {FULL_REPORT} rows", reports * FULL_REPORT / ours, "rows/s")
    report("  against parsing them and inserting into bare SQLite", ours / floor, "times", 2.5)


def main():
    with tempfile.TemporaryDirectory() as folder, Lab(folder) as lab:
        lab.start_server()
        caller = Caller(lab)

        def send(sent):
            assert not json.loads(caller.send("POST", "/benchmark/store-result", sent))["duplicate"]

        full_reports(lab, send)
        one_row_reports(lab, send)


if __name__ == "__main__":
    main()
