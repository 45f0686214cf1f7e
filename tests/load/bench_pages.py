"""The server's time for the visualize page over a million results, and over ten thousand.

Run from the project's root: python -m tests.load.bench_pages [--keep FOLDER] [--postgres]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import urlencode

from tests.load.figures import report

SMALL, LARGE = 10_000, 1_000_000
SHAPES = {"1 row in 200 is a whole model's": 199, "every row is a whole model's": 0}
# As FAI-PEP's client prints it. It shows operators too.
_RULES = {
    "condition": "AND",
    "valid": True,
    "rules": [{"id": "user_identifier", "operator": "equal", "value": "RUN"}],
}
_FORM = [{"name": "graph-type-dropdown", "value": "bar-graph"}, {"name": "columns", "value": "p50"}]
_FAIPEP = urlencode(
    {"sort": "-p10", "filters": json.dumps(_RULES), "selection_form": json.dumps(_FORM)}
)
LANDINGS = {
    "default page": "",
    "Result URL": "user_identifier={user_identifier}",
    "FAI-PEP's Result URL": _FAIPEP.replace("RUN", "{user_identifier}"),
}
FILTERS = [
    *(
        "model=resnet50",
        "model=absent",
        "device=rpi5",
        "framework=onnx",
        "metric=latency",
        "threads=4",
    ),
    *(
        "scope=operator",
        "scope=all",
        "type=block0/Conv_0",
        "user=ci",
        "user=absent",
        "commit={commit}",
        "job=1",
    ),
    *(
        "branch=absent",
        "side=control",
        "info_string=absent",
        "since=7d",
        "since={day}",
        "until={day}",
        "time={day}",
    ),
    *("q=resnet", "q=nightly", "q=absent", "where=p50>500ms", "where=p50>500s", "where=cv>50%25"),
    "where=command+contains+absent",
]
SORTS = [
    *(
        "id",
        "-p50",
        "p50",
        "cv",
        "num_runs",
        "-time",
        "time",
        "model",
        "-device",
        "framework",
        "metric",
        "commit",
    ),
    *("user", "user_identifier", "job", "branch", "-commit_time"),
]
CHARTS = [
    "chart=history",
    "chart=history&x=commit",
    "series=1&chart=history",
    "chart=samples",
    "chart=heatmap",
]


def measure(results, operators):
    """In a process of its own, whose settings name the database.

    Prints each query's milliseconds and bytes.
    """
    import django

    django.setup()
    from django.core.management import call_command
    from django.test import Client

    from benchmark import models
    from tests.load.seeding import middle, seed

    call_command("migrate", verbosity=0)
    if not models.Result.objects.exists():
        seed(results, operators)
    client, values = Client(headers={"Host": "127.0.0.1"}), vars(middle())
    queries = dict.fromkeys(LANDINGS.values(), 15)
    if results == LARGE:
        queries |= dict.fromkeys([*FILTERS, *(f"sort={name}" for name in SORTS), *CHARTS], 3)
    figures = {}
    for query, times in queries.items():
        taken = []
        for _ in range(1 + times):
            start = time.perf_counter(), time.process_time()
            response = client.get(f"/benchmark/visualize?{query.format(**values)}")
            taken.append((time.perf_counter() - start[0], time.process_time() - start[1]))
            assert response.status_code == 200, query
        wall, cpu = (statistics.median(seconds) * 1000 for seconds in zip(*taken[1:], strict=True))
        figures[query] = {"wall": wall, "cpu": cpu, "bytes": len(response.content)}
    print(json.dumps(figures))


def run(folder, postgres, results, operators):
    env = os.environ | {
        "DJANGO_SETTINGS_MODULE": "ailab.settings",
        "AILAB_HOME": f"{folder}/{results}-{operators}",
    }
    env |= {"DATABASE_URL": postgres.database() if postgres else "", "AILAB_PUBLIC_URL": ""}
    code = f"from tests.load.bench_pages import measure; measure({results}, {operators})"
    return json.loads(
        subprocess.run(
            [sys.executable, "-c", code], env=env, stdout=subprocess.PIPE, check=True
        ).stdout
    )


def show(small, large, clock):
    for name, query in LANDINGS.items():
        report(f"  {name}", large[query][clock], "ms", 100)
        report(f"  {name}, size", large[query]["bytes"] / 1000, "kB", 300)
        report(
            f"  {name}, against {SMALL:,} results",
            large[query][clock] / small[query][clock],
            "×",
            2,
        )
    for query in sorted(large.keys() - LANDINGS.values(), key=lambda query: -large[query][clock]):
        report(f"  ?{query}", large[query][clock], "ms", None if query in CHARTS else 500)
    report("  largest page", max(figure["bytes"] for figure in large.values()) / 1000, "kB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--keep", type=Path, help="Keep the SQLite databases (1 GB) here, for the next run"
    )
    parser.add_argument("--postgres", action="store_true", help="Use a throwaway PostgreSQL")
    parser.add_argument(
        "--cpu", action="store_true", help="Report processor time, for SQLite on a busy machine"
    )
    asked = parser.parse_args()
    from tests.rig.postgres import Postgres

    with (
        tempfile.TemporaryDirectory() as scratch,
        Postgres() if asked.postgres else nullcontext() as postgres,
    ):
        for shape, operators in SHAPES.items():
            print(f"{LARGE:,} results, where {shape}:", flush=True)
            small, large = (
                run(asked.keep or scratch, postgres, size, operators) for size in (SMALL, LARGE)
            )
            show(small, large, "cpu" if asked.cpu else "wall")


if __name__ == "__main__":
    main()
