"""A scrape of /metrics with 100,000 jobs queued, and a large backup and restore.

Each runs on both databases.

python -m tests.load.bench_operations [RESULTS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import requests

from tests.load.figures import median_seconds, report
from tests.rig.lab import AILAB, Lab
from tests.rig.postgres import Postgres

QUEUED = 100_000
ROWS_PER_BATCH = 200


def seed(results):
    from ailab.server.preparation import open_database

    open_database()
    from django.db import connection, transaction

    from benchmark.core.results.batch import Batch
    from benchmark.models import Job, Result, Submission
    from benchmark.results import ingest

    submission = Submission.objects.create(user_identifier="queued", user="bench")
    shared = {
        "submission": submission,
        "plan": {"cells": "x" * 1000},
        "time_limit": 1,
        "queue": "default",
    }
    Job.objects.bulk_create(
        (Job(digest=str(n), kind=f"kind-{n % 20}", **shared) for n in range(QUEUED)), 1000
    )
    rows = [
        {
            "scope": "operator",
            "type": f"op{n}",
            "metric": "latency",
            "values": [n + k / 7 for k in range(50)],
        }
        for n in range(ROWS_PER_BATCH)
    ]
    ingest.store(Batch(results=rows), "bench")
    copied = ", ".join(
        f'"{field.column}"' for field in Result._meta.concrete_fields if not field.primary_key
    )
    with transaction.atomic(), connection.cursor() as cursor:
        while (count := Result.objects.count()) < results:
            more = min(count, results - count)
            cursor.execute(
                f"INSERT INTO benchmark_result (id, {copied})"
                f" SELECT id + {count}, {copied} FROM benchmark_result WHERE id <= {more}"
            )
            cursor.execute(
                "INSERT INTO benchmark_samples (result_id, packed)"
                f" SELECT result_id + {count}, "
                f"randomblob(400) FROM benchmark_samples WHERE result_id <= {more}"
            )


def measure(lab, what, results, *arguments):
    started = time.monotonic()
    process = subprocess.Popen([*AILAB, *map(str, arguments)], env=lab.env)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    report(f"{what}, for each million results", (time.monotonic() - started) * 1e6 / results, "s")
    report(f"{what}, peak memory", usage.ru_maxrss / 1024, "MiB", 300)


def scrape(lab, database):
    lab.start_server("--workers", 1)
    seconds = median_seconds(
        lambda: requests.get(f"{lab.url}/metrics", timeout=60).raise_for_status(), 9
    )
    report(f"/metrics with {QUEUED:,} jobs queued, {database}", seconds * 1000, "ms", 200)
    lab.kill(lab.server)


def main():
    results = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres(fsync="on") as postgres,
        Lab(Path(folder, "first"), DATABASE_URL="", AILAB_STORAGE_URL="") as first,
        Lab(Path(folder, "moved"), DATABASE_URL=postgres.database(), AILAB_STORAGE_URL="") as moved,
        Lab(Path(folder, "back"), DATABASE_URL="", AILAB_STORAGE_URL="") as back,
    ):
        command = f"from tests.load.bench_operations import seed; seed({results})"
        subprocess.run([sys.executable, "-c", command], env=first.env, check=True)
        measure(first, "Backup of SQLite", results, "backup", f"{folder}/first.zip")
        measure(moved, "Restore to PostgreSQL", results, "restore", f"{folder}/first.zip")
        measure(moved, "Backup of PostgreSQL", results, "backup", f"{folder}/moved.zip")
        measure(back, "Restore to SQLite", results, "restore", f"{folder}/moved.zip")
        scrape(back, "SQLite")
        scrape(moved, "PostgreSQL")


if __name__ == "__main__":
    main()
