"""The migration, on both databases, of an archive with a new model a day, run at two lengths.

python -m tests.load.bench_upgrade [RESULTS]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.load.figures import report
from tests.rig.lab import Lab
from tests.rig.postgres import Postgres

OPERATORS = 200
RUNS_OF_EACH_FILE = 2


def seed(results):
    import django

    django.setup()
    from django.db import connection, transaction
    from django.utils import timezone

    from tests.rig import first_release

    old = first_release.make_tables()
    batches = results // OPERATORS
    series = batches // RUNS_OF_EACH_FILE * OPERATORS
    numbers = (
        "WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers "
        "WHERE n + 1 < %s)"
    )
    with transaction.atomic(), connection.cursor() as cursor:
        lengths = [
            {"settings": f"tokens={size}", "inputs": f"ids [1, {size}]"} for size in (16, 128)
        ]
        now = timezone.now()
        rows = (
            old["Batch"](pk=n + 1, key=str(n), time=now, conditions=lengths[n % 2])
            for n in range(batches)
        )
        old["Batch"].objects.bulk_create(rows)
        cursor.execute(
            f"""{numbers} INSERT INTO benchmark_series (id, digest, type, model_hash, net_name,
                identifier, params, scope, metric, unit, op_type, framework, "group", device,
                device_hash)
            SELECT n + 1, 'old' || n, 'op' || (n %% {OPERATORS}), 'hash' || (n / {OPERATORS}),
                'net', 'net', '{{"batch": 1}}', 'operator', 'latency', 'us', '', '', '', '', ''
            FROM numbers""",
            [series],
        )
        cursor.execute(
            f"""{numbers} INSERT INTO benchmark_result
                (id, batch_id, series_id, scope, p50, mean, info_string)
            SELECT n + 1, n / {OPERATORS} + 1, n %% {series} + 1, 'operator', n, n, ''
            FROM numbers""",
            [batches * OPERATORS],
        )


def measure(lab, database, results):
    env = lab.env | {"DJANGO_SETTINGS_MODULE": "ailab.settings"}
    command = f"from tests.load.bench_upgrade import seed; seed({results})"
    subprocess.run([sys.executable, "-c", command], env=env, check=True)
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, "-m", "django", "migrate", "-v0"], env=env)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    report(f"Migration of {results:,} results, {database}", time.monotonic() - started, "s")
    report(f"Its peak memory, {database}", usage.ru_maxrss / 1024, "MiB", 300)


def main():
    results = int(sys.argv[1]) if sys.argv[1:] else 200_000
    with tempfile.TemporaryDirectory() as folder, Postgres(fsync="on") as postgres:
        for database, url in (("SQLite", ""), ("PostgreSQL", postgres.database())):
            with Lab(Path(folder, database), DATABASE_URL=url, AILAB_STORAGE_URL="") as lab:
                measure(lab, database, results)


if __name__ == "__main__":
    main()
