"""The main pages from a real server, over ten million results on PostgreSQL.

Run from the project's root: python -m tests.load.bench_archive [--keep FOLDER] [RESULTS]
"""

import argparse
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from tests.load.figures import median_seconds, peak_megabytes, report
from tests.load.traffic import Caller
from tests.rig.lab import Lab
from tests.rig.postgres import Postgres, query

# A batch's operator rows and whole-model rows.
SHAPES = {"1 row in 200 is a whole model's": (199, 1), "every row is a whole model's": (0, 3)}
_FILL = """
from ailab.server.preparation import open_database
open_database()
from benchmark.models import Result
from tests.load.seeding import middle, seed
if not Result.objects.exists():
    seed({results}, *{shape})
print(middle().user_identifier)
"""


def fill(lab, results, shape):
    """Gives the identifier of a submission from the middle of the year."""
    code = _FILL.format(results=results, shape=shape)
    return subprocess.check_output([sys.executable, "-c", code], env=lab.env, text=True).strip()


def measure(lab, identifier):
    lab.start_server("--workers", 1)
    with closing(Caller(lab)) as reader:
        for name, page, target in (
            ("default page", "visualize", 200),
            ("Result URL", f"visualize?user_identifier={identifier}", 50),
            ("overview", "overview", 200),
        ):
            view = partial(reader.send, "GET", f"/benchmark/{page}")
            assert b"/benchmark/results/" in view()
            report(f"  {name}", median_seconds(view, 31) * 1000, "ms", target)
    (worker,) = psutil.Process(lab.server.pid).children()
    report("  the worker's peak memory", peak_megabytes(worker.pid), "MB", 300)
    report(
        "  the database",
        query(lab.env["DATABASE_URL"], "SELECT pg_database_size(current_database())")[0][0] / 1e9,
        "GB",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="?", type=int, default=10_000_000)
    parser.add_argument(
        "--keep", type=Path, help="Keep the databases (11 GB) here, for the next run"
    )
    asked = parser.parse_args()
    for name, shape in SHAPES.items():
        print(f"{asked.results:,} results, where {name}:", flush=True)
        database = "archive_{}_{}_{}".format(asked.results, *shape)
        with (
            tempfile.TemporaryDirectory() as folder,
            Postgres(asked.keep and asked.keep / "postgres") as postgres,
            Lab(folder, DATABASE_URL=postgres.database(database)) as lab,
        ):
            measure(lab, fill(lab, asked.results, shape))


if __name__ == "__main__":
    main()
