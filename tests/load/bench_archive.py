"""The default page and a Result URL from a real server, over ten million results on PostgreSQL.

Run from the project's root: python -m tests.load.bench_archive [RESULTS]
"""

import subprocess
import sys
import tempfile
from contextlib import closing

import psutil

from tests.load.figures import median_seconds, peak_megabytes, report
from tests.load.traffic import Caller
from tests.rig.lab import Lab
from tests.rig.postgres import Postgres, query

# A batch's operator rows and whole-model rows.
SHAPES = {"1 row in 200 is a whole model's": (199, 1), "every row is a whole model's": (0, 3)}


def fill(lab, results, shape):
    """Gives the identifier of a submission from the middle of the year."""
    code = (
        "from ailab.server.preparation import open_database; open_database()\n"
        f"from tests.load.seeding import seed; print(seed({results}, *{shape}).user_identifier)"
    )
    return subprocess.check_output([sys.executable, "-c", code], env=lab.env, text=True).strip()


def measure(lab, identifier):
    lab.start_server("--workers", 1)
    with closing(Caller(lab)) as reader:
        for name, filters in (
            ("default page", ""),
            ("Result URL", f"user_identifier={identifier}"),
        ):
            path = f"/benchmark/visualize?{filters}"
            assert b"/benchmark/results/" in reader.send("GET", path)
            report(
                f"  {name}",
                median_seconds(lambda path=path: reader.send("GET", path), 15) * 1000,
                "ms",
                200,
            )
    (worker,) = psutil.Process(lab.server.pid).children()
    report("  the worker's peak memory", peak_megabytes(worker.pid), "MB", 300)
    report(
        "  the database",
        query(lab.env["DATABASE_URL"], "SELECT pg_database_size(current_database())")[0][0] / 1e9,
        "GB",
    )


def main():
    results = int(sys.argv[1]) if sys.argv[1:] else 10_000_000
    for name, shape in SHAPES.items():
        print(f"{results:,} results, where {name}:", flush=True)
        with (
            tempfile.TemporaryDirectory() as folder,
            Postgres() as postgres,
            Lab(folder, DATABASE_URL=postgres.database()) as lab,
        ):
            measure(lab, fill(lab, results, shape))


if __name__ == "__main__":
    main()
