"""Rows a second through store-result, on SQLite, in batches of 200 rows of 50 samples.

Run from the project's root: python -m tests.load.bench_ingest
"""

import json
import random
import sqlite3
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from tests.load.figures import report
from tests.load.traffic import Caller, cpu_seconds
from tests.rig.lab import Lab, wait_for

ROWS, SAMPLES, BATCHES = 200, 50, 61
# What a batch holds: how many of its rows are a whole model's, whether its series are new, and how
# many send at once.
CASES = {
    "1 whole-model and 199 operator rows, known series, one sender": (1, False, 1),
    "1 whole-model and 199 operator rows, known series, four senders": (1, False, 4),
    "1 whole-model and 199 operator rows, new series, one sender": (1, True, 1),
    "200 whole-model rows, known series, one sender": (ROWS, False, 1),
    "200 whole-model rows, new series, one sender": (ROWS, True, 1),
}


def bodies(case, whole, new):
    noise = random.Random(0)

    def row(n):
        subject = (
            {"identifier": f"t{n}"} if n < whole else {"scope": "operator", "type": f"Conv_{n}"}
        )
        values = [round(noise.gauss(1000, 30), 3) for _ in range(SAMPLES)]
        return {"net_name": "net", "metric": "latency", "unit": "us", "values": values, **subject}

    # Seven draws in turn: no series has a step, and none is constant.
    draws = [json.dumps([row(n) for n in range(ROWS)]) for _ in range(7)]
    for n in range(BATCHES):
        device = f"{case} {n}" if new else case
        yield f'{{"key": "{case} {n}", "device": "{device}", "results": {draws[n % 7]}}}'.encode()


def count(lab, rows):
    with closing(sqlite3.connect(lab.home / "ailab.sqlite3")) as database:
        return database.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]


def send_all(lab, batches):
    with closing(Caller(lab)) as caller:
        for body in batches:
            caller.send("POST", "/benchmark/store-result", body)


def measure(lab, case, whole, new, senders):
    first, *batches = bodies(case, whole, new)
    send_all(lab, [first])
    stored, cpu, start = (
        count(lab, "benchmark_result"),
        cpu_seconds(lab.server),
        time.perf_counter(),
    )
    with ThreadPoolExecutor(senders) as pool:
        list(pool.map(send_all, [lab] * senders, [batches[n::senders] for n in range(senders)]))
    seconds, rows = time.perf_counter() - start, len(batches) * ROWS
    assert count(lab, "benchmark_result") - stored == rows
    report(case, rows / seconds, "rows/s", 10_000, at_least=True)
    wait_for(
        lambda: not count(lab, "benchmark_batch WHERE NOT scanned"), 300, "the scan for changes"
    )
    report(
        "  server's CPU, with the scan for changes",
        (cpu_seconds(lab.server) - cpu) / rows * 1e6,
        "us a row",
    )


def main():
    with tempfile.TemporaryDirectory() as folder, Lab(folder) as lab:
        lab.start_server()
        for case, shape in CASES.items():
            measure(lab, case, *shape)
        tables = "dbstat JOIN sqlite_schema USING (name) WHERE tbl_name"
        for table in ("result", "samples", "series"):
            pages = count(lab, f"{tables} = 'benchmark_{table}'")
            report(
                f"On disk with its indexes, a row of {table}",
                pages * 4096 / count(lab, f"benchmark_{table}"),
                "B",
            )


if __name__ == "__main__":
    main()
